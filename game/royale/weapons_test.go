package royale

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/game/gametest"
)

// duel puts Bob 20 m east of Ann, which is where she faces. The yard's wall would stand between them.
func duel(t *testing.T, settings gametest.Settings) (y yard, ann, bob game.Player) {
	y = newYard(t, settings)
	return y, y.joinAt("Ann", 0, 1000), y.joinAt("Bob", 2000, 1000)
}

const atChest = -2 * fixed.Degree // in a duel

func TestShotHurtsByWhatItMeets(t *testing.T) {
	for name, c := range map[string]struct {
		aim          Input
		wall, damage int32
	}{
		"head":                {damage: 25},
		"body":                {aim: Input{Pitch: atChest}, damage: 10},
		"beside the head":     {aim: Input{Yaw: 6}},
		"shoulder":            {aim: Input{Yaw: 6, Pitch: atChest}, damage: 10},
		"overhead":            {aim: Input{Pitch: 6}},
		"the ground":          {aim: Input{Pitch: -60}},
		"a wall":              {wall: 300},
		"head over a crate":   {wall: 100, damage: 25},
		"legs behind a crate": {aim: Input{Pitch: -40}, wall: 100},
	} {
		y, ann, bob := duel(t, gametest.Settings{})
		y.build(c.wall)
		c.aim.Fire = true
		y.Press(ann, c.aim)
		assert.Equal(t, fullHealth-c.damage, y.fighter(bob).Health, name)
		assert.Equal(t, c.damage > 0, len(slices.Collect(y.World.Wounds.All())) == 1, name)
		assert.Equal(t, startAmmo-1, y.fighter(ann).Ammo(), name)
	}
}

func TestGunHasARange(t *testing.T) {
	for distance, health := range map[int32]int32{199 * metre: 75, 201 * metre: 100} {
		y, ann, bob := duel(t, gametest.Settings{})
		y.fighter(bob).Pos.X = middle.X + distance
		y.Press(ann, Input{Fire: true})
		assert.Equal(t, health, y.fighter(bob).Health)
	}
}

func TestDamageIsAPercentage(t *testing.T) {
	for percent, health := range map[int]int32{0: 100, 1: 99, 200: 50, 1000: 0} {
		y, ann, bob := duel(t, gametest.Settings{Params: map[string]int{"damage": percent}})
		y.Press(ann, Input{Fire: true})
		assert.Equal(t, health, y.fighter(bob).Health)
	}
}

func TestGunFiresFiveASecondUntilItIsEmpty(t *testing.T) {
	for _, tickRate := range tickRates {
		y := newYard(t, gametest.Settings{TickRate: tickRate})
		p := y.joinAt("", 0, 0)
		y.fighter(p).Shots, y.fighter(p).EmptyAt = 250, (250+startAmmo)%256
		y.Run(time.Second) // resting saves up no shots
		y.Hold(p, Input{Fire: true})
		y.Run(9900 * time.Millisecond)
		assert.Equal(t, startAmmo-50, y.fighter(p).Ammo(), tickRate)
		y.Run(5 * time.Second)
		assert.Zero(t, y.fighter(p).Ammo())
	}
}

func TestTapShootsOnceAndNoFasterThanHolding(t *testing.T) {
	y, ann, _ := duel(t, gametest.Settings{})
	y.Press(ann, Input{Tap: true})
	y.Press(ann, Input{Tap: true})
	y.Run(time.Second)
	assert.EqualValues(t, 1, y.fighter(ann).Shots)
}

func TestKillIsToldOnceAndTheDeadAreOutOfPlay(t *testing.T) {
	y, ann, bob := duel(t, gametest.Settings{})
	y.Hold(ann, Input{Fire: true})
	y.Until(time.Second, func() bool { return y.fighter(bob).Dead })
	at := y.fighter(bob).Pos
	assert.Equal(t, []Kill{{ann, bob, game.NewText32("Ann"), game.NewText32("Bob"), Head, at.X, at.Y}},
		slices.Collect(y.World.Kills.All()))

	y.Hold(bob, Input{Forward: 1, Yaw: 1800, Fire: true, Cast: true})
	y.Run(time.Second)
	assert.Equal(t, at, y.fighter(bob).Pos)
	assert.Empty(t, y.fighter(bob).HitBoxes(nil))
	assert.EqualValues(t, fullHealth, y.fighter(ann).Health)
	assert.EqualValues(t, 1, profileOf(y.World, ann).Kills)
}

func TestTwoCanKillEachOtherOnOneTick(t *testing.T) {
	y, ann, bob := duel(t, gametest.Settings{})
	y.Hold(ann, Input{Fire: true})
	y.Hold(bob, Input{Fire: true, Yaw: 1800})
	y.Run(time.Second)
	assert.True(t, y.fighter(ann).Dead && y.fighter(bob).Dead)
}

func TestSquadmatesShareATeamAndCannotHurtEachOther(t *testing.T) {
	y, ann, bob := duel(t, gametest.Settings{Params: map[string]int{"squad": 2}})
	cy := y.joinAt("Cy", 0, 2000)
	assert.Equal(t, []int{1, 1, 2}, []int{y.Step.Team(ann), y.Step.Team(bob), y.Step.Team(cy)})
	y.Press(ann, Input{Fire: true, Cast: true})
	y.Run(time.Second)
	assert.EqualValues(t, fullHealth, y.fighter(bob).Health)
	y.Press(ann, Input{Fire: true, Yaw: 900})
	assert.EqualValues(t, 75, y.fighter(cy).Health)
}

func TestBoltTakesTimeAndStrikesOnlyTheFirstInItsWay(t *testing.T) {
	for _, tickRate := range tickRates {
		y := newYard(t, gametest.Settings{TickRate: tickRate})
		ann, behind, bob := y.joinAt("", 0, 0), y.joinAt("", 2100, 0), y.joinAt("", 2000, 0)
		y.kill(y.joinAt("a corpse", 1000, 0))
		y.Press(ann, Input{Cast: true})
		flight := y.Until(time.Second, func() bool { return y.fighter(bob).Health < fullHealth })
		assert.InDelta(t, 0.49, flight.Seconds(), 0.02, tickRate)
		y.Run(boltLife * time.Millisecond)
		assert.Equal(t, []int32{100, 60, 100}, []int32{y.fighter(ann).Health, y.fighter(bob).Health, y.fighter(behind).Health})
		assert.Zero(t, y.World.Bolts.Len())
	}
}

func TestWallStopsABolt(t *testing.T) {
	y, ann, bob := duel(t, gametest.Settings{})
	y.build(300)
	y.Press(ann, Input{Cast: true})
	y.Run(time.Second)
	bolt, ok := y.World.Bolts.Get(y.World.Bolts.Of(ann))
	require.True(t, ok)
	assert.Equal(t, middle.X+1000, bolt.Pos.X)
	assert.EqualValues(t, fullHealth, y.fighter(bob).Health)
}

func TestSpellWaitsForItsCoolDownAndForMana(t *testing.T) {
	for _, tickRate := range tickRates {
		y := newYard(t, gametest.Settings{TickRate: tickRate})
		p := y.joinAt("", 0, 0)
		y.Press(p, Input{Cast: true})
		nextCast := func() float64 {
			last := y.World.Bolts.Of(p)
			return y.Until(time.Minute, func() bool {
				y.Hold(p, Input{Cast: true}) // pressed anew on each tick
				return y.World.Bolts.Of(p) != 0 && y.World.Bolts.Of(p) != last
			}).Seconds()
		}
		assert.InDelta(t, 2, nextCast(), 0.01, "the cool-down")
		assert.InDelta(t, 8, nextCast(), 0.2, "mana, of which 2 s had come back")
		assert.InDelta(t, 10, nextCast(), 0.01, "mana")
	}
}

func TestPickupIsTakenOnlyByOneWhoNeedsItAndComesBackElsewhere(t *testing.T) {
	for _, c := range []struct {
		health                 bool
		before, after, present int
	}{
		{true, 50, 75, 0}, {true, 90, fullHealth, 0}, {true, fullHealth, fullHealth, 1},
		{false, 0, 40, 0}, {false, 100, fullAmmo, 0}, {false, fullAmmo, fullAmmo, 1},
	} {
		y := newYard(t, gametest.Settings{})
		p := y.joinAt("", -1000, 0)
		amount := func() int { return y.fighter(p).Ammo() }
		if c.health {
			y.fighter(p).Health, amount = int32(c.before), func() int { return int(y.fighter(p).Health) }
		} else {
			y.fighter(p).EmptyAt = uint8(c.before)
		}
		y.World.Pickups.Add(game.Nobody, Pickup{X: middle.X, Y: middle.Y + 100, Health: c.health})
		y.Hold(p, Input{Forward: 1})
		y.Run(2 * time.Second)
		assert.Equal(t, c.after, amount(), "%+v", c)
		present := 0
		for range y.World.Pickups.Within(middle.X, middle.Y, 200) {
			present++
		}
		assert.Equal(t, c.present, present, "%+v", c)
		assert.Equal(t, 1, y.World.Pickups.Len())
	}
}
