package royale

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

// A scene is a real server and real clients 150 ms from it, in virtual time.
type scene struct {
	*sim.Match
	t       *testing.T
	players []*sim.Player
	cue     func(*game.Step, *World) // to run in the next Update
}

// newScene puts a player at each of these offsets east of the middle, which is along a line that is clear of walls.
func newScene(t *testing.T, squad int, offsets ...int32) *scene {
	s, g := &scene{t: t}, Game
	g.Update = func(step *game.Step, w *World) {
		if s.cue != nil {
			s.cue(step, w)
			s.cue = nil
		}
		update(step, w)
	}
	var err error
	s.Match, err = sim.NewMatch(g, server.Config{Params: map[string]int{"squad": squad}})
	require.NoError(t, err)
	link, err := netsim.Parse("rtt=150ms")
	require.NoError(t, err)
	for range offsets {
		p, err := s.Join(link, client.Config{})
		require.NoError(t, err)
		s.players = append(s.players, p)
		s.run(time.Second)
	}
	s.do(func(_ *game.Step, w *World) {
		for id := range w.Fighters.All() {
			w.Fighters.Edit(id).Pos = middle.Add(fixed.Vec{X: offsets[w.Fighters.Owner(id)-1]})
			w.Fighters.Teleport(id)
		}
	})
	return s
}

func (s *scene) run(d time.Duration) { require.NoError(s.t, s.Run(d)) }

// do changes the server's world, and waits for the news to arrive.
func (s *scene) do(change func(*game.Step, *World)) {
	s.cue = change
	s.run(time.Second)
}

func screen(p *sim.Player) *World { return p.World().(*World) }

func inView(p *sim.Player) (owners []game.Player) {
	for id := range screen(p).Fighters.All() {
		owners = append(owners, screen(p).Fighters.Owner(id))
	}
	slices.Sort(owners)
	return owners
}

func drawn(viewer *sim.Player, p game.Player) Fighter {
	f, _ := screen(viewer).Fighters.Get(screen(viewer).Fighters.Of(p))
	return f
}

func TestPlayerSees250MetresAndSquadmatesAtAnyRange(t *testing.T) {
	s := newScene(t, 2, 0, 450*metre, 249*metre, -320*metre)
	viewer := s.players[0]
	assert.Equal(t, []game.Player{1, 2, 3}, inView(viewer))
	assert.NotZero(t, screen(viewer).Profiles.Of(2), "with their name")
	assert.Equal(t, []int32{fullHealth, fullHealth, 0}, []int32{drawn(viewer, 1).Health, drawn(viewer, 2).Health, drawn(viewer, 3).Health})
	assert.Equal(t, []int32{fullMana, 0}, []int32{drawn(viewer, 1).Mana, drawn(viewer, 2).Mana})
}

func TestShotsBoltsWoundsAndPickupsNeedNoCorrection(t *testing.T) {
	s := newScene(t, 1, 0, 30*metre)
	ann, bob := s.players[0], s.players[1]
	s.do(func(_ *game.Step, w *World) {
		for id := range w.Pickups.All() {
			w.Pickups.Remove(id)
		}
		w.Pickups.Add(game.Nobody, Pickup{X: middle.X + 5*metre, Y: middle.Y})
	})
	ann.Input = &Input{Forward: 1, Fire: true, Cast: true}
	s.run(50 * time.Millisecond)
	assert.Equal(t, 1, screen(ann).Bolts.Len(), "before the server has heard")
	s.run(250 * time.Millisecond)
	ann.Input = &Input{Forward: 1}
	for range 20 {
		s.run(50 * time.Millisecond)
		assert.Equal(t, 1, screen(ann).Bolts.Len(), "the server's takes the place of the predicted one")
	}
	assert.EqualValues(t, fullHealth-2*25-40, drawn(bob, 2).Health)
	assert.EqualValues(t, 2, drawn(bob, 1).Shots)
	assert.Equal(t, startAmmo-2+pickupAmmo, drawn(ann, 1).Ammo())
	assert.Zero(t, ann.Stats().Mispredicted+bob.Stats().Mispredicted)
}

func TestSpectatorIsSentWhatTheWatchedSeesAtTheFullRate(t *testing.T) {
	s := newScene(t, 1, -400*metre, 0, 10*metre)
	s.do(func(step *game.Step, w *World) {
		*w.Round.Edit() = Round{Phase: Final, Since: step.Tick(), X: middle.X, Y: middle.Y}
		w.Fighters.Edit(w.Fighters.Of(1)).Health = 1
	})
	spectator := s.players[0]
	assert.Equal(t, []game.Player{1}, inView(spectator))
	s.run(2 * time.Second)
	before := spectator.Stats().Snapshots
	s.run(time.Second)
	assert.Equal(t, []game.Player{2, 3}, inView(spectator))
	assert.EqualValues(t, 60, spectator.Stats().Snapshots-before)
}

func TestThoseNearbyHearOfALeave(t *testing.T) {
	s := newScene(t, 1, 0, 100*metre)
	var heard []Visit
	s.players[0].OnFrame = func() { heard = slices.AppendSeq(heard, screen(s.players[0]).Visits.All()) }
	s.players[1].Close()
	s.run(time.Second)
	assert.Equal(t, []Visit{{Name: game.NewText32("player 2"), Left: true}}, heard)
}
