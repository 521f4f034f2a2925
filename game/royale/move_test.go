package royale

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/game/gametest"
)

var tickRates = []int{10, 60, 128}

// middle is the corner of four plots near the middle of the default map.
var middle = fixed.Vec{X: 16 * plotSide, Y: 16 * plotSide}

// A yard is a match with no walls and no pickups but those that the test puts there.
type yard struct {
	*gametest.Match[World, Input]
	level *terrain
}

func newYard(t *testing.T, settings gametest.Settings) yard {
	m := gametest.New(t, Game, settings)
	y := yard{m, levelOf(m.Step)}
	y.level.tile = [tilePlots][tilePlots]fixed.Box{}
	return y
}

// joinAt adds a player at an offset from the middle.
func (y yard) joinAt(name string, dx, dy int32) game.Player {
	p := y.Join(name)
	y.fighter(p).Pos = middle.Add(fixed.Vec{X: dx, Y: dy})
	for id := range y.World.Pickups.All() {
		y.World.Pickups.Remove(id)
	}
	return p
}

func (y yard) fighter(p game.Player) *Fighter { return y.World.Fighters.Edit(y.World.Fighters.Of(p)) }

// build puts up a wall from 10 m to 11 m east of the middle, and from 5 m to 25 m north.
func (y yard) build(height int32) {
	wall := fixed.Box{Min: middle.Add(fixed.Vec{X: 1000, Y: 500}), Max: middle.Add(fixed.Vec{X: 1100, Y: 2500, Z: height})}
	y.level.tile[wall.Min.Y/plotSide][wall.Min.X/plotSide] = wall
}

func TestRunningIsAsFastAtAnyTickRateAndInAnyDirection(t *testing.T) {
	const want = 3*runSpeed - runSpeed*runSpeed/(2*groundAccel)
	for _, tickRate := range tickRates {
		for _, in := range []Input{{Forward: 1}, {Forward: 1, Left: 1}, {Forward: -1, Left: -1, Yaw: 123}, {Left: 1, Pitch: 800}} {
			y := newYard(t, gametest.Settings{TickRate: tickRate})
			p := y.joinAt("", 0, 0)
			y.Hold(p, in)
			y.Run(3 * time.Second)
			way := y.fighter(p).Pos.Sub(middle)
			assert.InDelta(t, want, way.Len(), 12, "%+v at %d", in, tickRate)
			wantYaw := in.Yaw + fixed.Atan2(int32(in.Left), int32(in.Forward))
			assert.InDelta(t, 0, int(fixed.Atan2(way.Y, way.X).Sub(wantYaw)), 2, "%+v at %d", in, tickRate)
		}
	}
}

func TestJumpIsAsHighAndLongAtAnyTickRateAndNeedsGround(t *testing.T) {
	for _, tickRate := range tickRates {
		y := newYard(t, gametest.Settings{TickRate: tickRate})
		p := y.joinAt("", 0, 0)
		var top int32
		flight := y.Until(time.Second, func() bool {
			y.Hold(p, Input{Jump: true}) // pressed anew on each tick
			top = max(top, y.fighter(p).Pos.Z)
			return top > 0 && y.fighter(p).Pos.Z == 0
		})
		assert.InDelta(t, jumpSpeed*jumpSpeed/(2*gravity), top, 5, tickRate)
		assert.InDelta(t, 0.7, flight.Seconds(), 0.02, tickRate)
	}
}

func TestNobodyLeavesTheMap(t *testing.T) {
	y := newYard(t, gametest.Settings{Params: map[string]int{"map": 50, "damage": 0}})
	p := y.Join("")
	y.Hold(p, Input{Forward: 1, Left: 1})
	y.Run(10 * time.Second)
	assert.Equal(t, fixed.Vec{X: 5000 - girth, Y: 5000 - girth}, y.fighter(p).Pos)
	for range y.Step.Ticks(15 * time.Second) {
		y.Press(p, Input{Forward: -1, Left: -1, Jump: true})
	}
	assert.Equal(t, fixed.Vec{X: girth, Y: girth}, y.fighter(p).Pos.Flat())
}

func TestWallStopsARunnerEvenAtOneTickASecond(t *testing.T) {
	for _, tickRate := range []int{1, 10, 60} {
		y := newYard(t, gametest.Settings{TickRate: tickRate})
		y.build(300)
		p := y.joinAt("", -700, 1000)
		y.Hold(p, Input{Forward: 1})
		y.Run(4 * time.Second)
		assert.Equal(t, fixed.Vec{X: 1000 - girth, Y: 1000}, y.fighter(p).Pos.Sub(middle), tickRate)
	}
}

func TestRunnerSlidesAlongAWallAndRoundItsEnd(t *testing.T) {
	y := newYard(t, gametest.Settings{})
	y.build(300)
	p := y.joinAt("", 900, 600)
	y.Until(6*time.Second, func() bool {
		y.Hold(p, Input{Forward: 1, Left: 1, Jump: true})
		return y.fighter(p).Pos.X > middle.X+1000
	})
	assert.Greater(t, y.fighter(p).Pos.Y, middle.Y+2500)
}

func TestFighterJumpsOntoACrateAndFallsOffIt(t *testing.T) {
	y := newYard(t, gametest.Settings{})
	y.build(100)
	p := y.joinAt("", 1000-girth, 1000)
	y.Press(p, Input{Jump: true})
	y.Hold(p, Input{Forward: 1})
	y.Run(450 * time.Millisecond)
	y.Hold(p, Input{})
	y.Run(time.Second)
	assert.EqualValues(t, 100, y.fighter(p).Pos.Z)
	assert.True(t, y.fighter(p).grounded(y.level))
	y.Hold(p, Input{Forward: 1})
	y.Run(time.Second)
	assert.Zero(t, y.fighter(p).Pos.Z)
}

func TestNoBotIsEverInsideAWall(t *testing.T) {
	m := gametest.New(t, Game, gametest.Settings{TickRate: 20, Params: map[string]int{"map": 100}})
	m.JoinBots(50)
	for range 600 {
		m.Tick()
		for _, f := range m.World.Fighters.All() {
			for wall := range levelOf(m.Step).walls(fixed.Vec{}, fixed.Vec{X: 100 * metre, Y: 100 * metre}) {
				if f.Pos.Z < floor(wall, f.Pos) {
					require.Failf(t, "inside a wall", "%+v", f)
				}
			}
		}
	}
}

func TestLevelIsAsDenseForAnyNumberOfPlayers(t *testing.T) {
	for players, side := range map[int]int32{2: 1000, 100: 1000, 1000: 3162, 10_000: 10_000} {
		m := gametest.New(t, Game, gametest.Settings{MaxPlayers: players})
		l, squareKm := levelOf(m.Step), float64(side)*float64(side)/1e6
		assert.Equal(t, side*metre, l.side)
		walls := 0
		for wall := range l.walls(fixed.Vec{}, l.bounds().Max) {
			if l.bounds().Contains(wall.Max) && l.wallNear(wall.Min) == wall {
				walls++
			}
		}
		assert.InEpsilon(t, 970, float64(walls)/squareKm, 0.02)
		assert.InEpsilon(t, 200, float64(m.World.Pickups.Len())/squareKm, 0.02)
	}
}

func TestEveryExtremeOfTheParamsPlays(t *testing.T) {
	for _, params := range []map[string]int{{"map": 1, "damage": 1000, "squad": 16}, {"map": 20_000, "damage": 1}} {
		m := gametest.New(t, Game, gametest.Settings{MaxPlayers: 20, TickRate: 5, Params: params})
		m.JoinBots(20)
		m.Run(100 * time.Second)
		for _, f := range m.World.Fighters.All() {
			assert.True(t, levelOf(m.Step).bounds().Contains(f.Pos))
		}
		assert.Positive(t, m.World.Round.Get().Alive)
	}
}
