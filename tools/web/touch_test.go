//go:build !js

package web

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/examples/raid"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/internal/chromium"
	"github.com/tickwire/tickwire/tools/web/testdata/dots"
)

// bothWaysUp are the sizes of a small phone's page.
var bothWaysUp = [][2]int{{360, 640}, {640, 320}}

// onPhone opens a link on a phone that is upright.
func onPhone(t *testing.T, url string) *window {
	w := open(t, "about:blank")
	w.Phone(bothWaysUp[0][0], bothWaysUp[0][1])
	w.Call("Page.navigate", params{"url": url})
	return w
}

// turn gives the phone another size, and checks that each control can be touched and that none is over the game.
func (w *window) turn(size [2]int, name string) {
	w.t.Helper()
	w.Phone(size[0], size[1])
	w.Await(`innerWidth === %s && innerHeight === %s && byId("game").width === Math.round(byId("game").getBoundingClientRect().width)`, size[0], size[1])
	w.keepPicture(fmt.Sprintf("%s-%dx%d", name, size[0], size[1]))
	assert.Empty(w.t, get[[]string](w, `[...document.querySelectorAll(".stick, .keys button, header > button")].filter((control) => {
		const box = control.getBoundingClientRect(), game = byId("game").getBoundingClientRect();
		const apart = box.right <= game.left || box.left >= game.right || box.bottom <= game.top || box.top >= game.bottom;
		const reached = [box.top + 3, box.bottom - 3].every((y) => control.contains(document.elementFromPoint(box.x + box.width / 2, y)));
		return control.checkVisibility() && !(apart && reached && Math.min(box.width, box.height) >= 34);
	}).map((control) => control.textContent)`), "at %v", size)
	assert.GreaterOrEqual(w.t, get[int](w, `Math.min(byId("game").clientWidth, byId("game").clientHeight)`), 270, "at %v", size)
}

// keepPicture saves a screenshot, if TICKWIRE_SCREENSHOTS names a folder.
func (w *window) keepPicture(name string) {
	if dir := os.Getenv("TICKWIRE_SCREENSHOTS"); dir != "" {
		var shot struct {
			Data []byte `json:"data"`
		}
		w.Ask("Page.captureScreenshot", params{}, &shot)
		require.NoError(w.t, os.WriteFile(filepath.Join(dir, name+".png"), shot.Data, 0o600))
	}
}

// finger returns a place on an element, from -1 to 1 each way.
func (w *window) finger(id int, selector string, x, y float64) chromium.Finger {
	w.t.Helper()
	w.Await(`document.querySelector(%s).checkVisibility()`, selector)
	box := get[[4]float64](w, `{ const box = document.querySelector(%s).getBoundingClientRect(); [box.x, box.y, box.width, box.height] }`, selector)
	return chromium.Finger{ID: id, X: box[0] + box[2]*(1+x)/2, Y: box[1] + box[3]*(1+y)/2}
}

func (w *window) touch(selector string) {
	w.t.Helper()
	w.Touch(w.finger(0, selector, 0, 0))
	w.Lift()
}

// touchUntil touches a button until that has had its effect. A client that a busy machine has stalled ignores a press.
func (m *match[W, I]) touchUntil(w *window, selector string, condition func(w *W) bool) {
	m.t.Helper()
	for deadline, met := time.Now().Add(patience), false; !met; {
		require.True(m.t, time.Now().Before(deadline), "%s has no effect", selector)
		w.touch(selector)
		w.Await(`stats().snapshots > %s + 5`, get[int](w, `stats().snapshots`))
		m.look(func(w *W) { met = condition(w) })
	}
}

func (w *window) awaitLabels(labels string) {
	w.t.Helper()
	w.Await(`[...document.querySelectorAll(".stick, .keys button")].filter((c) => c.checkVisibility()).map((c) => c.textContent).join() === %s`, labels)
}

func fighterOf(w *royale.World, p game.Player) royale.Fighter {
	f, _ := w.Fighters.Get(w.Fighters.Of(p))
	return f
}

func TestRoyaleIsPlayedOnAPhoneEitherWayUp(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice})
	w := onPhone(t, m.url)
	w.awaitDialog()
	w.touch("#join")
	player := w.awaitPlaying()
	w.awaitLabels("Move,Jump,Cast,Far,Aim · Fire")
	for i, size := range bothWaysUp {
		w.turn(size, "royale")
		var start royale.Fighter
		m.look(func(w *royale.World) { start = fighterOf(w, player) })
		// Towards the middle, and on a diagonal, nothing is in the way for long.
		way := func(at int32) float64 { return map[bool]float64{true: 0.6, false: -0.6}[at < 7500] }
		x, y := way(start.Pos.X), way(start.Pos.Y)
		move, aim := w.finger(0, "#move-stick", 0, 0), w.finger(1, "#aim-stick", 0, 0)
		w.Touch(move, aim)
		down := float64(1 - 2*i)
		w.Touch(w.finger(0, "#move-stick", x, y), w.finger(1, "#aim-stick", 0, 0.4*down))
		m.await("the fighter runs, and aims another way", func(w *royale.World) bool {
			f := fighterOf(w, player)
			run, off := f.Pos.Sub(start.Pos), f.Yaw-fixed.Turn*fixed.Angle(1+2*i)/4
			return float64(run.X)*x+float64(run.Y)*y > 100 && max(off, -off) < 50
		})
		w.Touch(w.finger(0, "#move-stick", x, y), w.finger(1, "#aim-stick", 0, 1.1*down))
		m.await("a shot", func(w *royale.World) bool { return fighterOf(w, player).Shots != start.Shots })
		w.Lift()
		m.await("the fighter stands", func(w *royale.World) bool { return fighterOf(w, player).Vel == fixed.Vec{} })
	}
	m.touchUntil(w, `[data-code="MouseRight"]`, func(w *royale.World) bool { return fighterOf(w, player).Cooldown > 0 })

	w.touch("#chat-open")
	w.Await(`document.activeElement?.id === "chat"`)
	w.Call("Input.insertText", params{"text": "привет"})
	w.keepPicture("royale-typing")
	w.touch("#chat-bar button")
	w.Await(`shows(": привет") && byId("chat-bar").hidden`)

	w.touch("#menu")
	w.keepPicture("royale-menu")
	w.touch("#lab-toggle")
	for _, size := range bothWaysUp {
		w.Phone(size[0], size[1])
		w.Await(`innerWidth === %s && byId("lab").checkVisibility() && Math.min(byId("game").clientWidth, byId("game").clientHeight) >= 270`, size[0])
		w.keepPicture(fmt.Sprintf("lab-phone-%dx%d", size[0], size[1]))
	}
	w.touch("#menu")
	w.touch("#leave")
	w.keepPicture("royale-left")
	w.touch("#join")
	w.awaitPlaying()
}

func TestArenaIsPlayedOnAPhoneEitherWayUp(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, arena.Game, server.Config{Params: map[string]int{"hazards": 0}})
	w := onPhone(t, m.url+"?name=Ada")
	player := w.awaitPlaying()
	w.awaitLabels("Move")
	awaitWay := func(x, y int32) {
		t.Helper()
		m.await(fmt.Sprint("the blob goes the way ", x, y), func(w *arena.World) bool {
			blob, _ := w.Blobs.Get(w.Blobs.Of(player))
			return min(max(blob.VX, -1), 1) == x && min(max(blob.VY, -1), 1) == y
		})
	}
	for _, size := range bothWaysUp {
		w.turn(size, "arena")
		x := get[int32](w, `drawn().x < 3000 ? 1 : -1`)
		w.Touch(w.finger(0, "#move-stick", 0.8*float64(x), 0))
		awaitWay(x, 0)
		w.Lift()
		awaitWay(0, 0)
	}
	w.Touch(w.finger(0, "#game", 0, get[float64](w, `drawn().y < 2000 ? 0.98 : -0.98`)))
	m.await("the blob follows a finger", func(w *arena.World) bool {
		blob, _ := w.Blobs.Get(w.Blobs.Of(player))
		return blob.VX != 0 || blob.VY != 0
	})
}

func TestAGameWithManyButtonsIsPlayedOnAPhoneEitherWayUp(t *testing.T) {
	chromium.Start(t)
	dir := t.TempDir()
	require.NoError(t, Build(t.Context(), "../examples/raid", dir))
	m := startMatchWithPage(t, raid.Game, server.Config{}, dir)
	w := onPhone(t, m.url+"?name=Ada")
	player := w.awaitPlaying()
	w.awaitLabels("Call,potion,bomb,rune,boots,Move,Throw,Dash,Drink,Ready,Aim · Shoot")
	for i, size := range bothWaysUp {
		w.turn(size, "raid")
		w.Touch(w.finger(0, "#aim-stick", 0, []float64{0.4, -0.4}[i]))
		m.await("the hero aims", func(w *raid.World) bool {
			hero, _ := w.Heroes.Get(w.Heroes.Of(player))
			return hero.Aim > float64(80+180*i) && hero.Aim < float64(100+180*i)
		})
		w.Lift()
	}
	w.touch(`[data-code="Digit1"]`)
	w.Await(`shows("potion: bought")`)
	w.touch(`[data-code="KeyR"]`)
	m.await("the fight", func(w *raid.World) bool { return w.Quest.Get().Phase == raid.Fighting })
}

func TestAGameWithNoControlsGetsThemOnAPhoneAndSoDoesASpectator(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{})
	w := onPhone(t, m.url+"?name=Ada")
	player := w.awaitPlaying()
	w.awaitLabels("Move,Dash")
	w.turn(bothWaysUp[0], "dots")
	dot := func(world *dots.World) dots.Dot {
		dot, _ := world.Dots.Get(world.Dots.Of(player))
		return dot
	}
	m.touchUntil(w, `[data-code="Space"]`, func(world *dots.World) bool { return dot(world).Dashes > 0 })
	w.Touch(w.finger(0, "#move-stick", -0.8, 0))
	m.await("a move to the left", func(world *dots.World) bool { return dot(world).X < 3800 })
	w.Close()

	watched := startMatch(t, royale.Game, server.Config{Params: practice, MaxSpectators: 1})
	watched.addBot("Bob")
	w = onPhone(t, watched.url+"?watch")
	w.Await(`stats().view === "player"`)
	w.awaitLabels("Move,Next,Free,Out,In")
	w.touch(`[data-code="KeyF"]`)
	w.Await(`stats().view === "camera"`)
}

// The DevTools protocol has no gamepads, so this one stands in for the browser's.
func TestAGamepadJoinsAndPlays(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice})
	w := open(t, m.url+"?lab=0")
	w.Await(`document.activeElement?.id === "name"`)
	w.Run(`globalThis.pad = {axes: [0.1, 0, 0, 0], buttons: Array.from({length: 17}, () => ({pressed: false}))};
		navigator.getGamepads = () => [null, pad];
		pad.buttons[9].pressed = true`)
	player := w.awaitPlaying()
	w.Await(`byId("help").textContent.endsWith("left stick moves · right stick aims · RT: Fire · A: Jump · B: Cast · X: Far")`)
	var start royale.Fighter
	m.look(func(w *royale.World) { start = fighterOf(w, player) })
	assert.Zero(t, start.Vel, "a stick that drifts is at rest")
	w.Run(`pad.axes = [drawn().x < 7500 ? 0.7 : -0.7, drawn().y < 7500 ? 0.7 : -0.7, 0, 1]; pad.buttons[7].pressed = true`)
	m.await("the fighter runs and shoots", func(w *royale.World) bool {
		f := fighterOf(w, player)
		off := f.Yaw - fixed.Turn/4
		return f.Pos.Sub(start.Pos).Len() > 100 && f.Shots > 0 && max(off, -off) < 50
	})
	w.Run(`navigator.getGamepads = () => []`)
	m.await("the fighter stands once it is unplugged", func(w *royale.World) bool { return fighterOf(w, player).Vel == fixed.Vec{} })
}
