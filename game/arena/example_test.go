package arena_test

import (
	"fmt"
	"testing"

	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/gametest"
)

func ExampleWorld_TopFive() {
	m := gametest.New(new(testing.T), arena.Game, gametest.Settings{Params: map[string]int{"food": 0}})
	m.Join("Ann")
	bob := m.Join("Bob")
	m.World.Blobs.Edit(m.World.Blobs.Of(bob)).Score = 3
	top := m.World.TopFive()
	fmt.Println(top[:2])
	// Output: [{2 Bob 3} {1 Ann 0}]
}
