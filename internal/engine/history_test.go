package engine_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
)

type (
	counter struct{ N uint8 }
	shelf   struct {
		Counters game.Table[counter] `net:"cap=3"`
	}
)

func newMatch(t require.TestingT, g game.Rules, settings engine.MatchSettings) *engine.Match {
	var rules engine.Rules
	require.NoError(t, g.Compile(&rules))
	setup, err := rules.Setup(engine.Settings{TickRate: rules.TickRate, MaxPlayers: 2, LevelSeed: 1})
	require.NoError(t, err)
	return engine.NewMatch(setup, settings)
}

func TestHistoryAgreesWithACopyOfEveryTick(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.SampledFrom([]schema.Tick{0, math.MaxInt32 - 9, math.MaxUint32 - 9}).Draw(t, "first tick")
		g := game.Game[shelf, struct{}]{Name: "shelf", TickRate: rapid.IntRange(1, 6).Draw(t, "rate")}
		m := newMatch(t, g, engine.MatchSettings{FirstTick: first})
		counters, history := m.World.Value.(*shelf).Counters, m.Histories[0]
		copies, ever := []map[game.ID]counter{{}}, []game.ID{}
		for range rapid.IntRange(1, 60).Draw(t, "ticks") {
			for _, what := range rapid.SliceOfN(rapid.IntRange(0, 11), 0, 3).Draw(t, "changes") {
				live := slices.Sorted(maps.Keys(maps.Collect(counters.All())))
				switch {
				case what == 10 || len(live) == 0:
					if id, ok := counters.Add(game.Nobody, counter{}); ok {
						ever = append(ever, id)
					}
				case what == 11:
					counters.Remove(live[0])
				default:
					counters.Edit(live[what%len(live)]).N += uint8(min(what, 1))
				}
			}
			m.Step(&engine.Frame{}, nil)
			copies = append(copies, maps.Collect(counters.All()))

			for age := range len(copies) {
				for _, id := range ever {
					want, existed := copies[len(copies)-1-age][id]
					got := history.At(schema.ID(id), m.Tick.Add(-age))
					// Past its depth it may have forgotten, but it is never wrong.
					if got == nil && existed && age <= history.Depth || got != nil && (!existed || got[0] != int32(want.N)) {
						t.Fatalf("%d ticks ago %v was %v (%v), but the history has %v", age, id, want, existed, got)
					}
				}
			}
		}
	})
}

func TestRowThatRestsForYearsStaysInThePast(t *testing.T) {
	m := newMatch(t, game.Game[shelf, struct{}]{Name: "shelf"}, engine.MatchSettings{})
	counters, history := m.World.Value.(*shelf).Counters, m.Histories[0]
	id, _ := counters.Add(game.Nobody, counter{1})
	m.Step(&engine.Frame{}, nil)
	counters.Edit(id).N = 2
	m.Step(&engine.Frame{}, nil)
	hash := m.Hash()
	for range 100 { // a leap is seven weeks, so the ticks wrap six times
		m.Tick += 1 << 28
		for range 3 {
			m.Step(&engine.Frame{}, nil)
		}
		require.Negative(t, history.ChangedAt[0].Sub(m.Tick))
		require.EqualValues(t, 2, history.At(schema.ID(id), m.Tick.Add(-history.Depth))[0])
	}
	assert.Equal(t, hash, m.Hash())

	counters.Edit(id).N = 3
	m.Step(&engine.Frame{}, nil)
	assert.EqualValues(t, 2, history.At(schema.ID(id), m.Tick.Add(-1))[0])
	assert.EqualValues(t, 3, history.At(schema.ID(id), m.Tick)[0])
	assert.NotEqual(t, hash, m.Hash())
}
