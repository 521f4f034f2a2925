package cli_test

import (
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/tools/cli"
)

// This is a whole program. Try it with "go run . demo --bots 5 --web :8080".
func Example() {
	type Dot struct {
		X, Y int32 `net:"min=0,max=8000,lerp"`
	}
	type World struct{ Dots game.Table[Dot] }
	type Input struct {
		DX, DY int8 `net:"min=-1,max=1"`
	}
	cli.Main(game.Game[World, Input]{
		Name: "dots",
		Join: func(_ *game.Step, w *World, p game.Player) { w.Dots.Add(p, Dot{X: 4000, Y: 4000}) },
		Move: func(s *game.Step, w *World, p game.Player, in Input) {
			if dot := w.Dots.Edit(w.Dots.Of(p)); dot != nil {
				dot.X = min(max(dot.X+s.PerTick(500*int32(in.DX)), 0), 8000)
				dot.Y = min(max(dot.Y+s.PerTick(500*int32(in.DY)), 0), 8000)
			}
		},
	})
}

// One program can hold several games. It plays the first, unless --game names another.
func ExampleMain() {
	cli.Main(royale.Game, arena.Game)
}
