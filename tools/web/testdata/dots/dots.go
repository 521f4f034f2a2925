// Package dots is a game with no Draw and no Controls, whose positions are easy to check.
package dots

import "github.com/tickwire/tickwire/game"

// Stride is how far a dot goes in a tick, so the server has every dot at a multiple of it.
const Stride = 10

// A Dot is a player.
type Dot struct {
	X, Y   int32 `net:"min=0,max=8000,lerp"`
	Dashes uint8
	Name   game.Text32
}

// World is the state of a match.
type World struct{ Dots game.Table[Dot] }

// Input is what a player does.
type Input struct {
	DX, DY int8 `net:"min=-1,max=1"`
	Dash   bool `net:"edge"`
}

// Game is the rules. Its bots run from side to side.
var Game = game.Game[World, Input]{
	Name: "dots",
	Join: func(s *game.Step, w *World, p game.Player) {
		w.Dots.Add(p, Dot{X: 4000, Y: 3000 + 500*int32(p%8), Name: game.NewText32(s.Name(p))})
	},
	Move: func(_ *game.Step, w *World, p game.Player, in Input) {
		if dot := w.Dots.Edit(w.Dots.Of(p)); dot != nil {
			dot.X, dot.Y = min(max(dot.X+Stride*int32(in.DX), 0), 8000), min(max(dot.Y+Stride*int32(in.DY), 0), 8000)
			if in.Dash {
				dot.Dashes++
			}
		}
	},
	Bot: func() func(*game.Step, *World, game.Player) Input {
		in := Input{DX: 1}
		return func(_ *game.Step, w *World, p game.Player) Input {
			if dot, _ := w.Dots.Get(w.Dots.Of(p)); dot.X > 7000 {
				in.DX = -1
			} else if dot.X < 1000 {
				in.DX = 1
			}
			return in
		}
	},
}
