package client_test

import (
	"context"
	"fmt"
	"log"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/transport"
)

type (
	Dot struct {
		X int32 `net:"min=0,max=100,lerp"`
	}
	World struct{ Dots game.Table[Dot] }
	Input struct{ Right bool }
)

var Dots = game.Game[World, Input]{
	Name: "dots",
	Join: func(_ *game.Step, w *World, p game.Player) { w.Dots.Add(p, Dot{}) },
	Move: func(s *game.Step, w *World, p game.Player, in Input) {
		if dot := w.Dots.Edit(w.Dots.Of(p)); dot != nil && in.Right {
			dot.X = min(dot.X+s.PerTick(600), 100)
		}
	},
}

// A program's own render loop drives the client, at whatever rate its screen has.
func Example() {
	address, stop := host(Dots)
	defer stop()

	c, err := client.Dial(context.Background(), Dots, address, client.Config{Name: "Ada"})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	for range time.Tick(time.Second / 144) {
		world, err := c.Update(Input{Right: true}) // the state of the controls
		if err != nil {
			log.Fatal(err)
		}
		// Here a game draws the world. Its own dot is predicted, and the others are a little in the past.
		if me, _ := world.Dots.Get(world.Dots.Of(c.Player())); me.X == 100 {
			fmt.Println("player", c.Player(), "has reached the wall")
			break
		}
	}
	// Output: player 1 has reached the wall
}

// host runs a server on this machine, for the example to join.
func host(rules game.Rules) (address string, stop func()) {
	s, err := server.New(rules, server.Config{})
	if err != nil {
		log.Fatal(err)
	}
	socket, err := transport.OpenSocket(netip.MustParseAddrPort("127.0.0.1:0"), transport.SocketOptions{})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx, socket) }()
	return socket.LocalAddr().String(), func() {
		cancel()
		if err := <-done; err != nil {
			log.Print(err)
		}
		socket.Close()
	}
}
