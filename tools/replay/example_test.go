//go:build !js

package replay_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/replay"
	"github.com/tickwire/tickwire/tools/sim"
)

// record records ten seconds of a match in virtual time. A live server takes the same Config, and [replay.CreateServer].
func record(rules game.Rules, params map[string]int) *replay.Recording {
	var file bytes.Buffer
	recorder := replay.NewServerRecorder(&file, replay.Options{Wait: true})
	config := sim.Config{Bots: 2, Duration: 10 * time.Second, Server: server.Config{Recorder: recorder, Params: params}}
	if _, err := sim.Run(context.Background(), rules, config); err != nil {
		log.Fatal(err)
	}
	if err := recorder.Close(); err != nil {
		log.Fatal(err)
	}
	return reopen(&file)
}

// reopen stands in for [replay.Open], which takes a path.
func reopen(file *bytes.Buffer) *replay.Recording {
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
	p, err := record(arena.Game, nil).Play(replay.PlayOptions{})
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
	if err := record(arena.Game, nil).Clip(context.Background(), &file, replay.Span{From: 6 * time.Second, To: 8 * time.Second}); err != nil {
		log.Fatal(err)
	}
	clip := reopen(&file)
	v, err := clip.Verify(context.Background(), arena.Game, replay.VerifyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(clip.Info().Start, v.Ticks, v.Verified)
	// Output: 6s 61 true
}

// This finds who hit whom first.
func ExamplePlayback_Shots() {
	p, err := record(royale.Game, map[string]int{"map": 100}).Play(replay.PlayOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for p.Next() {
		for _, shot := range p.Shots() {
			if shot.Victim != game.Nobody {
				fmt.Println("the first blood was between players", min(shot.Shooter, shot.Victim), "and", max(shot.Shooter, shot.Victim))
				return
			}
		}
	}
	// Output: the first blood was between players 1 and 2
}

// With the rules, a row has its own type. Without them it still has its fields, by name.
func ExamplePlayback_World() {
	p, err := record(royale.Game, map[string]int{"damage": 0}).Play(replay.PlayOptions{Rules: royale.Game})
	if err != nil {
		log.Fatal(err)
	}
	p.Seek(5 * time.Second)
	world := p.World().(*royale.World)
	for e := range p.Entities() {
		if fighter, ok := world.Fighters.Get(e.ID); ok {
			fmt.Println(e.Table, e.Owner, fighter.Health, e.Row.Field("Health"))
		}
	}
	// Output:
	// Fighters 1 100 100
	// Fighters 2 100 100
}

// A rule has been changed since the match, and Verify finds the first tick that it touches.
func ExampleRecording_Verify() {
	changed := arena.Game
	changed.Update = func(s *game.Step, w *arena.World) {
		if arena.Game.Update(s, w); s.Tick() == 100 {
			s.SetTeam(1, 7)
		}
	}
	v, err := record(arena.Game, nil).Verify(context.Background(), changed, replay.VerifyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(v.Verified, v.Divergence)
	// Output: false on tick 100, the team of player 1 was 0, and is now 7
}

func ExampleRing() {
	ring := replay.NewRing(2*time.Second, "", replay.Options{})
	defer ring.Close()
	config := sim.Config{Bots: 2, Duration: 20 * time.Second, Server: server.Config{Recorder: ring}}
	if _, err := sim.Run(context.Background(), arena.Game, config); err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if _, err := ring.WriteTo(&file); err != nil { // or ring.Save(path), at any time
		log.Fatal(err)
	}
	info := reopen(&file).Info()
	fmt.Println(info.End-info.Start >= 2*time.Second, info.Start > 0)
	// Output: true true
}
