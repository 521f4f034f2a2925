//go:build !js

package replay_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/replay"
	"github.com/tickwire/tickwire/tools/sim"
)

// recordArena records a match in virtual time. A live server takes the same Config, and [replay.CreateServer].
func recordArena() *replay.Recording {
	var file bytes.Buffer
	recorder := replay.NewServerRecorder(&file, replay.Options{Wait: true})
	config := sim.Config{Bots: 2, Duration: 10 * time.Second, Server: server.Config{Recorder: recorder}}
	if _, err := sim.Run(context.Background(), arena.Game, config); err != nil {
		log.Fatal(err)
	}
	if err := recorder.Close(); err != nil {
		log.Fatal(err)
	}
	recording, err := replay.NewRecording(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		log.Fatal(err)
	}
	return recording
}

func ExampleCreateServer() {
	recorder, err := replay.CreateServer("match.rec", replay.Options{})
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.New(arena.Game, server.Config{Recorder: recorder})
	if err != nil {
		log.Fatal(err)
	}
	err = s.ListenAndRun(context.Background(), ":7777")
	log.Print(err, recorder.Close())
}

func ExampleRecording_Play() {
	p, err := recordArena().Play(replay.PlayOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for p.Next() {
		for _, e := range p.Events() {
			if e.Kind == replay.Joined {
				fmt.Println("player", e.Player, "joined")
			}
		}
	}
	p.Seek(5 * time.Second)
	p.Step(-1)
	fmt.Println("tick", p.Tick(), "has", len(p.Players()), "players")
	// Output:
	// player 1 joined
	// player 2 joined
	// tick 149 has 2 players
}

func ExampleRecording_Clip() {
	var file bytes.Buffer
	if err := recordArena().Clip(context.Background(), &file, replay.Span{From: 6 * time.Second, To: 8 * time.Second}); err != nil {
		log.Fatal(err)
	}
	clip, err := replay.NewRecording(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		log.Fatal(err)
	}
	v, err := clip.Verify(context.Background(), arena.Game, replay.VerifyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(clip.Info().Start, v.Ticks, v.Verified)
	// Output: 6s 61 true
}
