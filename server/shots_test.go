package server_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
)

// A duel has a target who runs back and forth across the shooter's line of fire, 20 m away.
type duel struct {
	*scene
	shooter, target *guest
	onScreen        []game.Shot
	// aim is how far ahead of the target's middle, as it is drawn, the shooter fires; and at what height.
	aim, height int32
	firing      bool
}

func newDuel(t *testing.T, config server.Config, spec string) *duel {
	d := &duel{scene: newScene(t, config)}
	d.begin(spec)
	return d
}

func (d *duel) begin(spec string) {
	d.shooter, d.target, d.height = d.join(spec), d.join("clean"), 100
	d.place(d.target, 2000, 0)
	frames := 0
	d.target.OnFrame = func() { d.target.keys.DY = int8(1 - 2*(d.target.Stats().Inputs/45%2)) }
	d.shooter.OnFrame = func() {
		for shot := range d.shooter.Step().Shots() {
			d.onScreen = append(d.onScreen, shot)
		}
		seen, ok := d.shooter.sees(d.target)
		frames++
		d.shooter.keys = stride{Fire: d.firing && ok && frames%4 == 0, AimX: seen.X, AimY: seen.Y + d.aim, AimZ: d.height}
	}
	d.run(2 * time.Second)
}

// volley fires for a while, and waits until the server has judged it all.
func (d *duel) volley(duration time.Duration, meanwhile ...func()) {
	d.onScreen, d.shots, d.firing = nil, nil, true
	d.run(duration)
	for _, do := range meanwhile {
		do()
		d.run(duration)
	}
	d.firing = false
	d.run(2 * time.Second)
	require.NotEmpty(d.t, d.shots)
}

func hits(shots []game.Shot) (n int) {
	for _, shot := range shots {
		if shot.Target != 0 {
			n++
		}
	}
	return n
}

func TestRewindScoresEachShotExactlyAsItWentOnScreen(t *testing.T) {
	for _, spec := range []string{"clean", "far", "rtt=500ms", "wifi", "awful"} {
		t.Run(spec, func(t *testing.T) {
			d := newDuel(t, server.Config{}, spec)
			// The body is 40 cm wide, so these graze it by nothing and miss it by 1 cm.
			d.aim = 20
			d.volley(2*time.Second, func() { d.aim = 21 })
			assert.Equal(t, d.onScreen, d.shots)
			assert.Greater(t, hits(d.shots), 10)
			assert.Greater(t, len(d.shots)-hits(d.shots), 10)
		})
	}
}

func TestEachShotIsJudgedOnItsOwnViewWhenDelayChangesOrInputsComeInABurst(t *testing.T) {
	d := newDuel(t, server.Config{}, "far")
	d.aim = 20
	d.volley(400*time.Millisecond,
		func() { d.shooter.SetOptions(client.Options{InterpDelay: 300 * time.Millisecond}) },
		func() { d.shooter.SetOptions(client.Options{NoInterpolation: true}) },
		func() { d.shooter.SetOptions(client.Options{}) },
		func() { d.shooter.Link.SetProfile(link(t, blackout)) },
		func() { d.shooter.Link.SetProfile(link(t, "far")) })
	assert.Equal(t, d.onScreen, d.shots)
	assert.Positive(t, d.shooter.Stats().Extrapolated)
}

func TestRewindFollowsEachEntitysOwnSamplesUnderAShortBudget(t *testing.T) {
	d := newDuel(t, server.Config{MaxBandwidth: 50_000}, "far")
	for range 200 {
		d.errands = append(d.errands, func(_ *game.Step, w *yard) { w.Crates.Add(game.Nobody, crate{}) })
	}
	d.always = func(s *game.Step, w *yard) {
		for id := range w.Crates.All() {
			w.Crates.Edit(id).Value = uint32(s.Rand(1 << 20))
		}
	}
	d.aim = 20
	d.volley(4 * time.Second)
	assert.Equal(t, d.onScreen, d.shots)
	stats := d.shooter.Stats()
	assert.Greater(t, stats.Extrapolated, stats.Draws/10, "the target was often left out")
}

func TestWithoutRewindADistantShooterMisses(t *testing.T) {
	d := newDuel(t, server.Config{HitMode: server.HitNone}, "far")
	d.volley(3 * time.Second)
	assert.Equal(t, len(d.onScreen), hits(d.onScreen))
	assert.Less(t, hits(d.shots), len(d.shots)/4)
}

func TestViewsPastTheRewindLimitAreJudgedAtTheLimit(t *testing.T) {
	d := newDuel(t, server.Config{RewindLimit: 200 * time.Millisecond}, "rtt=400ms")
	d.volley(3 * time.Second)
	assert.Less(t, hits(d.shots), len(d.shots)/4)
	assert.Positive(t, d.Server.Stats().LateViews)
	assert.Zero(t, d.Server.Stats().Violations)
}

func TestHeadAndBodyDifferAndCoverStopsAShot(t *testing.T) {
	for _, mode := range []server.HitMode{server.HitRewind, server.HitClaim} {
		d := newDuel(t, server.Config{HitMode: mode}, "far")
		for height, part := range map[int32]uint8{100: body, 170: head} {
			d.height = height
			d.volley(time.Second)
			assert.Equal(t, len(d.shots), hits(d.shots))
			assert.Equal(t, part, d.shots[0].Part)
		}
		d.wall = 1000
		d.volley(time.Second)
		assert.Zero(t, hits(d.shots))
		assert.Zero(t, d.Server.Stats().Violations)
	}
}

func TestFavourCoverSparesATargetWhoHasSinceReachedIt(t *testing.T) {
	for _, favour := range []bool{false, true} {
		d := newDuel(t, server.Config{FavourCover: favour}, "rtt=400ms")
		d.wall = 2500
		d.volley(100*time.Millisecond, func() { d.place(d.target, 3000, 0) })
		require.Equal(t, len(d.onScreen), hits(d.onScreen), "the shooter never saw them go")
		assert.Equal(t, favour, hits(d.shots) == 0)
	}
}

func TestActSeesOthersAsThePlayerDrewThem(t *testing.T) {
	var agreed, stale int
	sc := newScene(t, server.Config{}, func(_ *scene, g *game.Game[yard, stride]) {
		g.Act = func(s *game.Step, w *yard, p game.Player, in stride) {
			for id, seen := range w.Walkers.Seen(s) {
				now, _ := w.Walkers.Get(id)
				switch {
				case w.Walkers.Owner(id) == p:
					assert.Equal(t, now, seen)
				case in.AimZ == 1:
					assert.Equal(t, in.AimY, seen.Y)
					if agreed++; now.Y != seen.Y {
						stale++
					}
				}
			}
		}
	})
	actor, runner := sc.join("far"), sc.join("clean")
	runner.keys.DY = 1
	actor.OnFrame = func() {
		seen, _ := actor.sees(runner)
		actor.keys = stride{AimY: seen.Y, AimZ: 1}
	}
	sc.run(2 * time.Second)
	assert.Greater(t, agreed, 100)
	assert.Greater(t, stale, 100)
}
