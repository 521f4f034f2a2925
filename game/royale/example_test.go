package royale_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire/game/gametest"
	"github.com/tickwire/tickwire/game/royale"
)

// Hold the trigger for two seconds.
func Example() {
	m := gametest.New(new(testing.T), royale.Game, gametest.Settings{Params: map[string]int{"map": 500}})
	ann := m.Join("Ann")
	m.Hold(ann, royale.Input{Fire: true})
	m.Run(2 * time.Second)
	fighter, _ := m.World.Fighters.Get(m.World.Fighters.Of(ann))
	fmt.Println(fighter.Shots, "fired,", fighter.Ammo(), "left")
	// Output: 10 fired, 50 left
}
