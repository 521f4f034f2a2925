//go:build !js

package pairing_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/internal/recording/compare"
	"github.com/tickwire/tickwire/tools/internal/recording/pairing"
	"github.com/tickwire/tickwire/tools/internal/recording/playback"
	"github.com/tickwire/tickwire/tools/replay"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

// verdicts gives each shot's verdict, or its cause if it has one.
func verdicts(shots []pairing.Shot) (list []string) {
	for _, s := range shots {
		if s.Cause != "" {
			list = append(list, string(s.Cause))
		} else {
			list = append(list, string(s.Verdict))
		}
	}
	return list
}

func toX(x int32) func(*archer) { return func(a *archer) { a.X = x } }

// shootAfter is a scene in which an archer is changed just before a shot.
func shootAfter(p game.Player, change func(*archer)) func(*round) {
	return func(r *round) {
		r.edit(p, change)
		r.shoot()
	}
}

// shootAfterUndoing is one in which the shooter knows of a change, and not that it has been undone.
func shootAfterUndoing(p game.Player, change func(*archer)) func(*round) {
	return func(r *round) {
		r.edit(p, change)
		r.settle()
		shootAfter(p, func(a *archer) { *a = archer{X: lane, Y: a.Y} })(r)
	}
}

func shootAfterMeddling(change func(*game.Step, *gallery)) func(*round) {
	return func(r *round) {
		r.meddle(change)
		r.shoot()
	}
}

func shootAfterBalloon(from, to int32) func(*round) {
	return func(r *round) {
		var id game.ID
		r.meddle(func(_ *game.Step, w *gallery) { id, _ = w.Balloons.Add(game.Nobody, ball{X: from, Y: 1300}) })
		r.settle()
		shootAfterMeddling(func(_ *game.Step, w *gallery) { w.Balloons.Edit(id).X = to })(r)
	}
}

func shootOwnBalloon(r *round) {
	r.press(keys{Launch: true})
	r.shoot()
}

func shootBalloonNeverLaunched(r *round) {
	r.edit(1, func(a *archer) { a.Grounded = true })
	shootOwnBalloon(r)
}

func outage(r *round, d time.Duration) {
	r.shooter.Link.SetProfile(netsim.Profile{RTT: distant.RTT, Loss: 100 * netsim.Percent})
	r.shoot()
	r.run(d)
	r.shooter.Link.SetProfile(distant)
	r.settle()
}

func TestEachCauseIsFoundWhereItWasProvoked(t *testing.T) {
	addPhantom := func(_ *game.Step, w *gallery) { w.Phantoms.Add(game.Nobody, ball{X: lane, Y: 1300}) }
	short, none, claims := server.Config{RewindLimit: 2 * tick}, server.Config{HitMode: server.HitNone}, server.Config{HitMode: server.HitClaim}
	for _, c := range []struct {
		config  server.Config
		scene   func(*round)
		verdict pairing.Verdict
		cause   pairing.Cause
		why     string
	}{
		{scene: (*round).shoot, verdict: pairing.Hit, why: "It hit player 2, on the screen and on the server."},
		{scene: shootAfter(2, toX(500)), verdict: pairing.Hit, why: "It hit player 2, on the screen and on the server."},
		{config: claims, scene: (*round).shoot, verdict: pairing.Hit, why: "It hit player 2"},
		{config: none, scene: shootOwnBalloon, verdict: pairing.Hit, why: "It hit entity 1:0.0"},
		{scene: shootAfterUndoing(2, toX(lane+100)), verdict: pairing.Missed, why: "It passed 0.70 m from player 2, on the screen and on the server."},

		{server.Config{}, shootAfter(2, func(a *archer) { a.Down = true }), pairing.Uncounted, pairing.TargetDead, "the target was dead"},
		{server.Config{}, shootAfter(1, func(a *archer) { a.Down = true }), pairing.Uncounted, pairing.ShooterDead, "the shooter was dead"},
		{server.Config{}, shootAfter(1, func(a *archer) { a.Reload = 99 }), pairing.Uncounted, pairing.NotFired, "fired no such shot on that input."},
		{server.Config{}, func(r *round) { outage(r, 2*time.Second) }, pairing.Uncounted, pairing.InputDiscarded, "discarded its input"},
		{
			server.Config{}, shootAfter(1, toX(wallLane)), pairing.Uncounted, pairing.ShooterElsewhere,
			"It hit player 2 on the screen, but stopped at cover after 5.0 m on the server: the shooter stood 6.00 m from where the client had predicted.",
		},
		{server.Config{}, shootAfter(1, toX(lane+60)), pairing.Uncounted, pairing.ShooterElsewhere, "hit part 0 of player 2 on the screen, but hit part 1"},
		{short, shootAfter(1, toX(lane-200)), pairing.Uncounted, pairing.ShooterElsewhere, "stood 2.00 m"},
		{server.Config{}, shootAfter(1, func(a *archer) { a.Drift = -400 }), pairing.Uncounted, pairing.AimDiffered, "aimed it 1.94 m off"},
		{short, shootAfter(2, toX(lane+100)), pairing.Uncounted, pairing.RewindLimit, "had it judged 80 ms back"},
		{
			short, shootAfterMeddling(func(_ *game.Step, w *gallery) {
				w.Archers.Edit(w.Archers.Of(1)).X -= 40
				w.Archers.Edit(w.Archers.Of(2)).X += 200
			}), pairing.Uncounted, pairing.RewindLimit, "passed 2.10 m",
		},
		{none, shootAfter(2, toX(lane+100)), pairing.Uncounted, pairing.NotRewound, "passed 0.70 m from player 2 on the server"},
		{server.Config{FavourCover: true}, shootAfter(2, toX(2200)), pairing.Uncounted, pairing.Cover, "had reached cover"},
		{
			server.Config{}, func(r *round) {
				r.meddle(func(_ *game.Step, w *gallery) { w.Curtains.Add(game.Nobody, spot{lane, 1200}) })
				r.settle()
				r.shoot()
			}, pairing.Uncounted, pairing.Cover, "stopped at cover after 2.0 m on the server",
		},
		{server.Config{}, shootAfterBalloon(500, lane), pairing.Uncounted, pairing.Blocked, "but hit entity 1:0.0 on the server"},
		{server.Config{}, shootAfterBalloon(lane, 800), pairing.Uncounted, pairing.TargetElsewhere, "but hit player 2 on the server"},
		{server.Config{}, func(r *round) { r.meddle(addPhantom); r.settle(); r.shoot() }, pairing.Uncounted, pairing.Hidden, "had not been sent"},
		{server.Config{}, shootBalloonNeverLaunched, pairing.Uncounted, pairing.TargetElsewhere, "only just spawned"},
		{server.Config{}, shootAfterMeddling(func(s *game.Step, _ *gallery) { s.ChangeLevel(game.Level{}) }), pairing.Uncounted, pairing.LevelEnded, "level ended"},
		{server.Config{}, shootAfterMeddling(func(s *game.Step, _ *gallery) { s.Kick(1, "") }), pairing.Uncounted, pairing.PlayerLeft, "out of the match"},
		{
			server.Config{Timeout: 3 * time.Second, RejoinGrace: time.Minute}, func(r *round) { outage(r, 4*time.Second) },
			pairing.Uncounted, pairing.ConnectionLost, "connection was lost",
		},

		{server.Config{}, shootAfterUndoing(1, func(a *archer) { a.Reload = 99 }), pairing.Unseen, pairing.NotPredicted, "but was not on the screen"},
		{server.Config{}, shootAfterUndoing(1, toX(wallLane)), pairing.Unseen, pairing.ShooterElsewhere, "stood 6.00 m"},
		{server.Config{}, shootAfterUndoing(1, func(a *archer) { a.Drift = -400 }), pairing.Unseen, pairing.AimDiffered, "aimed it"},
		{short, shootAfterUndoing(2, toX(lane+100)), pairing.Unseen, pairing.RewindLimit, "passed 0.70 m from player 2 on the screen"},
		{none, shootAfterUndoing(2, toX(lane+100)), pairing.Unseen, pairing.NotRewound, "does not rewind"},
		{
			server.Config{}, func(r *round) { r.meddle(addPhantom); shootAfterUndoing(2, toX(500))(r) },
			pairing.Unseen, pairing.Hidden, "It hit entity 2:0.0 on the server",
		},
	} {
		t.Run(fmt.Sprint(c.verdict, " ", c.cause), func(t *testing.T) {
			r := start(t, c.config)
			c.scene(r)
			shots := r.pair()
			require.Len(t, shots, 1)
			s := shots[0]
			assert.Equal(t, []any{c.verdict, c.cause}, []any{s.Verdict, s.Cause}, s.Why)
			assert.Contains(t, s.Why, c.why)
			assert.Equal(t, tick, s.Screen.Time-s.Aimed)

			if c.cause == pairing.ShooterDead {
				c.cause = pairing.NotFired // only the rules know the dead
			}
			withoutRules, err := pair(t, r.client.Bytes(), r.server.Bytes(), nil)
			require.NoError(t, err)
			require.Len(t, withoutRules, 1)
			assert.Equal(t, []any{c.verdict, c.cause}, []any{withoutRules[0].Verdict, withoutRules[0].Cause})
		})
	}
}

// A client draws a shared row from the moment that it predicts it or hears of it, and until it hears that it has gone.
func TestAShotMeetsASharedRowJustWhileThatIsOnTheScreen(t *testing.T) {
	var id game.ID
	add := func(r *round) {
		r.meddle(func(_ *game.Step, w *gallery) { id, _ = w.Balloons.Add(game.Nobody, ball{X: lane, Y: 1300}) })
	}
	for name, change := range map[string]func(*round){
		"launched": func(r *round) { r.press(keys{Launch: true}) },
		"added":    add,
		"removed": func(r *round) {
			add(r)
			r.settle()
			r.meddle(func(_ *game.Step, w *gallery) { w.Balloons.Remove(id) })
		},
	} {
		for _, mode := range []server.HitMode{server.HitRewind, server.HitClaim} {
			r := start(t, server.Config{HitMode: mode})
			change(r)
			r.keys.Hold = true
			r.settle()
			r.keys.Hold = false
			shots := r.pair()
			require.Len(t, shots, 25)
			for i, s := range shots {
				assert.Equal(t, s.Screen.Target, s.Server.Target, "%s, %v, shot %d: %s", name, mode, i, s.Why)
				assert.True(t, s.Verdict == pairing.Hit || name == "removed" && s.Cause == pairing.TargetDead, "%s, %v, shot %d: %s", name, mode, i, s.Why)
			}
			if name == "launched" { // the others meddle, which no recording has
				v, err := open(t, r.server.Bytes()).Verify(t.Context(), galleryRules, replay.VerifyOptions{})
				require.NoError(t, err)
				assert.True(t, v.Verified, v.Divergence)
			}
		}
	}
}

// A client has no name for a row that Physics adds, until the server has sent it.
func TestAHitThatCannotBeClaimedIsCalledUnclaimed(t *testing.T) {
	r := newRound(t)
	r.rules.Move = func(s *game.Step, w *gallery, p game.Player, in keys) {
		if a := w.Archers.Edit(w.Archers.Of(p)); a != nil && in.Launch {
			a.Grounded = true
		}
		galleryRules.Move(s, w, p, in)
	}
	r.rules.Physics = func(_ *game.Step, w *gallery) {
		if a, _ := w.Archers.Get(w.Archers.Of(1)); a.Grounded && w.Balloons.Len() == 0 {
			w.Balloons.Add(game.Nobody, ball{X: lane, Y: 1300})
		}
	}
	r.start(server.Config{HitMode: server.HitClaim})
	shootOwnBalloon(r)
	shots := r.pair()
	require.Equal(t, []string{"unclaimed"}, verdicts(shots))
	assert.Contains(t, shots[0].Why, "goes by claims")
}

func TestAShotOnAMadeUpInputIsAHitThatThePlayerDidNotSee(t *testing.T) {
	r := start(t, server.Config{})
	r.keys.Hold = true
	r.run(5 * tick)
	r.shooter.Frozen = true
	r.run(10 * tick)
	r.keys.Hold, r.shooter.Frozen = false, false
	shots := r.pair()
	assert.Equal(t, []string{"hit", "input_made_up"}, slices.Compact(verdicts(shots))[:2])
	assert.Zero(t, shots[slices.Index(verdicts(shots), "input_made_up")].Input)
}

func TestInputsArePairedAfreshInEachLevelAndConnection(t *testing.T) {
	r := start(t, server.Config{Timeout: 3 * time.Second, RejoinGrace: time.Minute})
	r.shoot()
	r.settle()
	r.meddle(func(s *game.Step, _ *gallery) { s.ChangeLevel(game.Level{}) })
	r.run(3 * time.Second)
	shootAfter(1, toX(wallLane))(r)
	r.settle()
	r.edit(1, toX(lane))
	r.settle()
	outage(r, 4*time.Second)
	r.run(3 * time.Second)
	r.shoot()
	shots := r.pair()
	require.Equal(t, []string{"hit", "shooter_elsewhere", "connection_lost", "hit"}, verdicts(shots))
	assert.Less(t, shots[3].Input, shots[0].Input+25)

	// A clip has the fate of its own shots alone, even if it begins after the rejoin.
	for i, s := range shots {
		var clip bytes.Buffer
		require.NoError(t, open(t, r.server.Bytes()).Clip(t.Context(), &clip, replay.Span{From: s.Server.Time, To: s.Server.Time + tick}))
		inClip, err := pair(t, r.client.Bytes(), clip.Bytes(), r.rules)
		require.NoError(t, err)
		if s.Server.Fired {
			assert.Equal(t, shots[i:i+1], inClip)
		} else {
			assert.Empty(t, inClip, "it cannot tell whether the input was run before it began")
		}
	}
}

func TestAClientThatMovesIsPairedAndComparedWithEachMatch(t *testing.T) {
	var inHall []int64
	for _, seed := range []uint64{1, 2} { // the same as the hall's, and another
		r := newRound(t)
		h, err := sim.NewHost(r.rules, server.HostConfig{Config: server.Config{MaxPlayers: 2, Logger: virtual.Logger}})
		require.NoError(t, err)
		var ofYard bytes.Buffer
		hall, err := h.Host.Open(server.MatchConfig{Name: "hall", Seed: 1, Recorder: r.recordServer(&r.server)})
		require.NoError(t, err)
		yard, err := h.Host.Open(server.MatchConfig{Name: "yard", Seed: seed, Recorder: r.recordServer(&ofYard)})
		require.NoError(t, err)
		r.advance = h.Run
		r.seat(h.Join, "hall")
		moveBoth := func(from, to *server.Match) {
			require.NoError(t, h.Host.Move(from, 1, to))
			r.shoot()
			r.settle()
			require.NoError(t, h.Host.Move(from, 2, to))
			r.run(3 * time.Second)
		}
		r.shoot()
		r.settle()
		moveBoth(hall, yard)
		shootAfter(1, toX(wallLane))(r)
		r.settle()
		r.edit(1, toX(lane))
		r.settle()
		moveBoth(yard, hall)
		r.shoot()

		assert.Equal(t, []string{"hit", "player_left", "hit"}, verdicts(r.pair()), seed)
		inYard, err := pair(t, r.client.Bytes(), ofYard.Bytes(), r.rules)
		require.NoError(t, err)
		assert.Equal(t, []string{"shooter_elsewhere", "player_left"}, verdicts(inYard), seed)

		inHall = append(inHall, framesCompared(t, r.client.Bytes(), r.server.Bytes()))
		if seed != 1 { // each frame is compared with one match or the other, but for those of the join and the two moves
			all := int64(open(t, r.client.Bytes()).Info().End / tick)
			assert.InDelta(t, all-20, inHall[1]+framesCompared(t, r.client.Bytes(), ofYard.Bytes()), 20)
		}
	}
	assert.Equal(t, inHall[1], inHall[0], "a stay in another match with the same seed is left out")
}

func framesCompared(t *testing.T, ofClient, ofServer []byte) int64 {
	seen, err := open(t, ofClient).Play(replay.PlayOptions{})
	require.NoError(t, err)
	truth, err := open(t, ofServer).Play(replay.PlayOptions{})
	require.NoError(t, err)
	report, err := compare.Run(t.Context(), playback.Of(seen), playback.Of(truth), 0, time.Hour)
	require.NoError(t, err)
	return report.Frames
}

func TestRecordingsOfOtherMatchesAreNotPaired(t *testing.T) {
	one, other := start(t, server.Config{Seed: 1}), start(t, server.Config{Seed: 2})
	one.pair()
	other.pair()
	_, err := pair(t, one.client.Bytes(), other.server.Bytes(), nil)
	assert.ErrorIs(t, err, pairing.ErrOtherMatch)
}

// The simulation counts hits from the live ends, and leaves out those by or at the dead, and those that met a hidden row.
func TestTheTotalsAreThoseOfTheSimulation(t *testing.T) {
	var ofServer bytes.Buffer
	ofBots := make([]bytes.Buffer, 8)
	recorder := replay.NewServerRecorder(&ofServer, virtual)
	recorders := []io.Closer{recorder}
	link, err := netsim.Parse("rtt=120ms,jitter=20ms,loss=3%,outage=1500ms/4s")
	require.NoError(t, err)
	report, err := sim.Run(t.Context(), royale.Game, sim.Config{
		Bots: len(ofBots), Duration: 20 * time.Second, Link: link,
		Server: server.Config{Seed: 3, Params: map[string]int{"map": 64}, Recorder: recorder, Logger: virtual.Logger},
		BotRecorder: func(bot int) client.Recorder {
			r := replay.NewClientRecorder(&ofBots[bot], virtual)
			recorders = append(recorders, r)
			return r
		},
	})
	require.NoError(t, err)
	for _, r := range recorders {
		require.NoError(t, r.Close())
	}

	agreed, uncounted := 0, 0
	for i := range ofBots {
		shots, err := pair(t, ofBots[i].Bytes(), ofServer.Bytes(), royale.Game)
		require.NoError(t, err)
		for _, s := range shots {
			assert.NotEqual(t, pairing.Unknown, s.Cause, s.Why)
			if s.Verdict == pairing.Hit {
				agreed++
			} else if s.Verdict == pairing.Uncounted && !slices.Contains([]pairing.Cause{pairing.TargetDead, pairing.ShooterDead, pairing.Hidden}, s.Cause) {
				uncounted++
			}
		}
	}
	assert.Greater(t, uncounted, 5)
	assert.EqualValues(t, report.HitsSeen, agreed+uncounted)
	assert.InDelta(t, *report.HitAgreement, 100*float64(agreed)/float64(agreed+uncounted), 0.001)
}
