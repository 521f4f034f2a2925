package royale

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/gametest"
	"github.com/tickwire/tickwire/internal/need"
)

// understudy returns the game with bots that play back a tape of real ones, which costs next to nothing.
func understudy(t testing.TB) game.Game[World, Input] {
	var tape []Input
	g := Game
	g.Bot = func() func(*game.Step, *World, game.Player) Input {
		think := newBot()
		return func(s *game.Step, w *World, p game.Player) Input {
			in := think(s, w, p)
			tape = append(tape, in)
			return in
		}
	}
	const actors = 100
	m := gametest.New(t, g, gametest.Settings{})
	m.JoinBots(actors)
	m.Run(10 * time.Second)
	bots := 0
	g.Bot = func() func(*game.Step, *World, game.Player) Input {
		at := bots
		bots++
		return func(*game.Step, *World, game.Player) Input {
			at = (at + actors) % len(tape)
			return tape[at]
		}
	}
	return g
}

// BenchmarkRules runs whole ticks of the engine, with its packing, history and hashes. "empty" does so with a Move
// that only marks the fighter as changed, so the difference is what the rules cost.
func BenchmarkRules(b *testing.B) {
	full := understudy(b)
	full.Move = func(s *game.Step, w *World, p game.Player, in Input) {
		in.Fire = false // without a network, a shot is judged against every player, and not those in view
		move(s, w, p, in)
	}
	empty := full
	empty.Update = nil
	empty.Move = func(_ *game.Step, w *World, p game.Player, _ Input) {
		w.Fighters.Edit(w.Fighters.Of(p)).Shots++
	}
	for _, players := range []int{100, 1000, 10_000} {
		for i, g := range []game.Game[World, Input]{full, empty} {
			b.Run(fmt.Sprintf("%d/%s", players, []string{"full", "empty"}[i]), func(b *testing.B) {
				m := gametest.New(b, g, gametest.Settings{MaxPlayers: players, Params: map[string]int{"damage": 0}})
				m.JoinBots(players)
				m.Run(3 * time.Second)
				b.ReportAllocs()
				for b.Loop() {
					m.Tick()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*players), "ns/player-tick")
			})
		}
	}
}

// BenchmarkBotMind is a little harder than life: the bot is shown all 100 players and 200 pickups.
func BenchmarkBotMind(b *testing.B) {
	m := gametest.New(b, Game, gametest.Settings{})
	m.JoinBots(100)
	m.Run(5 * time.Second)
	var minds [100]bot
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		minds[i%100].think(m.Step, m.World, game.Player(1+i%100))
	}
}

func TestRulesAndBotsDoNotAllocate(t *testing.T) {
	if need.Race {
		t.Skip("code built for the race detector allocates where a normal build does not")
	}
	m := gametest.New(t, Game, gametest.Settings{})
	m.JoinBots(100)
	m.Run(20 * time.Second)
	assert.Zero(t, testing.AllocsPerRun(20, func() { m.Run(time.Second / 2) }))
}
