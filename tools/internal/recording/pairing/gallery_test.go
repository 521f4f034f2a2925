//go:build !js

package pairing_test

import (
	"bytes"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/internal/recording/pairing"
	"github.com/tickwire/tickwire/tools/internal/recording/playback"
	"github.com/tickwire/tickwire/tools/replay"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

// In the gallery, player 1 shoots north at player 2, who stands 10 m away. Both are round, and a wall stands 6 m to the east.
type (
	gallery struct {
		Archers  game.Table[archer] `net:"perplayer=1"`
		Balloons game.Table[ball]   `net:"cap=4,shared"`
		Phantoms game.Table[ball]   `net:"cap=1"` // Interest hides them
		Curtains game.Table[spot]   `net:"cap=1,server"`
	}
	archer struct {
		X, Y     int32 `net:"min=0,max=4000,lerp"`
		Drift    int32 `net:"min=-500,max=500"`
		Reload   uint8
		Down     bool
		Grounded bool // launches nothing
	}
	spot struct {
		X, Y int32 `net:"min=0,max=4000,lerp"`
	}
	ball spot
	keys struct {
		Loose, Launch bool `net:"edge"`
		Hold          bool
	}
)

const lane, wallLane = 1000, 1600

func (a archer) HitBoxes(boxes []game.HitBox) []game.HitBox {
	if a.Down {
		return boxes
	}
	return append(boxes,
		game.HitBox{Shape: fixed.Sphere(fixed.Vec{X: a.X, Y: a.Y}, 30)},
		game.HitBox{Shape: fixed.Capsule(fixed.Vec{X: a.X + 50, Y: a.Y}, fixed.Vec{X: a.X + 70, Y: a.Y}, 10), Part: 1})
}

func (b ball) HitBoxes(boxes []game.HitBox) []game.HitBox {
	return append(boxes, game.HitBox{Shape: fixed.Sphere(fixed.Vec{X: b.X, Y: b.Y}, 30)})
}

func (s spot) box() fixed.Box {
	return fixed.Box{Min: fixed.Vec{X: s.X - 300, Y: s.Y, Z: -50}, Max: fixed.Vec{X: s.X + 300, Y: s.Y + 10, Z: 50}}
}

var galleryRules = game.Game[gallery, keys]{
	Name: "gallery", TickRate: 25, UnitsPerMetre: 100, RepeatInput: true,
	Join: func(_ *game.Step, w *gallery, p game.Player) { w.Archers.Add(p, archer{X: lane, Y: 1000 * int32(p)}) },
	Move: func(s *game.Step, w *gallery, p game.Player, in keys) {
		a := w.Archers.Edit(w.Archers.Of(p))
		switch {
		case a == nil || a.Down:
		case in.Launch && !a.Grounded:
			w.Balloons.Add(game.Nobody, ball{X: a.X, Y: 1300})
		case a.Reload > 0:
			a.Reload--
		case in.Loose || in.Hold:
			s.Fire(fixed.Ray{From: fixed.Vec{X: a.X, Y: a.Y}, To: fixed.Vec{X: a.X + a.Drift, Y: a.Y + 2000}}, 0)
		}
	},
	Cover: func(_ *game.Step, w *gallery, ray fixed.Ray) fixed.Ray {
		ray, _ = ray.Cut(spot{wallLane, 1500}.box())
		for _, curtain := range w.Curtains.All() {
			ray, _ = ray.Cut(curtain.box())
		}
		return ray
	},
	Interest: func(_ *game.Step, w *gallery, _ game.Player, sight *game.Sight) {
		for id := range w.Phantoms.All() {
			sight.Hide(id)
		}
	},
}

var (
	virtual = replay.Options{Wait: true, Logger: slog.New(slog.DiscardHandler)}
	distant = netsim.Profile{RTT: 240 * time.Millisecond}
)

// A round is a recorded match in the gallery, whose shooter records too.
type round struct {
	t       *testing.T
	rules   game.Game[gallery, keys]
	advance func(time.Duration) error
	match   *sim.Match // nil on a host of many
	shooter *sim.Player
	keys    keys
	change  func(*game.Step, *gallery) // for the server to make at the end of its next tick

	server, client bytes.Buffer
	recorders      []io.Closer
}

func newRound(t *testing.T) *round {
	r := &round{t: t, rules: galleryRules}
	r.rules.Update = func(s *game.Step, w *gallery) {
		if change := r.change; change != nil {
			r.change = nil
			change(s, w)
		}
	}
	t.Cleanup(r.end)
	return r
}

func (r *round) recordServer(file *bytes.Buffer) server.Recorder {
	recorder := replay.NewServerRecorder(file, virtual)
	r.recorders = append(r.recorders, recorder)
	return recorder
}

func (r *round) seat(join func(netsim.Profile, client.Config) (*sim.Player, error), match string) {
	recorder := replay.NewClientRecorder(&r.client, virtual)
	r.recorders = append(r.recorders, recorder)
	var err error
	r.shooter, err = join(distant, client.Config{Recorder: recorder, Match: match, Timeout: 3 * time.Second})
	require.NoError(r.t, err)
	r.shooter.Input = &r.keys
	r.run(1500 * time.Millisecond)
	_, err = join(distant, client.Config{Match: match})
	require.NoError(r.t, err)
	r.run(3 * time.Second)
}

func start(t *testing.T, config server.Config) *round {
	r := newRound(t)
	r.start(config)
	return r
}

func (r *round) start(config server.Config) {
	config.MaxPlayers, config.Recorder, config.Logger = 2, r.recordServer(&r.server), virtual.Logger
	var err error
	r.match, err = sim.NewMatch(r.rules, config)
	require.NoError(r.t, err)
	r.advance = r.match.Run
	r.seat(r.match.Join, "")
}

func (r *round) run(d time.Duration) { require.NoError(r.t, r.advance(d)) }

// tick is the time of one, and so of one of the client's updates.
const tick = 40 * time.Millisecond

func (r *round) press(k keys) {
	r.keys = k
	r.run(tick)
	r.keys = keys{}
	r.run(tick)
}

func (r *round) shoot() { r.press(keys{Loose: true}) }

// meddle has the server make a change, of which the shooter will not know for a while.
func (r *round) meddle(change func(*game.Step, *gallery)) {
	r.change = change
	r.run(tick)
}

func (r *round) edit(p game.Player, change func(*archer)) {
	r.meddle(func(_ *game.Step, w *gallery) { change(w.Archers.Edit(w.Archers.Of(p))) })
}

// settle waits until the shooter knows of all changes, and the server has run all inputs so far.
func (r *round) settle() { r.run(time.Second) }

func (r *round) end() {
	for _, recorder := range r.recorders {
		require.NoError(r.t, recorder.Close())
	}
}

// pair ends the round, and pairs its shots.
func (r *round) pair() []pairing.Shot {
	r.settle()
	r.end()
	shots, err := pair(r.t, r.client.Bytes(), r.server.Bytes(), r.rules)
	require.NoError(r.t, err)
	return shots
}

func open(t *testing.T, file []byte) *replay.Recording {
	r, err := replay.NewRecording(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	return r
}

func pair(t *testing.T, ofClient, ofServer []byte, rules game.Rules) ([]pairing.Shot, error) {
	seen, err := open(t, ofClient).Play(replay.PlayOptions{Rules: rules})
	require.NoError(t, err)
	truth, err := open(t, ofServer).Play(replay.PlayOptions{Rules: rules})
	require.NoError(t, err)
	return pairing.Pair(t.Context(), playback.Of(seen), playback.Of(truth), 0, time.Hour)
}
