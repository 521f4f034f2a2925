package game_test

import (
	"iter"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/gametest"
)

type (
	stone struct {
		X, Y int32 `net:"min=-100,max=100"`
	}
	score struct{ Points uint8 }
	field struct {
		Stones game.Table[stone] `net:"cap=12"`
		Score  game.Single[score]
		Cheers game.Events[score]
		Boos   game.Events[score]
	}
	nothing struct{}
	rules   = game.Game[field, nothing]
)

func newField(t testing.TB, g rules) *gametest.Match[field, nothing] {
	g.Name = "field"
	return gametest.New(t, g, gametest.Settings{MaxPlayers: 3})
}

func ids[T any](rows iter.Seq2[game.ID, T]) (found []game.ID) {
	for id := range rows {
		found = append(found, id)
	}
	return found
}

func TestTableAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		m := newField(t, rules{})
		stones, rows, owners := m.World.Stones, map[game.ID]stone{}, map[game.ID]game.Player{}
		ever := []game.ID{0}
		anyID := func(r *rapid.T) game.ID { return rapid.SampledFrom(ever).Draw(r, "id") }
		anyPlayer := func(r *rapid.T) game.Player { return game.Player(rapid.IntRange(0, 3).Draw(r, "player")) }
		anyStone := func(r *rapid.T) stone {
			return stone{rapid.Int32Range(-100, 100).Draw(r, "x"), rapid.Int32Range(-100, 100).Draw(r, "y")}
		}
		where := func(keep func(game.ID) bool) []game.ID {
			return slices.DeleteFunc(slices.Collect(maps.Keys(rows)), func(id game.ID) bool { return !keep(id) })
		}
		r.Repeat(map[string]func(*rapid.T){
			"add": func(r *rapid.T) {
				owner, row := anyPlayer(r), anyStone(r)
				id, ok := stones.Add(owner, row)
				if require.Equal(r, len(rows) < 12, ok); ok {
					require.NotContains(r, ever, id)
					ever, rows[id], owners[id] = append(ever, id), row, owner
				}
			},
			"edit": func(r *rapid.T) {
				id := anyID(r)
				_, exists := rows[id]
				row := stones.Edit(id)
				if require.Equal(r, exists, row != nil); exists {
					*row = anyStone(r)
					rows[id] = *row
				}
			},
			"remove": func(r *rapid.T) {
				id := anyID(r)
				stones.Remove(id)
				delete(rows, id)
			},
			"hand over": func(r *rapid.T) {
				id, owner := anyID(r), anyPlayer(r)
				stones.SetOwner(id, owner)
				owners[id] = owner
			},
			"search": func(r *rapid.T) {
				at, radius := anyStone(r), rapid.Int32Range(0, 200).Draw(r, "radius")
				require.ElementsMatch(r, where(func(id game.ID) bool {
					dx, dy := rows[id].X-at.X, rows[id].Y-at.Y
					return dx*dx+dy*dy <= radius*radius
				}), ids(stones.Within(at.X, at.Y, radius)))
			},
			"tick": func(*rapid.T) { m.Tick() },
			"": func(r *rapid.T) {
				require.True(r, len(rows) == stones.Len() && maps.Equal(rows, maps.Collect(stones.All())))
				for p := game.Player(1); p <= 3; p++ {
					owned := ids(stones.Owned(p))
					require.ElementsMatch(r, where(func(id game.ID) bool { return owners[id] == p }), owned)
					require.Equal(r, append(owned, 0)[0], stones.Of(p))
				}
			},
		})
	})
}

func TestRowsCanBeRemovedInTheMiddleOfAnyLoop(t *testing.T) {
	m := newField(t, rules{})
	stones := m.World.Stones
	for _, loop := range []iter.Seq2[game.ID, stone]{stones.All(), stones.Owned(1), stones.Within(0, 0, 9), stones.Seen(m.Step)} {
		var added, visited []game.ID
		for range 4 {
			id, _ := stones.Add(1, stone{})
			added = append(added, id)
		}
		for id := range loop {
			visited = append(visited, id)
			stones.Remove(id)
			stones.Remove(added[1])
		}
		assert.Equal(t, []game.ID{added[0], added[2], added[3]}, visited)
	}
}

func TestWithinDoesNotYieldAFarRowThatTookARemovedOnesPlace(t *testing.T) {
	stones := newField(t, rules{}).World.Stones
	first, _ := stones.Add(game.Nobody, stone{})
	second, _ := stones.Add(game.Nobody, stone{})
	for id := range stones.Within(0, 0, 5) {
		require.Equal(t, first, id)
		stones.Remove(second)
		stones.Add(game.Nobody, stone{X: 100})
	}
}

func TestWithinFindsARowThatMovedThroughAPointerHeldOverASearch(t *testing.T) {
	stones := newField(t, rules{}).World.Stones
	id, _ := stones.Add(game.Nobody, stone{})
	held := stones.Edit(id)
	require.Len(t, ids(stones.Within(0, 0, 5)), 1)
	held.X = 100
	assert.Empty(t, ids(stones.Within(0, 0, 5)))
	assert.Len(t, ids(stones.Within(100, 0, 5)), 1)
}

func TestSearchesNestAndMayStopEarly(t *testing.T) {
	stones := newField(t, rules{}).World.Stones
	for x := range int32(5) {
		stones.Add(game.Nobody, stone{X: 10 * x})
	}
	var neighbours []int
	for _, s := range stones.Within(0, 0, 100) {
		for range stones.Within(0, 0, 100) {
			break
		}
		neighbours = append(neighbours, len(ids(stones.Within(s.X, s.Y, 10))))
	}
	assert.Equal(t, []int{2, 3, 3, 3, 2}, neighbours)
}

func TestLeavingTakesThePlayersRowsButThoseHandedOn(t *testing.T) {
	m := newField(t, rules{
		Join: func(_ *game.Step, w *field, p game.Player) {
			w.Stones.Add(p, stone{X: 1})
			w.Stones.Add(p, stone{X: 2})
		},
		Leave: func(_ *game.Step, w *field, p game.Player) { w.Stones.SetOwner(w.Stones.Of(p), game.Nobody) },
	})
	m.Leave(m.Join("Ann"))
	assert.Equal(t, []stone{{X: 1}}, slices.Collect(maps.Values(maps.Collect(m.World.Stones.All()))))
}

func TestSingleIsThereFromTheStart(t *testing.T) {
	m := newField(t, rules{
		Start:  func(_ *game.Step, w *field) { w.Score.Edit().Points = 7 },
		Update: func(_ *game.Step, w *field) { w.Score.Edit().Points++ },
	})
	m.Tick()
	assert.Equal(t, score{8}, m.World.Score.Get())
}

func TestEventsKeepTheirOrderAndKindAndLastOneTick(t *testing.T) {
	m := newField(t, rules{Join: func(_ *game.Step, w *field, p game.Player) {
		w.Cheers.Emit(p, score{1})
		w.Boos.Emit(p, score{9})
		w.Cheers.Emit(p, score{2})
		for cheer := range w.Cheers.All() {
			w.Cheers.Emit(p, score{10 * cheer.Points}) // this loop does not meet these
		}
	}})
	m.Join("Ann")
	assert.Equal(t, []score{{1}, {2}, {10}, {20}}, slices.Collect(m.World.Cheers.All()))
	assert.Empty(t, slices.Collect(m.World.Cheers.Withdrawn()))
	m.Tick()
	assert.Empty(t, slices.Collect(m.World.Cheers.All()))
}
