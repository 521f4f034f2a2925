package client_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
)

// forwardOnly fails the test if the guest's drawn time ever goes back.
func forwardOnly(t *testing.T, g *guest) {
	last := g.Step().Tick()
	g.OnFrame = func() {
		require.GreaterOrEqual(t, g.Step().Tick().Sub(last), 0)
		last = g.Step().Tick()
	}
}

// inStep asserts that both of a guest's buffers are where a steady link of that round trip puts them.
func inStep(sc *scene, g *guest, rtt time.Duration) {
	sc.t.Helper()
	stats := g.Stats()
	assert.Equal(sc.t, client.Playing, g.State())
	assert.LessOrEqual(sc.t, sc.queued(g), 3)
	assert.InDelta(sc.t, float64(rtt/tick)+2, stats.PendingInputs, 2.5)
	behind := game.Tick(sc.Server.Stats().Ticks).Sub(g.Step().Tick())
	assert.InDelta(sc.t, float64(rtt/2/tick)+2, behind, 2)
}

func TestBuffersHoldWhenClocksDrift(t *testing.T) {
	for _, drift := range []int{1000, -1000} {
		sc := newScene(t, server.Config{})
		g := sc.join("rtt=100ms")
		g.Drift = drift
		forwardOnly(t, g)
		sc.run(5 * time.Minute) // 18 ticks of drift
		inStep(sc, g, 100*time.Millisecond)
		assert.InDelta(t, sc.Server.Stats().Ticks, g.Stats().Inputs, 30)
	}
}

func TestBuffersReturnToTargetWhenLatencySteps(t *testing.T) {
	sc := newScene(t, server.Config{})
	g := sc.join("rtt=20ms")
	forwardOnly(t, g)
	for _, rtt := range []time.Duration{200, 40, 700, 20} {
		rtt *= time.Millisecond
		g.Link.SetProfile(link(t, "rtt="+rtt.String()))
		sc.run(8 * time.Second)
		inStep(sc, g, rtt)
	}
}

func TestDelayFollowsJitterUnlessItIsFixed(t *testing.T) {
	sc := newScene(t, server.Config{})
	calm, shaky, fixed := sc.join("rtt=100ms"), sc.join("rtt=100ms,jitter=40ms"), sc.join("rtt=100ms,jitter=40ms")
	fixed.SetOptions(client.Options{InterpDelay: 100 * time.Millisecond})
	sc.run(15 * time.Second)
	assert.Less(t, calm.Stats().InterpDelay, 25*time.Millisecond)
	assert.Greater(t, shaky.Stats().InterpDelay, 35*time.Millisecond)
	assert.Less(t, 100*shaky.Stats().Extrapolated, shaky.Stats().Draws)
	assert.InDelta(t, 100*time.Millisecond, fixed.Stats().InterpDelay, float64(5*time.Millisecond))
}

func TestBackInStepWithinASecondOfAFreeze(t *testing.T) {
	for _, who := range []string{"client", "server"} {
		t.Run(who, func(t *testing.T) {
			sc := newScene(t, server.Config{})
			g := sc.join("rtt=100ms")
			forwardOnly(t, g)
			g.keys.Run = 1
			sc.run(time.Second)
			frozen := map[string]*bool{"client": &g.Frozen, "server": &sc.Frozen}[who]
			*frozen = true
			sc.run(5 * time.Second)
			*frozen = false
			before := sc.truth(g).X
			sc.run(time.Second)
			inStep(sc, g, 100*time.Millisecond)
			assert.LessOrEqual(t, sc.truth(g).X-before, int32(speed*11/10), "no fast-forward")
			assert.Greater(t, sc.truth(g).X-before, int32(speed/2))
			assert.Zero(t, sc.Server.Stats().Violations)
		})
	}
}

func TestOutageIsAnnouncedAndStopsPrediction(t *testing.T) {
	sc := newScene(t, server.Config{})
	g := sc.join("rtt=100ms")
	g.keys.Run = 1
	g.Link.SetProfile(link(t, blackout))
	sc.run(400 * time.Millisecond)
	assert.Equal(t, client.Playing, g.State())
	sc.run(4 * time.Second)
	assert.Equal(t, client.Stalled, g.State())
	assert.InDelta(t, speed/2, runnerOf(g.world(), g).X, speed/10)

	g.Link.SetProfile(link(t, "rtt=100ms"))
	sc.run(time.Second)
	inStep(sc, g, 100*time.Millisecond)
}

func TestEachTableExtrapolatesInItsOwnWayForABoundedTime(t *testing.T) {
	sc := newScene(t, server.Config{})
	g, mover := sc.join("clean"), sc.join("clean")
	mover.keys.Run = 1
	var dart, leaf game.ID
	sc.errands = append(sc.errands, func(w *pitch) {
		dart, _ = w.Darts.Add(game.Nobody, flier{V: speed})
		leaf, _ = w.Leaves.Add(game.Nobody, flier{V: speed})
	})
	sc.always = func(_ *game.Step, w *pitch) {
		w.Darts.Edit(dart).X, w.Leaves.Edit(leaf).X = w.Darts.Edit(dart).X+10, w.Leaves.Edit(leaf).X+10
	}
	places := func(w *pitch) [3]int32 {
		d, _ := w.Darts.Get(dart)
		l, _ := w.Leaves.Get(leaf)
		return [3]int32{runnerOf(w, mover).X, d.X, l.X}
	}
	sc.run(time.Second)
	g.Link.SetProfile(link(t, blackout))
	last := places(sc.Server.World().(*pitch))
	sc.run(3 * time.Second)
	drawn := places(g.world())
	assert.InDelta(t, speed/4*2/3, drawn[0]-last[0], 2, "a player slows to a stop")
	assert.InDelta(t, speed/4, drawn[1]-last[1], 2, "a projectile flies on")
	assert.Zero(t, drawn[2]-last[2], "a pickup stays")
}

func TestOthersGlideBackAfterAWrongExtrapolation(t *testing.T) {
	sc := newScene(t, server.Config{})
	g, mover := sc.join("clean"), sc.join("clean")
	mover.keys.Run = 1
	sc.run(time.Second)
	places := g.film(mover)
	g.Link.SetProfile(link(t, blackout))
	mover.keys.Run = -1
	sc.run(200 * time.Millisecond)
	g.Link.SetProfile(link(t, "clean"))
	sc.run(time.Second)
	// They are some 1.7 m from where they were drawn.
	assert.Greater(t, slices.Min(strides(*places)), int32(-50))
	assert.InDelta(t, sc.truth(mover).X, runnerOf(g.world(), mover).X, 60)
}

func TestRestingRowDoesNotSlideWhenItNextMoves(t *testing.T) {
	sc := newScene(t, server.Config{})
	g, mover := sc.join("clean"), sc.join("clean")
	g.SetOptions(client.Options{InterpDelay: 300 * time.Millisecond})
	sc.run(3 * time.Second)
	places := g.film(mover)
	sc.edit(mover, func(r *runner) { r.X = 1000 }, false)
	sc.run(time.Second)
	assert.LessOrEqual(t, len(slices.Compact(*places)), 3)
}

func TestAngleTurnsTheShortWayAcrossZero(t *testing.T) {
	sc := newScene(t, server.Config{SnapshotRate: 5})
	g, turner := sc.join("clean"), sc.join("clean")
	turner.keys.Heading = 350
	sc.run(2 * time.Second)
	var headings []int16
	g.OnFrame = func() { headings = append(headings, runnerOf(g.world(), turner).Heading) }
	turner.keys.Heading = 10
	sc.run(2 * time.Second)
	assert.Greater(t, len(slices.Compact(headings)), 8)
	assert.False(t, slices.ContainsFunc(headings, func(h int16) bool { return h > 10 && h < 350 }))
}

func TestWithoutInterpolationOthersMoveInJumps(t *testing.T) {
	sc := newScene(t, server.Config{SnapshotRate: 10})
	g, mover := sc.join("clean"), sc.join("clean")
	g.SetOptions(client.Options{NoInterpolation: true})
	mover.keys.Run = 1
	sc.run(time.Second)
	places := g.film(mover)
	sc.run(time.Second)
	assert.Equal(t, []int32{0, speed / 10}, slices.Compact(slices.Sorted(slices.Values(strides(*places)))))
}
