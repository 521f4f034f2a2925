package server_test

import (
	"context"
	"fmt"
	"runtime"
	"runtime/pprof"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/internal/need"
	"github.com/tickwire/tickwire/server"
)

func TestSteadyTickAllocatesNothing(t *testing.T) {
	if need.Race {
		t.Skip("the race detector allocates")
	}
	for _, c := range []struct{ workers, fog int }{{1, 0}, {2, 0}, {2, 1}} {
		config := server.Config{MaxPlayers: 20, MaxSpectators: 2 * (c.workers - 1), Workers: c.workers, Params: map[string]int{"map": 400, "fog": c.fog}}
		// New codes, which do allocate, come a little after 4 s and after 8 s, and later where fog leaves less to learn from.
		tr := recordTraffic(t, royale.Game, config, time.Duration(5+7*c.fog)*time.Second, 2500*time.Millisecond)
		s, tick := tr.rewind(t)
		shots := s.Stats().Shots
		assert.Zero(t, testing.AllocsPerRun(1, func() {
			for range (len(tr.ticks) - tr.warm) / 2 {
				tick()
			}
		}))
		assert.Greater(t, s.Stats().Shots, shots)
	}
}

// benchmarkTicks times whole ticks of a server alone, from opening datagrams to sealing them.
func benchmarkTicks(b *testing.B, name string, rules game.Rules, config server.Config, length time.Duration) {
	var tr *traffic
	b.Run(name, func(b *testing.B) {
		if config.Workers = max(config.Workers, 1); tr == nil {
			tr = recordTraffic(b, rules, config, time.Duration(5+config.MaxPlayers/10_000)*time.Second, length)
		}
		var s *server.Server
		var tick func()
		left := 0
		b.ReportAllocs()
		b.ResetTimer()
		for range b.N {
			if left == 0 {
				b.StopTimer()
				s, tick = tr.rewind(b)
				left = len(tr.ticks) - tr.warm
				runtime.GC()
				b.StartTimer()
			}
			tick()
			left--
		}
		stats := s.Stats()
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*config.MaxPlayers), "ns/player")
		b.ReportMetric(float64(stats.BytesOut)/float64(stats.PacketsOut), "B/packet")
	})
}

func BenchmarkTick(b *testing.B) {
	benchmarkTicks(b, "players=100", royale.Game, server.Config{MaxPlayers: 100}, 5*time.Second)
	benchmarkTicks(b, "players=1000", royale.Game, server.Config{MaxPlayers: 1000}, 5*time.Second)
	benchmarkTicks(b, "players=10000", royale.Game, server.Config{MaxPlayers: 10_000}, time.Second)
}

// BenchmarkFog times 100 players with fog, against the same town without it and against the royale's usual map.
// The three servers take turns. Each run repeats the same ticks, and each tick counts with its quickest time.
func BenchmarkFog(b *testing.B) {
	const players, rate, seconds = 100, 60, 5
	plain, town := royale.Game, map[string]int{"fog": 1}
	plain.Occluders = nil
	record := func(rules game.Rules, params map[string]int) *traffic {
		return recordTraffic(b, rules, server.Config{MaxPlayers: players, Workers: 1, Params: params}, 5*time.Second, seconds*time.Second)
	}
	matches := [...]*traffic{record(royale.Game, town), record(plain, town), record(royale.Game, nil)}
	var least [len(matches)][seconds * rate]time.Duration
	var servers [len(matches)]*server.Server
	for b.Loop() {
		for i, tr := range matches {
			var tick func()
			servers[i], tick = tr.rewind(b)
			for n, best := range least[i] {
				start := time.Now()
				tick()
				if took := time.Since(start); best == 0 || took < best {
					least[i][n] = took
				}
			}
		}
	}
	var took [len(matches)]time.Duration
	for i := range least {
		for _, d := range least[i] {
			took[i] += d
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(took[0])/(seconds*rate*players), "fog-ns/player")
	b.ReportMetric(float64(took[0])/float64(took[1]), "ratio-same-town")
	b.ReportMetric(float64(took[0])/float64(took[2]), "ratio-fog=0")
	b.ReportMetric(float64(servers[0].Stats().BytesOut)/float64(servers[1].Stats().BytesOut), "bytes-ratio")
}

// BenchmarkCrowd sets players who all see each other against as many who are spread out, at 30 ticks a second.
// The two servers take turns, a second of the match at a time.
func BenchmarkCrowd(b *testing.B) {
	const rate, seconds = 30, 2
	for _, players := range []int{300, 1000} {
		b.Run(fmt.Sprint(players), func(b *testing.B) {
			var matches [2]*traffic
			for i, params := range []map[string]int{nil, {"map": 150, "damage": 0}} {
				config := server.Config{MaxPlayers: players, TickRate: rate, Workers: 1, Params: params}
				matches[i] = recordTraffic(b, royale.Game, config, 5*time.Second, seconds*time.Second)
			}
			var took [2]time.Duration
			var before, after server.Stats
			for b.Loop() {
				_, spread := matches[0].rewind(b)
				s, crowd := matches[1].rewind(b)
				before = s.Stats()
				for turn := range 2 * seconds {
					tick, start := [2]func(){spread, crowd}[turn%2], time.Now()
					pprof.Do(b.Context(), pprof.Labels("match", [2]string{"spread", "crowd"}[turn%2]), func(context.Context) {
						for range rate {
							tick()
						}
					})
					took[turn%2] += time.Since(start)
				}
				after = s.Stats()
			}
			playerTicks := float64(b.N * seconds * rate * players)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(took[0])/playerTicks, "spread-ns/player")
			b.ReportMetric(float64(took[1])/playerTicks, "crowd-ns/player")
			b.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
			short := after.ShortSnapshots + after.SkippedSnapshots - before.ShortSnapshots - before.SkippedSnapshots
			b.ReportMetric(100*float64(short)/float64(seconds*rate*players), "short-%")
		})
	}
}

type forest struct {
	Walkers game.Table[walker] `net:"perplayer=1,near=10000"`
	Trees   game.Table[crate]  `net:"cap=50000,near=10000,priority=1"`
}

// BenchmarkRestingWorld has 100 players walk at random over a square kilometre, with and without trees.
// It measures interest: each player has some 1,600 of the 50,000 in view, and keeps meeting new ones.
func BenchmarkRestingWorld(b *testing.B) {
	for _, trees := range []int{0, 50_000} {
		benchmarkTicks(b, fmt.Sprintf("trees=%d", trees), game.Game[forest, stride]{
			Name: "forest",
			Start: func(s *game.Step, w *forest) {
				for range trees {
					w.Trees.Add(game.Nobody, crate{X: int32(s.Rand(100_000)), Y: int32(s.Rand(100_000))})
				}
			},
			Join: func(s *game.Step, w *forest, p game.Player) {
				w.Walkers.Add(p, walker{X: int32(s.Rand(100_000)), Y: int32(s.Rand(100_000))})
			},
			Move: func(s *game.Step, w *forest, p game.Player, in stride) {
				me := w.Walkers.Edit(w.Walkers.Of(p))
				me.VX, me.VY = speed*int16(in.DX), speed*int16(in.DY)
				me.X, me.Y = me.X+s.PerTick(int32(me.VX)), me.Y+s.PerTick(int32(me.VY))
			},
		}, server.Config{MaxPlayers: 100}, 5*time.Second)
	}
}
