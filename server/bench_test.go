package server_test

import (
	"fmt"
	"runtime"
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
	for _, workers := range []int{1, 2} {
		// New codes, which do allocate, come a little after 4 s and after 8 s.
		tp := recordTape(t, royale.Game, server.Config{MaxPlayers: 20, Workers: workers, Params: map[string]int{"map": 400}}, 5*time.Second, 2500*time.Millisecond)
		s, tick := tp.rewind(t)
		shots := s.Stats().Shots
		assert.Zero(t, testing.AllocsPerRun(1, func() {
			for range (len(tp.ticks) - tp.warm) / 2 {
				tick()
			}
		}))
		assert.Greater(t, s.Stats().Shots, shots)
	}
}

// benchmarkTicks times whole ticks of a server alone, from opening datagrams to sealing them.
func benchmarkTicks(b *testing.B, name string, rules game.Rules, config server.Config, length time.Duration) {
	var tp *tape
	b.Run(name, func(b *testing.B) {
		if config.Workers = max(config.Workers, 1); tp == nil {
			tp = recordTape(b, rules, config, 2*time.Second, length)
		}
		var s *server.Server
		var tick func()
		left := 0
		b.ReportAllocs()
		b.ResetTimer()
		for range b.N {
			if left == 0 {
				b.StopTimer()
				s, tick = tp.rewind(b)
				left = len(tp.ticks) - tp.warm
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
	for players, length := range func(yield func(int, time.Duration) bool) {
		_ = yield(100, 20*time.Second) && yield(1000, 4*time.Second) && yield(10_000, time.Second)
	} {
		benchmarkTicks(b, fmt.Sprintf("players=%d", players), royale.Game, server.Config{MaxPlayers: players}, length)
	}
	crowd := map[string]int{"map": 150, "damage": 0}
	benchmarkTicks(b, "crowd=100", royale.Game, server.Config{MaxPlayers: 100, Params: crowd}, 4*time.Second)
	benchmarkTicks(b, "crowd=1000", royale.Game, server.Config{MaxPlayers: 1000, Params: crowd}, time.Second/2)
}
