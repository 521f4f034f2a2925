package server_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/server"
)

// A program hosts a match, gives it commands from another goroutine, and gets its result.
func Example() {
	type Score struct{ Goals uint8 }
	type World struct{ Score game.Single[Score] }
	type Award struct{ Goals uint8 }
	rules := game.Game[World, struct{}]{
		Name: "first to three",
		Commands: []game.Command[World]{
			game.OnHost(func(_ *game.Step, w *World, a Award) { w.Score.Edit().Goals += a.Goals }),
		},
		Update: func(s *game.Step, w *World) {
			if score := w.Score.Get(); score.Goals >= 3 {
				s.End(score)
			}
		},
	}

	s, err := server.New(rules, server.Config{MaxPlayers: 10})
	if err != nil {
		log.Fatal(err)
	}
	go func() { // an admin console, say
		for _, award := range []Award{{1}, {2}} {
			if err := s.Command(award); err != nil {
				log.Print(err)
			}
		}
	}()
	// A real host listens on ":7777", and cancels the context to shut down.
	if err := s.ListenAndRun(context.Background(), "127.0.0.1:0"); err != nil {
		log.Fatal(err)
	}
	result, _ := s.Result()
	fmt.Printf("%+v\n", result)
	// Output: {Goals:3}
}
