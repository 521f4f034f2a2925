package kickoff

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

func TestBotsPlayOverGoodAndBadLinks(t *testing.T) {
	for _, link := range []string{"clean", "awful"} {
		sim.Check(t, Game, link)
	}
}

const threeFrames = time.Second / 20

// A scene is a real server and real clients, in virtual time.
type scene struct {
	t *testing.T
	*sim.Match
	world *World // the server's
}

// newScene starts every player at the same spot.
func newScene(t *testing.T, x, y int32) *scene {
	sc, g := &scene{t: t}, Game
	g.Join = func(s *game.Step, w *World, p game.Player) {
		sc.world = w
		join(s, w, p)
		w.Runners.Edit(w.Runners.Of(p)).Body = Body{X: x, Y: y}
	}
	m, err := sim.NewMatch(g, server.Config{CheckMoves: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.Empty(t, m.Server.Mistakes()) })
	sc.Match = m
	return sc
}

func (s *scene) run(d time.Duration) { require.NoError(s.t, s.Run(d)) }

func (s *scene) join(link string) *sim.Player {
	profile, err := netsim.Parse(link)
	require.NoError(s.t, err)
	p, err := s.Join(profile, client.Config{})
	require.NoError(s.t, err)
	s.run(4 * time.Second)
	require.Equal(s.t, client.Playing, p.State())
	return p
}

func (s *scene) press(p *sim.Player, in Input) {
	p.Input = &in
	s.run(threeFrames)
	p.Input = &Input{}
}

func screen(p *sim.Player) *World { return p.World().(*World) }

func TestKickAndItsBootsShowAtOnceAndEverybodyAgreesWhereTheBallStops(t *testing.T) {
	s := newScene(t, centre.X, centre.Y)
	kicker, watcher := s.join("rtt=300ms"), s.join("far")
	_, err := kicker.Send(Buy{Kind: Boots})
	require.NoError(t, err)
	s.run(time.Second)
	require.Equal(t, 1, screen(kicker).Items.Len())

	s.press(kicker, Input{DY: 1, Kick: true})
	assert.Greater(t, screen(kicker).Ball.Get().VY, int32(kickSpeed))
	assert.Zero(t, screen(kicker).Items.Len())
	assert.Equal(t, centre, screen(watcher).Ball.Get().pos())

	// The server's answer must not jolt a ball that was predicted rightly.
	last := screen(kicker).Ball.Get()
	kicker.OnFrame = func() {
		ball := screen(kicker).Ball.Get()
		assert.InDelta(t, last.VY/60, ball.Y-last.Y, 8)
		last = ball
	}
	s.run(600 * time.Millisecond)
	kicker.OnFrame = nil
	s.run(5 * time.Second)
	assert.Zero(t, screen(kicker).Ball.Get().vel())
	assert.Equal(t, screen(kicker).Ball.Get(), screen(watcher).Ball.Get())
}

func TestKickAtABallThatHasGoneIsWithdrawn(t *testing.T) {
	s := newScene(t, centre.X, centre.Y)
	slow, quick := s.join("rtt=400ms"), s.join("clean")
	_, err := slow.Send(Buy{Kind: Boots})
	require.NoError(t, err)
	s.run(time.Second)
	var withdrawn []Kick
	slow.OnFrame = func() { withdrawn = slices.AppendSeq(withdrawn, screen(slow).Kicks.Withdrawn()) }

	s.press(quick, Input{DX: 1, Kick: true})
	s.press(slow, Input{DX: -1, Kick: true})
	assert.Negative(t, screen(slow).Ball.Get().VX)
	s.run(4 * time.Second)
	assert.Equal(t, []Kick{{By: slow.Player()}}, withdrawn)
	assert.Equal(t, screen(quick).Ball.Get(), screen(slow).Ball.Get())
	assert.Greater(t, screen(slow).Ball.Get().X, centre.X)
	assert.Equal(t, 1, screen(slow).Items.Len(), "the boots come back")
}

func TestKartIsPredictedWhileItIsDrivenAndAlwaysDrawn(t *testing.T) {
	s := newScene(t, centre.X, 500)
	p := s.join("rtt=200ms")
	s.press(p, Input{Door: true})
	s.run(time.Second)
	id := screen(p).Karts.Of(p.Player())
	require.NotZero(t, id)
	kart := func() Kart {
		k, ok := screen(p).Karts.Get(id)
		require.True(t, ok)
		return k
	}
	last := kart()
	smooth := func() {
		assert.InDelta(t, kartSpeed/60, kart().X-last.X, kartSpeed/60+2, "it neither jumps nor reverses as it changes hands")
		last = kart()
	}
	p.OnFrame = smooth

	corrections := p.Stats().Mispredicted
	p.Input = &Input{DX: 1}
	s.run(threeFrames)
	assert.Positive(t, kart().VX)
	s.run(time.Second)
	assert.Equal(t, corrections, p.Stats().Mispredicted)

	s.press(p, Input{DX: 1, Door: true})
	s.run(3 * time.Second)
	assert.Equal(t, game.Nobody, screen(p).Karts.Owner(id))
	assert.Equal(t, *s.world.Karts.Edit(id), kart())

	// Now it comes rolling by, and the player gets in as it passes.
	me := *s.world.Runners.Edit(s.world.Runners.Of(p.Player()))
	p.OnFrame = nil
	s.world.Karts.Edit(id).Body = Body{X: me.X - 500, Y: me.Y, VX: kartSpeed}
	s.world.Karts.Teleport(id)
	s.run(200 * time.Millisecond)
	last, p.OnFrame = kart(), smooth
	s.press(p, Input{Door: true})
	s.run(time.Second)
	assert.Equal(t, p.Player(), screen(p).Karts.Owner(id))
}

func TestRequestsAreAnsweredOnceAndInOrderAndBagsArePrivate(t *testing.T) {
	s := newScene(t, 0, 0)
	buyer, rival, mate := s.join("awful"), s.join("clean"), s.join("clean")
	for range 10 {
		_, err := buyer.Send(Buy{Kind: Tonic})
		require.NoError(t, err)
	}
	s.run(3 * time.Second)
	var refusals []Refusal
	for reply, ok := buyer.NextReply(); ok; reply, ok = buyer.NextReply() {
		refusals = append(refusals, reply.Value.(Receipt).Refusal)
		assert.EqualValues(t, len(refusals), reply.Request)
	}
	assert.Equal(t, append([]Refusal{None, None, None}, slices.Repeat([]Refusal{BagFull}, 7)...), refusals)
	assert.Equal(t, []int{3, 0, 0}, []int{screen(buyer).Items.Len(), screen(mate).Items.Len(), screen(rival).Items.Len()})

	coinsOn := func(p *sim.Player) int32 {
		r, _ := screen(p).Runners.Get(screen(p).Runners.Of(buyer.Player()))
		return r.Coins
	}
	assert.Positive(t, coinsOn(mate))
	assert.Zero(t, coinsOn(rival))
}
