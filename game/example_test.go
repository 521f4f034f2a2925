package game_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

// A whole game, in which dots run about and eat crumbs, played for three seconds of virtual time.
func Example() {
	type Dot struct {
		X, Y  int32 `net:"min=0,max=1000,lerp"`
		Eaten uint8 `net:"owner"`
	}
	type Crumb struct {
		X, Y int32 `net:"min=0,max=1000"`
	}
	type World struct {
		Dots   game.Table[Dot]   `net:"perplayer=1"`
		Crumbs game.Table[Crumb] `net:"cap=100"`
		Bites  game.Events[Crumb]
	}
	type Input struct {
		DX int8 `net:"min=-1,max=1"`
	}
	dots := game.Game[World, Input]{
		Name: "dots",
		Start: func(_ *game.Step, w *World) {
			w.Crumbs.Add(game.Nobody, Crumb{X: 300})
			w.Crumbs.Add(game.Nobody, Crumb{X: 700})
		},
		Join: func(_ *game.Step, w *World, p game.Player) { w.Dots.Add(p, Dot{}) },
		// The player's client runs this too, so their dot moves at once.
		Move: func(s *game.Step, w *World, p game.Player, in Input) {
			if dot := w.Dots.Edit(w.Dots.Of(p)); dot != nil {
				dot.X = min(max(dot.X+s.PerTick(500*int32(in.DX)), 0), 1000)
			}
		},
		// Only the server says who ate what.
		Update: func(_ *game.Step, w *World) {
			for id, dot := range w.Dots.All() {
				for eaten, crumb := range w.Crumbs.Within(dot.X, dot.Y, 20) {
					w.Crumbs.Remove(eaten)
					w.Dots.Edit(id).Eaten++
					w.Bites.Emit(w.Dots.Owner(id), crumb)
				}
			}
		},
	}

	match, err := sim.NewMatch(dots, server.Config{})
	if err != nil {
		log.Fatal(err)
	}
	player, err := match.Join(netsim.Profile{}, client.Config{})
	if err != nil {
		log.Fatal(err)
	}
	player.Input = &Input{DX: 1}
	player.OnFrame = func() {
		if w, joined := player.World().(*World); joined {
			for bite := range w.Bites.All() {
				fmt.Println("a bite at", bite.X)
			}
		}
	}
	if err := match.Run(3 * time.Second); err != nil {
		log.Fatal(err)
	}
	for _, dot := range player.World().(*World).Dots.All() {
		fmt.Printf("%+v\n", dot)
	}
	// Output:
	// a bite at 300
	// a bite at 700
	// {X:1000 Y:0 Eaten:2}
}
