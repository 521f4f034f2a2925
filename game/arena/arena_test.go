package arena

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/game/gametest"
)

type match = gametest.Match[World, Input]

func emptyField(t *testing.T, tickRate int) *match {
	return gametest.New(t, Game, gametest.Settings{TickRate: tickRate, Params: map[string]int{"food": 0, "hazards": 0}})
}

func joinAt(m *match, x, y int32) game.Player {
	p := m.Join("")
	m.World.Blobs.Edit(m.World.Blobs.Of(p)).Body = Body{X: x, Y: y}
	return p
}

func blobOf(m *match, p game.Player) Blob {
	b, _ := m.World.Blobs.Get(m.World.Blobs.Of(p))
	return b
}

func TestSpeedIsTheSameAtAnyTickRateAndOnADiagonal(t *testing.T) {
	// It takes a fifth of a second to reach full speed, which loses a tenth of a second's way.
	const want = 2*blobSpeed - blobSpeed/10
	for _, tickRate := range []int{10, 30, 128} {
		for _, in := range []Input{{DX: 1}, {DY: -1}, {DX: -1, DY: 1}} {
			m := emptyField(t, tickRate)
			p := joinAt(m, 3000, 2000)
			m.Hold(p, in)
			m.Run(2 * time.Second)
			assert.InDelta(t, want, blobOf(m, p).pos().Sub(fixed.Vec{X: 3000, Y: 2000}).Len(), 8, "%+v at %d", in, tickRate)
		}
	}
}

func TestNobodyLeavesTheField(t *testing.T) {
	m := emptyField(t, 0)
	p := joinAt(m, 3000, 2000)
	m.Hold(p, Input{DX: 1, DY: 1})
	m.Run(15 * time.Second)
	assert.Equal(t, fixed.Vec{X: width, Y: height}, blobOf(m, p).pos())
	m.Hold(p, Input{DX: -1, DY: -1})
	m.Run(15 * time.Second)
	assert.Zero(t, blobOf(m, p).pos())
}

func TestFoodScoresOneAndGrowsTheEater(t *testing.T) {
	m := emptyField(t, 0)
	p := joinAt(m, 1000, 1000)
	m.World.Food.Add(game.Nobody, Food{X: 1000 + smallest + foodRadius, Y: 1000})
	beyond, _ := m.World.Food.Add(game.Nobody, Food{X: 1000, Y: 1100})
	m.Run(time.Second)
	assert.EqualValues(t, 1, blobOf(m, p).Score)
	assert.Greater(t, blobOf(m, p).Radius(), int32(smallest))
	_, left := m.World.Food.Get(beyond)
	assert.True(t, left)
	assert.Equal(t, 1, m.World.Food.Len())
}

func TestGrowthAndScoreHaveLimits(t *testing.T) {
	m := emptyField(t, 0)
	p := joinAt(m, 1000, 1000)
	m.World.Blobs.Edit(m.World.Blobs.Of(p)).Score = 65535
	m.World.Food.Add(game.Nobody, Food{X: 1000, Y: 1000})
	m.Tick()
	assert.EqualValues(t, 65535, blobOf(m, p).Score)
	assert.EqualValues(t, largest, blobOf(m, p).Radius())
}

func TestContestedFoodGoesToOneAndNotAlwaysTheSame(t *testing.T) {
	m := emptyField(t, 0)
	a, b := joinAt(m, 1000, 1000), joinAt(m, 1000, 1000)
	for range 100 {
		m.World.Food.Add(game.Nobody, Food{X: 1000, Y: 1000})
		m.Tick()
	}
	assert.EqualValues(t, 100, blobOf(m, a).Score+blobOf(m, b).Score)
	assert.InDelta(t, 50, blobOf(m, a).Score, 20)
}

func TestFoodComesBackAtRandomUpToTheMaximum(t *testing.T) {
	m := gametest.New(t, Game, gametest.Settings{Params: map[string]int{"food": 200}})
	require.Equal(t, 200, m.World.Food.Len())
	for id := range m.World.Food.All() {
		m.World.Food.Remove(id)
	}
	m.Run(10 * time.Second)
	assert.InDelta(t, 10*foodPerSecond, m.World.Food.Len(), 25)
	m.Run(30 * time.Second)
	places := map[Food]bool{}
	for _, f := range m.World.Food.All() {
		places[f] = true
	}
	assert.Len(t, places, 200)
}

func TestHazardTakesHalfTheScoreAndSendsToASafeStart(t *testing.T) {
	m := emptyField(t, 0)
	p, bystander := joinAt(m, 3000, 2000), joinAt(m, 3000, 2000+smallest+hazardRadius)
	m.World.Blobs.Edit(m.World.Blobs.Of(p)).Score = 11
	m.World.Hazards.Add(game.Nobody, Hazard{Body{X: 2000, Y: 2000, VX: hazardSpeed}})
	m.Until(3*time.Second, func() bool { return blobOf(m, p).Score != 11 })
	assert.EqualValues(t, 5, blobOf(m, p).Score)
	assert.True(t, m.Teleported(m.World.Blobs.Of(p)))
	assert.False(t, m.Teleported(m.World.Blobs.Of(bystander)))
	_, distance := nearestHazard(m.World, blobOf(m, p).pos())
	assert.GreaterOrEqual(t, distance, int32(safeDistance))
	m.Run(time.Second)
	assert.Equal(t, Body{X: 3000, Y: 2000 + smallest + hazardRadius}, blobOf(m, bystander).Body)
}

func TestHazardsBounceAndKeepTheirSpeed(t *testing.T) {
	m := emptyField(t, 0)
	id, _ := m.World.Hazards.Add(game.Nobody, Hazard{Body{X: width - 100, Y: 100, VX: 300, VY: -200}})
	m.Run(time.Second)
	h, _ := m.World.Hazards.Get(id)
	assert.Equal(t, Body{X: width - 200, Y: 100, VX: -300, VY: 200}, h.Body)
}

func TestScoreboardHoldsTheBestFiveWhoArePresent(t *testing.T) {
	m := emptyField(t, 0)
	board := func() (names []string) {
		for _, rank := range m.World.topFive() {
			names = append(names, rank.Name.String())
		}
		return names
	}
	m.Join("")
	assert.Equal(t, []string{"player 1", "", "", "", ""}, board())
	for i, score := range []uint16{3, 9, 3, 1, 7, 2} {
		p := m.Join(string(rune('a' + i)))
		m.World.Blobs.Edit(m.World.Blobs.Of(p)).Score = score
	}
	assert.Equal(t, []string{"b", "e", "a", "c", "f"}, board())
	m.Leave(m.World.topFive()[0].Player)
	assert.Equal(t, []string{"e", "a", "c", "f", "d"}, board())
}

func TestBotsEatAndAreSometimesCaught(t *testing.T) {
	m := gametest.New(t, Game, gametest.Settings{})
	m.JoinBots(10)
	scores, meals, halvings := map[game.ID]uint16{}, 0, 0
	for range 60 * m.Step.TickRate() {
		m.Tick()
		for id, b := range m.World.Blobs.All() {
			if b.Score < scores[id] {
				halvings++
			} else {
				meals += int(b.Score - scores[id])
			}
			scores[id] = b.Score
		}
	}
	assert.Greater(t, meals, 500)
	assert.InDelta(t, 25, halvings, 24)
}
