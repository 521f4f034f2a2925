package gametest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/gametest"
)

type Dot struct {
	X int32 `net:"min=0,max=1000"`
}

type World struct{ Dots game.Table[Dot] }

type Input struct {
	DX int8 `net:"min=-1,max=1"`
}

var dots = game.Game[World, Input]{
	Name: "dots",
	Join: func(_ *game.Step, w *World, p game.Player) { w.Dots.Add(p, Dot{}) },
	Move: func(s *game.Step, w *World, p game.Player, in Input) {
		w.Dots.Edit(w.Dots.Of(p)).X += s.PerTick(300 * int32(in.DX))
	},
}

func Example() {
	t := new(testing.T) // a test passes its own
	for _, tickRate := range []int{10, 128} {
		m := gametest.New(t, dots, gametest.Settings{TickRate: tickRate})
		ann := m.Join("Ann")
		m.Hold(ann, Input{DX: 1})
		m.Run(2 * time.Second)
		fmt.Println(m.World.Dots.Get(m.World.Dots.Of(ann)))
	}
	// Output:
	// {600} true
	// {600} true
}
