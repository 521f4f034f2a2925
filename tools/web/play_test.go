//go:build !js

package web

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/internal/need"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/internal/chromium"
	"github.com/tickwire/tickwire/tools/replay"
	"github.com/tickwire/tickwire/tools/web/testdata/dots"
)

// practice is a royale in which nobody dies, and everybody is in view.
var practice = map[string]int{"map": 150, "damage": 0}

func TestAPageCanWatchAMatch(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice, MaxPlayers: 1, MaxSpectators: 1})
	bot, _ := m.addBot("<b>Ada</b>")
	w := open(t, m.url+"?watch&lab=0")
	w.Await(`drawn(%s) && byId("help").textContent.includes(%s)`, bot, "You are watching <b>Ada</b>.")
	assert.Contains(t, get[string](w, `byId("state").textContent`), "watching")
	w.Tap("KeyF")
	w.Await(`byId("help").textContent.includes("You are watching through a free camera")`)
}

func TestAPageGoesOnIntoALevelWhoseDataItIsSent(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice, MaxBandwidth: 1_000_000})
	bot, _ := m.addBot("bot")
	w, number := join(t, m.url+"?name=Ada&lab=0")
	require.NoError(t, m.server.ChangeLevel(game.Level{Data: make([]byte, 200_000)}))
	w.Await(`shows("Loading the next level")`)
	assert.Equal(t, number, w.awaitPlaying())
	w.Await(`drawn(%s) && drawn(%s)`, bot, number)
	w.ClickAt(100, 200)
	m.await("the fighter has shot in the new level", func(w *royale.World) bool {
		f, _ := w.Fighters.Get(w.Fighters.Of(number))
		return f.Shots > 0
	})
}

func TestTwoPagesAndABotPlayOneMatch(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice})
	bot, _ := m.addBot("bot")
	const markup = `<img src=x onerror=alert(1)>`
	ada, adaNumber := join(t, m.url+"?name=Ada&lab=0")
	eve, eveNumber := join(t, m.url+"?carrier=websocket&lab=0&name="+url.QueryEscape(markup))
	assert.Contains(t, get[string](ada, `byId("state").textContent`), "WebTransport")
	assert.Contains(t, get[string](eve, `byId("state").textContent`), "WebSocket")
	ada.Await(`byId("help").textContent.includes("WASD")`)
	ada.Await(`shows(%s)`, markup+" joined")

	for _, c := range []struct {
		mover, watcher *window
		number         game.Player
		keys           [2]string
	}{{ada, eve, adaNumber, [2]string{"KeyD", "KeyS"}}, {eve, ada, eveNumber, [2]string{"ArrowLeft", "ArrowUp"}}} {
		fighter := func(w *royale.World) royale.Fighter {
			f, _ := w.Fighters.Get(w.Fighters.Of(c.number))
			return f
		}
		var start royale.Fighter
		m.look(func(w *royale.World) { start = fighter(w) })
		c.watcher.Await(`drawn(%s) && drawn(%s)`, bot, c.number)
		c.mover.KeyDown(c.keys[0]) // on a diagonal, no wall is in the way for long
		c.mover.KeyDown(c.keys[1])
		m.await("the fighter has run", func(w *royale.World) bool { return fighter(w).Pos.Sub(start.Pos).Len() > 200 })
		c.watcher.Await(`Math.hypot(drawn(%[1]s).x - %[2]s, drawn(%[1]s).y - %[3]s) > 190`, c.number, start.Pos.X, start.Pos.Y)
		c.mover.KeyUp(c.keys[0])
		c.mover.KeyUp(c.keys[1])
		c.mover.ClickAt(100, 200)
		m.await("the fighter has shot", func(w *royale.World) bool { return fighter(w).Shots > start.Shots })
	}

	const line = `<b>wasd</b> & <script>alert(2)</script>`
	eve.Await(`byId("help").textContent.includes("Enter chats")`)
	eve.Tap("Enter")
	eve.Call("Input.insertText", params{"text": line})
	eve.Tap("Enter")
	ada.Await(`[...painted].join(" ").includes(%s)`, markup+": "+line) // it may take two rows
	for _, w := range []*window{ada, eve} {
		assert.Zero(t, get[int](w, `document.querySelectorAll("img, body script, main b").length`))
	}

	eve.Call("Page.navigate", params{"url": "about:blank"})
	ada.Await(`shows(%s) && !drawn(%s)`, markup+" left", eveNumber)
}

func TestArenaShowsItsBoardAndFitsAnyWindow(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, arena.Game, server.Config{Params: map[string]int{"food": 1000, "hazards": 0}})
	w := open(t, m.url+"?lab=0")
	w.Await(`document.activeElement?.id === "name" && document.title.includes("arena")`)
	w.Call("Input.insertText", params{"text": strings.Repeat("é", 20)})
	w.click("join")
	player, name := w.awaitPlaying(), strings.Repeat("é", 16) // as much as 32 bytes hold
	w.Await(`painted.has(%s) && shows("TOP FIVE")`, name)

	w.Await(`stats().snapshots > %s + 30`, get[int](w, `stats().snapshots`))
	_, leave := m.addBot("Bob")
	w.Await(`shows("Bob joined")`)
	leave()
	w.Await(`shows("Bob left")`)

	w.KeyDown(map[bool]string{true: "KeyD", false: "KeyA"}[get[bool](w, `drawn().x < 3000`)])
	m.await("the blob has eaten", func(world *arena.World) bool {
		blob, _ := world.Blobs.Get(world.Blobs.Of(player))
		return blob.Score > 0
	})

	w.Resize(360, 640, 3)
	w.Await(`byId("game").width === 1080 && byId("game").clientHeight > 400 && byId("help").getBoundingClientRect().bottom <= 640`)
}

func TestGameWithNoDrawOrControlsCanBePlayedAndSaved(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{})
	m.addBot("Bob")
	w, player := join(t, m.url+"?name=Ada&lab=0")
	w.Await(`painted.has("Ada") && painted.has("Bob") && painted.has("Dots: 2")`)
	w.Await(`byId("help").textContent === "WASD or arrows: DX, DY · Space: Dash"`)
	w.KeyDown("KeyA")
	w.Tap("Space")
	m.await("a dash, and a move to the left", func(world *dots.World) bool {
		dot, _ := world.Dots.Get(world.Dots.Of(player))
		return dot.Dashes == 1 && dot.X < 3800
	})

	downloads := t.TempDir()
	w.Call("Browser.setDownloadBehavior", params{"behavior": "allow", "downloadPath": downloads})
	w.click("save")
	var saved []string
	require.Eventually(t, func() bool {
		saved, _ = filepath.Glob(filepath.Join(downloads, "*.rec"))
		return len(saved) == 1
	}, patience, 20*time.Millisecond)
	data, err := os.ReadFile(saved[0])
	require.NoError(t, err)
	recording, err := replay.NewRecording(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	playback, err := recording.Play(replay.PlayOptions{Rules: dots.Game})
	require.NoError(t, err)
	playback.Seek(recording.Info().End)
	require.NoError(t, playback.Err())
	world := playback.World().(*dots.World)
	dot, _ := world.Dots.Get(world.Dots.Of(player))
	assert.Less(t, dot.X, int32(3900))
	assert.False(t, recording.Info().Truncated)
}

func TestTroubleIsExplainedAndThePlayerCanRejoin(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{MaxPlayers: 1})
	_, leave := m.addBot("Bob")
	w := open(t, m.url+"?name=Ada&lab=0")
	awaitEmpty := func() { m.await("nobody", func(w *dots.World) bool { return w.Dots.Len() == 0 }) }
	w.awaitMessage("The server is full")
	leave()
	awaitEmpty()
	w.click("join")
	w.awaitPlaying()

	w.click("leave")
	w.awaitMessage("You have left")
	awaitEmpty()
	w.click("join")
	w.awaitPlaying()

	m.stop()
	w.awaitMessage("The server has stopped")
}

func TestCutConnectionIsExplained(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{})
	w, _ := join(t, m.url+"?name=Ada&lab=0&carrier=websocket")
	m.carrier.Close()
	w.Await(`byId("message").textContent.includes("was lost") && byId("join").textContent === "Rejoin"`)
}

func TestPageConnectsFromAnotherHostAndBehindATLSProxy(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{})
	hidden := onLoopbackOnly(t, m.page)
	// nginx as it comes puts its upstream's name in Host, and Caddy keeps the browser's.
	for _, link := range []string{m.url, behindProxy(t, hidden, false), behindProxy(t, hidden, true)} {
		w, _ := join(t, strings.Replace(link, "127.0.0.1", chromium.OtherHost, 1)+"?name=Ada&lab=0")
		assert.Contains(t, get[string](w, `byId("state").textContent`), "WebSocket")
		w.Close()
	}
}

// onLoopbackOnly serves a page as --web :0 does.
func onLoopbackOnly(t *testing.T, page http.Handler) *url.URL {
	site := httptest.NewServer(page)
	t.Cleanup(site.Close)
	return &url.URL{Scheme: "http", Host: site.Listener.Addr().String()}
}

// behindProxy returns a link through a TLS proxy with a path prefix, which sends no X-Forwarded-Host.
func behindProxy(t *testing.T, upstream *url.URL, keepHost bool) string {
	proxy := httptest.NewTLSServer(http.StripPrefix("/games/dots", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		if r.SetURL(upstream); keepHost {
			r.Out.Host = r.In.Host
		}
	}}))
	t.Cleanup(proxy.Close)
	return proxy.URL + "/games/dots/"
}

func TestHiddenTabHoldsNoKeyAndResumes(t *testing.T) { testAbsence(t, 0, false) }

func TestFrozenTabGetsANewCarrierAndResumes(t *testing.T) { testAbsence(t, time.Second/2, true) }

func TestTabThatIsHiddenForAMinuteResumes(t *testing.T) {
	need.Long(t)
	t.Parallel()
	testAbsence(t, time.Minute, false)
}

func TestFrozenTabKeepsItsSeatPastTheTimeout(t *testing.T) {
	need.Long(t)
	t.Parallel()
	testAbsence(t, time.Minute, true)
}

func testAbsence(t *testing.T, away time.Duration, frozen bool) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{})
	bot, _ := m.addBot("Bob")
	w, player := join(t, m.url+"?name=Ada&lab=0")
	place := func(p game.Player) (x int32) {
		m.look(func(world *dots.World) {
			dot, _ := world.Dots.Get(world.Dots.Of(p))
			x = dot.X
		})
		return x
	}
	w.KeyDown("KeyD") // and its release goes to some other window
	w.Await(`drawn().x > 4050`)
	w.SetState("minimized")
	w.Await(`document.hidden`)
	var stopped int32
	for stopped != place(player) {
		stopped = place(player)
		updates := get[int](w, `stats().frames`)
		w.Await(`stats().frames > %s + 4 && stats().pending < 20`, updates) // it plays on, with no frames from the browser
	}
	assert.Less(t, stopped, int32(8000), "the key was held up to the edge of the field")
	if frozen {
		w.Call("Page.setWebLifecycleState", params{"state": "frozen"})
	}
	time.Sleep(away)
	if frozen {
		w.Call("Page.setWebLifecycleState", params{"state": "active"})
	}
	w.SetState("normal")
	w.Await(`stats().snapshots > %s + 70`, get[int](w, `stats().snapshots`)) // more than can have waited in the page
	w.Await(`!document.hidden && stats().state === "playing" && stats().pending < 20 && drawn().x === %s`, stopped)
	assert.Equal(t, player, w.awaitPlaying())

	// The other player is drawn where they are now, and not somewhere in a backlog. They run 600 a second.
	require.Eventually(t, func() bool {
		gap := get[int32](w, `drawn(%s).x`, bot) - place(bot)
		return max(gap, -gap) < 300
	}, 5*time.Second, 50*time.Millisecond)
	assert.Equal(t, stopped, place(player))
	w.KeyDown("KeyA")
	m.await("a move back", func(world *dots.World) bool {
		dot, _ := world.Dots.Get(world.Dots.Of(player))
		return dot.X < stopped
	})
}

func TestClosingTheTabLeavesTheMatchAtOnce(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{Timeout: 2 * patience})
	for _, carrier := range []string{"websocket", "webtransport"} {
		w, _ := join(t, m.url+"?name=Ada&lab=0&carrier="+carrier)
		w.Close()
		m.await("nobody on "+carrier, func(w *dots.World) bool { return w.Dots.Len() == 0 })
	}
}

func TestSlowPageTakesManyDatagramsInEachUpdate(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice, SnapshotRate: 30})
	w, _ := join(t, m.url+"?name=Ada")
	w.Run(`const frame = tickwire.frame;
		globalThis.requestAnimationFrame = () => 0;
		globalThis.slow = { updates: 0, snapshots: stats().snapshots };
		tickwire.frame = (...args) => {
			for (const end = performance.now() + 120; slow.updates < 10 && performance.now() < end; );
			const state = frame(...args);
			if (++slow.updates === 10) slow.taken = stats().snapshots - slow.snapshots;
			return state;
		}`)
	w.Await(`slow.updates >= 10`)
	assert.Greater(t, get[int](w, `slow.taken`), 25)
}
