package kickoff

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

const white, grass, chalk game.Color = 0xffffff, 0x1f5c3a, 0x7fb596

var (
	shirts    = [...]game.Color{1: 0xff7b54, 2: 0x4cc9f0}
	kindNames = [...]string{Tonic: "tonic", Boots: "boots"}
	answers   = [...]string{None: "Done", TooDear: "Not enough coins", BagFull: "Your bag is full", NotYours: "Nothing to sell"}
)

func controls(s *game.Step, w *World, p game.Player, page *game.Page) Input {
	page.Help("WASD or arrows to run · Space to kick · E for a kart · Q to drink · 1 buys a tonic, 2 boots, 3 sells")
	switch {
	case page.Pressed("Digit1"):
		s.Send(Buy{Kind: Tonic})
	case page.Pressed("Digit2"):
		s.Send(Buy{Kind: Boots})
	case page.Pressed("Digit3"):
		s.Send(Sell{Item: w.Items.Of(p)})
	}
	dx, dy := page.Direction()
	return Input{DX: dx, DY: dy, Kick: page.Key("Space"), Door: page.Key("KeyE"), Drink: page.Key("KeyQ")}
}

func draw(s *game.Step, w *World, p game.Player, page *game.Page) {
	screenWidth, screenHeight := page.Size()
	page.Background(0x0f2a1c)
	page.Camera(at(centre), 1.2*min(screenWidth, screenHeight)*max(length/screenWidth, width/screenHeight))
	drawPitch(page.World)
	for _, k := range w.Karts.All() {
		nose := fixed.Heading(k.Yaw, 0, 90)
		page.World.Line(at(k.pos().Sub(nose)), at(k.pos().Add(nose)), 220, 0xffd166)
		page.World.Circle(at(k.pos().Add(nose.Scale(3, 2))), 40, white)
	}
	for id, r := range w.Runners.All() {
		page.World.Circle(at(r.pos()), 70, shirts[r.Team])
		if w.Runners.Owner(id) == p {
			page.World.Ring(at(r.pos()), 105, 20, white)
		}
	}
	page.World.Circle(at(w.Ball.Get().pos()), 45, white)
	drawStatus(s, w, p, page)
}

func at(v fixed.Vec) game.Point { return game.At(v.X, v.Y) }

func drawPitch(c game.Canvas) {
	c.Rect(game.At(-20, -20), game.At(length+20, width+20), chalk)
	c.Rect(game.At(0, 0), game.At(length, width), grass)
	c.Line(game.At(centre.X, 0), game.At(centre.X, width), 20, chalk)
	c.Ring(at(centre), 700, 20, chalk)
	for i, x := range []int32{0, length} {
		c.Line(game.At(x, centre.Y-goalWidth/2), game.At(x, centre.Y+goalWidth/2), 80, shirts[i+1])
	}
}

// A notice is the last thing that happened, shown for a moment.
type notice struct {
	text  string
	until time.Duration
}

func drawStatus(s *game.Step, w *World, p game.Player, page *game.Page) {
	screenWidth, screenHeight := page.Size()
	goals := w.Score.Get().Goals
	page.Screen.Text(game.At(screenWidth/2, 28), 28, game.AlignCentre, white, fmt.Sprintf("%d : %d", goals[0], goals[1]))
	if me, ok := w.Runners.Get(w.Runners.Of(p)); ok {
		bag := fmt.Sprintf("%d coins", me.Coins)
		for _, item := range w.Items.Owned(p) {
			bag += " · " + kindNames[item.Kind]
		}
		page.Screen.Text(game.At(16, screenHeight-24), 16, game.AlignLeft, white, bag)
	}

	last := game.Remember[notice](page)
	for receipt := range game.Replies[Receipt](s) {
		*last = notice{answers[receipt.Refusal], page.Time() + time.Second}
	}
	for range w.Goals.All() {
		*last = notice{"Goal!", page.Time() + 2*time.Second}
	}
	if page.Time() < last.until {
		page.Screen.Text(game.At(screenWidth/2, screenHeight/4), 32, game.AlignCentre, white, last.text)
	}
}
