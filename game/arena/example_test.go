package arena_test

import (
	"fmt"
	"testing"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/gametest"
)

// Put food under a player.
func Example() {
	m := gametest.New(new(testing.T), arena.Game, gametest.Settings{Params: map[string]int{"food": 0, "hazards": 0}})
	id := m.World.Blobs.Of(m.Join("Ann"))
	blob, _ := m.World.Blobs.Get(id)
	m.World.Food.Add(game.Nobody, arena.Food{X: blob.X, Y: blob.Y})
	m.Tick()
	blob, _ = m.World.Blobs.Get(id)
	fmt.Println(blob.Name, "has", blob.Score)
	// Output: Ann has 1
}
