package kickoff

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/gametest"
)

type pitch struct{ *gametest.Match[World, Input] }

func newPitch(t *testing.T) pitch { return pitch{gametest.New(t, Game, gametest.Settings{})} }

func (m pitch) runner(p game.Player) *Runner { return m.World.Runners.Edit(m.World.Runners.Of(p)) }

func (m pitch) joinAt(x, y int32) game.Player {
	p := m.Join("")
	m.runner(p).Body = Body{X: x, Y: y}
	return p
}

func TestNewcomerJoinsTheSmallerTeam(t *testing.T) {
	m := newPitch(t)
	a, b, c := m.Join(""), m.Join(""), m.Join("")
	assert.Equal(t, []int{1, 2, 1}, []int{m.Step.Team(a), m.Step.Team(b), m.Step.Team(c)})
	m.Leave(b)
	assert.EqualValues(t, 2, m.runner(m.Join("")).Team)
}

func TestKickNeedsReachAndTheBallRollsToAStop(t *testing.T) {
	m := newPitch(t)
	far, near := m.joinAt(centre.X-200, centre.Y), m.joinAt(centre.X-100, centre.Y)
	m.Press(far, Input{DX: 1, Kick: true})
	assert.Equal(t, centre, m.World.Ball.Get().pos())
	m.Press(near, Input{DX: 1, Kick: true})
	assert.Equal(t, []Kick{{By: near}}, slices.Collect(m.World.Kicks.All()))
	m.Run(3 * time.Second)
	assert.Zero(t, m.World.Ball.Get().vel())
	assert.InDelta(t, centre.X+kickSpeed*kickSpeed/(2*ballDrag), m.World.Ball.Get().X, 30)
}

func TestBallScoresBetweenThePostsAndBouncesBesideThem(t *testing.T) {
	m := pitch{gametest.New(t, Game, gametest.Settings{Params: map[string]int{"goals": 2}})}
	shoot := func(x, y, vx int32) {
		m.World.Ball.Edit().Body = Body{X: x, Y: y, VX: vx}
		m.Run(time.Second / 2)
	}
	shoot(100, centre.Y+goalWidth, -2000)
	assert.Positive(t, m.World.Ball.Get().VX)
	shoot(100, centre.Y, -2000)
	shoot(length-100, centre.Y, 2000)
	assert.Equal(t, Score{[2]uint16{1, 1}}, m.World.Score.Get())
	assert.Equal(t, Body{X: centre.X, Y: centre.Y}, m.World.Ball.Get().Body)
	_, ended := m.Result()
	assert.False(t, ended)
	shoot(100, centre.Y, -2000)
	result, _ := m.Result()
	assert.Equal(t, Result{Winner: 2, Score: Score{[2]uint16{1, 2}}}, result)
}

func TestKartTakesOneDriverCarriesThemAndCoastsWhenTheyGetOut(t *testing.T) {
	m := newPitch(t)
	driver, late, distant := m.joinAt(centre.X, 600), m.joinAt(centre.X, 600), m.joinAt(0, 0)
	for _, p := range []game.Player{distant, driver, late} {
		m.Press(p, Input{Door: true})
	}
	id := m.World.Karts.Of(driver)
	require.NotZero(t, id)
	assert.Zero(t, m.World.Karts.Of(late)+m.World.Karts.Of(distant))

	m.Hold(driver, Input{DX: 1})
	m.Run(time.Second)
	kart := m.World.Karts.Edit
	assert.EqualValues(t, kartSpeed, kart(id).VX)
	assert.Equal(t, kart(id).Body, m.runner(driver).Body)

	m.Hold(driver, Input{})
	m.Press(driver, Input{Door: true})
	m.Run(2 * time.Second)
	assert.Equal(t, game.Nobody, m.World.Karts.Owner(id))
	assert.Zero(t, kart(id).vel())
	assert.Greater(t, kart(id).X, m.runner(driver).X+kartReach)
}

func TestKartBumpsTheBallAndOutlastsItsDriver(t *testing.T) {
	m := newPitch(t)
	p := m.joinAt(centre.X, 500)
	m.Press(p, Input{Door: true})
	m.World.Karts.Edit(m.World.Karts.Of(p)).Yaw = 900
	m.Hold(p, Input{DY: 1})
	m.Until(3*time.Second, func() bool { return m.World.Ball.Get().Touched == p })
	assert.Greater(t, m.World.Ball.Get().VY, int32(kartSpeed))
	m.Leave(p)
	assert.Equal(t, 2, m.World.Karts.Len())
}

func TestShopAnswersEachRequest(t *testing.T) {
	m := newPitch(t)
	p, thief := m.Join(""), m.Join("")
	boots := m.Send(p, Buy{Boots}).(Receipt)
	assert.Equal(t, Receipt{Item: m.World.Items.Of(p), Coins: 1}, boots)
	assert.Equal(t, Receipt{Refusal: TooDear, Coins: 1}, m.Send(p, Buy{Tonic}))
	assert.Equal(t, Receipt{Refusal: NotYours, Coins: 5}, m.Send(thief, Sell{boots.Item}))
	assert.Equal(t, Receipt{Item: boots.Item, Coins: 3}, m.Send(p, Sell{boots.Item}))
	assert.Equal(t, Receipt{Refusal: NotYours, Coins: 3}, m.Send(p, Sell{boots.Item}))

	m.Run(5 * wageInterval)
	for range bagSize {
		assert.Equal(t, None, m.Send(p, Buy{Tonic}).(Receipt).Refusal)
	}
	assert.Equal(t, Receipt{Refusal: BagFull, Coins: 2}, m.Send(p, Buy{Tonic}))
}

func TestItemsWorkOnce(t *testing.T) {
	m := newPitch(t)
	p := m.joinAt(centre.X, centre.Y)
	m.World.Items.Add(p, Item{Boots})
	m.World.Items.Add(p, Item{Tonic})
	for _, speed := range []int32{bootSpeed, kickSpeed} {
		m.Press(p, Input{DY: 1, Kick: true})
		assert.InDelta(t, speed, m.World.Ball.Get().VY, 15)
	}
	m.Hold(p, Input{DX: -1, Drink: true})
	m.Run(2 * time.Second)
	assert.EqualValues(t, -sprintSpeed, m.runner(p).VX)
	m.Run(1500 * time.Millisecond)
	assert.EqualValues(t, -runSpeed, m.runner(p).VX)
	assert.Zero(t, m.World.Items.Len())
}

func TestBotsScoreDriveAndShop(t *testing.T) {
	m := newPitch(t)
	m.JoinBots(6)
	drivers, shoppers := map[game.Player]bool{}, map[game.Player]bool{}
	for range 120 {
		m.Run(time.Second)
		for p := range m.Step.Players() {
			drivers[m.World.Karts.Owner(m.World.Karts.Of(p))] = true
			shoppers[m.World.Items.Owner(m.World.Items.Of(p))] = true
		}
	}
	assert.Greater(t, len(drivers), 4)
	assert.Greater(t, len(shoppers), 6)
	goals := m.World.Score.Get().Goals
	assert.Greater(t, goals[0]+goals[1], uint16(4))
}
