//go:build !js

package web

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/internal/chromium"
	"github.com/tickwire/tickwire/tools/web/testdata/dots"
)

// A reaction is the time from a key to the first frame in which the player is drawn somewhere else.
type reaction struct {
	Frames int     `json:"frames"`
	Millis float64 `json:"millis"`
	// Stalled says that the machine was so busy that the client stopped predicting, as it should.
	Stalled bool `json:"stalled"`
}

// react waits until the player stands still, and presses a key that takes them one way along X.
func (w *window) react(key string, way int) (r reaction) {
	for r.Stalled = true; r.Stalled; {
		w.Run(`globalThis.still = {at: null, since: 0}`)
		w.Await(`(() => {
			const at = drawn().x;
			if (at !== still.at || stats().state !== "playing") still = {at, since: stats().snapshots};
			return stats().snapshots - still.since >= 4;
		})()`)
		w.Run(`globalThis.reaction = new Promise((resolve) => addEventListener("keydown", () => {
			const [from, first, start] = [drawn().x, stats().frames, performance.now()];
			let stalled = stats().state !== "playing";
			const check = () => {
				stalled ||= stats().state !== "playing";
				if ((drawn().x - from) * %s <= 0) return requestAnimationFrame(check);
				resolve({frames: stats().frames - first, millis: performance.now() - start, stalled});
			};
			requestAnimationFrame(check);
		}, {once: true}))`, way)
		w.KeyDown(key)
		r = get[reaction](w, `reaction`)
		w.KeyUp(key)
	}
	return r
}

func TestPredictionHidesTheRoundTrip(t *testing.T) {
	chromium.Start(t)
	for _, carrier := range []string{"webtransport", "websocket"} {
		t.Run(carrier, func(t *testing.T) {
			m := startMatch(t, royale.Game, server.Config{Params: practice, SnapshotRate: 10})
			w, _ := join(t, m.url+"?name=Ada&lab=1&carrier="+carrier)
			w.set("rtt", 150)
			w.Await(`stats().rtt > 140`)
			w.click("prediction")
			without := w.react("KeyA", -1)
			assert.Greater(t, without.Millis, 150.0)
			w.click("prediction")
			with := w.react("KeyD", 1)
			if with.Frames == 3 { // a client that is running slow, to shorten the server's queue, has the odd frame with no tick
				with = w.react("KeyA", -1)
			}
			assert.LessOrEqual(t, with.Frames, 2)
			t.Logf("with prediction %+v, and without %+v", with, without)

			w.ClickAt(100, 200)
			w.Await(`shows("Your last shot: a miss")`)
		})
	}
}

func TestEachSwitchAndSliderHasItsEffect(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{SnapshotRate: 10})
	bot, _ := m.addBot("Bob")
	w, _ := join(t, m.url+"?name=Ada&lab=1")
	flip := func(id string) {
		t.Helper()
		hint := get[string](w, `byId("hint").textContent`)
		w.click(id)
		w.Await(`byId("hint").textContent !== %s`, hint)
	}
	w.set("rtt", 150)
	w.Await(`stats().rtt > 140 && stats().pending >= 9`)
	w.Await(`parseInt(document.querySelector('[data-graph="round trip"] b').textContent) > 140`)

	// A snapshot has the bot at a multiple of its stride, so any other place was blended.
	blended := func() int {
		return get[int](w, `(async () => {
			let count = 0;
			for (let i = 0; i < 20; i++) count += await nextFrame().then(() => drawn(%s).x %% %s !== 0);
			return count;
		})()`, bot, dots.Stride)
	}
	w.set("delay", 400)
	w.Await(`Math.abs(stats().delay - 400) < 30 && !byId("auto").checked && shows("5 buffered")`)
	assert.Greater(t, blended(), 5)
	flip("interpolation")
	w.Await(`stats().delay < 30`)
	assert.Zero(t, blended())
	flip("interpolation")

	w.Await(`shows("server")`)
	flip("server-position")
	w.Run(`painted.clear()`)
	w.Await(`shows("predicted")`)
	assert.False(t, get[bool](w, `shows("server")`))

	// With reconciliation a turn needs no correction, unless the machine stalls. Without, each turn needs one or more.
	// A straight run would not tell them apart: the inputs made after one snapshot lead just to where the next one is.
	corrections := func() int {
		before := get[int](w, `stats().corrections`)
		for _, key := range []string{"KeyD", "KeyA", "KeyD", "KeyA"} {
			w.KeyDown(key)
			w.Await(`stats().snapshots >= %s + 3`, get[int](w, `stats().snapshots`))
			w.KeyUp(key)
		}
		return get[int](w, `stats().corrections`) - before
	}
	with := corrections()
	flip("reconciliation")
	without := corrections()
	assert.Greater(t, without, with+1)
	t.Logf("%d corrections with reconciliation, and %d without", with, without)
	flip("reconciliation")

	w.set("jitter", 100)
	w.set("loss", 30)
	w.Await(`stats().jitter > 20 && stats().lost >= %s + 2`, get[int](w, `stats().lost`))
	w.set("profile", "awful")
	assert.Equal(t, "265 ms, 10 %", get[string](w, `byId("rtt-value").textContent + ", " + byId("loss-value").textContent`))
	w.Await(`stats().rtt > 230`)
}

func TestTheLabsLinkIsWhatItsSlidersShow(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{})
	w, _ := join(t, m.url+"?name=Ada&lab=1")
	w.Run(`const setLink = tickwire.setLink; tickwire.setLink = (spec) => setLink((globalThis.spec = spec))`)
	shown := func() string {
		return get[string](w, `[spec, byId("profile").value, ...["rtt", "jitter", "loss"].map((id) => byId(id + "-value").textContent)].join("|")`)
	}
	w.set("profile", "awful")
	assert.Equal(t, "awful|awful|265 ms|40 ms|10 %", shown())
	assert.Contains(t, get[string](w, `byId("hint").textContent`), "corrupt=2%")
	w.set("loss", 0)
	w.set("rtt", 0)
	assert.Equal(t, "rtt=0ms,jitter=0ms,loss=0%||0 ms|0 ms|0 %", shown())
	w.set("jitter", 60)
	assert.Equal(t, "rtt=60ms,jitter=60ms,loss=0%||60 ms|60 ms|0 %", shown())
}

func TestTheLabsFiguresFollowItsSwitchesAndAnOutage(t *testing.T) {
	m := startHost(t, dots.Game, server.HostConfig{Config: server.Config{SnapshotRate: 10, RejoinGrace: 10 * time.Minute}})
	w, _ := join(t, m.url+"?name=Ada&lab=1")
	const graph = `document.querySelector('[data-graph="' + %s + '"] b').textContent`
	w.Await(`parseInt(`+graph+`) > 50`, "delay")
	w.click("interpolation")
	w.Await(graph+` === "0 ms" && byId("delay").disabled && byId("delay-value").textContent === "off"`, "delay")
	m.cut.Store(true)
	defer m.cut.Store(false)
	w.Await(graph+` === "100 %%" && `+graph+` === "–"`, "loss", "round trip")
}

func TestTheLabPromisesHitsOnlyWithinTheRewindLimit(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice})
	w, _ := join(t, m.url+"?name=Ada&lab=1")
	w.set("rtt", 5)
	w.Await(`byId("hint").textContent.includes("your shots still hit")`)
	w.set("delay", 500)
	w.set("rtt", 600)
	w.Await(`/past the server's rewind limit of 1000 ms/.test(byId("hint").textContent) && !byId("hint").textContent.includes("still hit")`)
	if os.Getenv("TICKWIRE_SCREENSHOTS") != "" {
		w.Resize(1280, 720, 1)
		w.Await(`byId("game").width > 800`)
		w.keepPicture("lab-desktop")
	}
}

func TestTheLabLeavesRoomForTheGameAndForRejoin(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice})
	w, _ := join(t, m.url+"?name=Ada&lab=1")
	sizes := [][2]int{{360, 480}, {500, 400}, {640, 320}, {800, 300}}
	each := func(name string, check func(size [2]int)) {
		for _, size := range sizes {
			w.Resize(size[0], size[1], 1)
			w.Await(`innerWidth === %s`, size[0])
			w.keepPicture(fmt.Sprintf("lab-%s-%dx%d", name, size[0], size[1]))
			check(size)
		}
	}
	each("playing", func(size [2]int) {
		assert.True(t, get[bool](w, `Math.min(byId("game").clientWidth, byId("game").clientHeight) >= 200 && byId("lab").clientHeight > 150`), size)
	})
	w.click("leave")
	each("left", func(size [2]int) {
		assert.True(t, get[bool](w, `["join", "message", "save"].every((id) => {
			const box = byId(id).getBoundingClientRect();
			return [box.top + 2, box.bottom - 2].every((y) => document.elementFromPoint(box.x + box.width / 2, y) === byId(id));
		})`), size)
	})
}

func TestTheLabsControlsKeepKeysOnlyIfReachedByTab(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{})
	w, _ := join(t, m.url+"?name=Ada&lab=1")
	w.noteKeys()
	press := func(code string, key int) {
		for _, kind := range []string{"rawKeyDown", "keyUp"} {
			w.Call("Input.dispatchKeyEvent", params{"type": kind, "code": code, "key": code, "windowsVirtualKeyCode": key})
		}
	}
	w.Run(`byId("profile").focus()`) // as after it was opened, and closed with no choice
	press("ArrowDown", 40)
	w.Await(`keys.has("ArrowDown")`)
	assert.Empty(t, get[string](w, `byId("profile").value`))

	w.Run(`keys.clear(); byId("loss").focus()`)
	press("Tab", 9)
	w.Await(`document.activeElement?.id === "profile"`)
	press("ArrowDown", 40)
	w.Await(`byId("profile").value === "clean"`)
	w.Tap("KeyA")
	w.Await(`[...keys].join() === "KeyA"`)
}
