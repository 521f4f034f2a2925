//go:build !js

package replay_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/replay"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// Tag is a tiny game that uses all that a recording must carry: shots, a rewound table, teams, commands, events,
// secret random numbers, and rows that come and go within a tick. The kept samples are of it, so its rules must stay.
type (
	tagWorld struct {
		Runners game.Table[runner] `net:"perplayer=1,near=1500,allies"`
		Sparks  game.Table[spark]  `net:"cap=8"`
		Tags    game.Events[tagged]
		Hints   game.Events[hint] `net:"owner"`
	}
	runner struct {
		X      int32 `net:"min=0,max=4000,lerp,rate=VX"`
		Y      int32 `net:"min=0,max=4000,lerp"`
		VX     int32 `net:"min=-900,max=900"`
		Score  uint8 `net:"team"`
		Shots  uint8 `net:"owner"`
		Glance int32 `net:"server"`
		Motto  game.Text32
	}
	spark    struct{ Life int8 }
	tagged   struct{ By, Whom game.Player }
	hint     struct{ Luck uint8 }
	motto    struct{ Text game.Text32 }
	tagInput struct {
		DX   int8 `net:"min=-1,max=1"`
		Fire bool `net:"edge"`
	}
)

func (r runner) HitBoxes(boxes []game.HitBox) []game.HitBox {
	return append(boxes, game.HitBox{Box: fixed.Box{Min: fixed.Vec{X: r.X - 50, Y: r.Y - 20}, Max: fixed.Vec{X: r.X + 50, Y: r.Y + 20, Z: 100}}})
}

const tickRate = 20

var tag = game.Game[tagWorld, tagInput]{
	Name: "tag", Version: "1", TickRate: tickRate, UnitsPerMetre: 100,
	Params: []game.Param{{Name: "speed", Default: 600, Max: 900}},
	Level:  func(s *game.Step) any { return s.Rand(1000) },
	Start:  func(s *game.Step, w *tagWorld) { w.Sparks.Add(game.Nobody, spark{Life: int8(1 + s.Rand(100))}) },
	Join: func(s *game.Step, w *tagWorld, p game.Player) {
		w.Runners.Add(p, runner{X: 2000, Y: 700 * int32(p), Motto: game.NewText32(s.Name(p))})
		s.SetTeam(p, int(p)%2+1)
	},
	Move: func(s *game.Step, w *tagWorld, p game.Player, in tagInput) {
		r := w.Runners.Edit(w.Runners.Of(p))
		if r == nil {
			return
		}
		r.VX = int32(in.DX) * int32(s.Param("speed"))
		if r.X = min(max(r.X+s.PerTick(r.VX), 1700), 2300); in.Fire {
			r.Shots++
			s.Fire(fixed.Ray{From: fixed.Vec{X: r.X, Y: r.Y, Z: 50}, To: fixed.Vec{X: r.X, Y: r.Y + 1000, Z: 50}}, 0)
		}
	},
	Hit: func(_ *game.Step, w *tagWorld, shot game.Shot) {
		if shot.Target != 0 {
			w.Runners.Edit(w.Runners.Of(shot.Shooter)).Score++
			w.Tags.Emit(shot.Shooter, tagged{By: shot.Shooter, Whom: w.Runners.Owner(shot.Target)})
		}
	},
	Act: func(s *game.Step, w *tagWorld, p game.Player, in tagInput) {
		if !in.Fire {
			return
		}
		for _, seen := range w.Runners.Seen(s) {
			w.Runners.Edit(w.Runners.Of(p)).Glance += seen.X + int32(s.Team(p))
		}
	},
	Update: func(s *game.Step, w *tagWorld) {
		if s.Rand(4) == 0 {
			w.Sparks.Add(game.Nobody, spark{Life: int8(s.Rand(3) * 10)})
		}
		for id, spark := range w.Sparks.All() {
			if w.Sparks.Edit(id).Life--; spark.Life <= 0 {
				w.Sparks.Remove(id)
			}
		}
		if s.Tick()%25 == 0 {
			w.Hints.Emit(1, hint{Luck: uint8(s.Rand(256))})
			s.SetTeam(2, 1+s.Rand(3))
		}
	},
	Commands: []game.Command[tagWorld]{game.On(func(_ *game.Step, w *tagWorld, p game.Player, m motto) {
		w.Runners.Edit(w.Runners.Of(p)).Motto = m.Text
	})},
	Bot: func() func(*game.Step, *tagWorld, game.Player) tagInput {
		var in tagInput
		return func(s *game.Step, _ *tagWorld, _ game.Player) tagInput {
			if in.Fire = s.Rand(6) == 0; s.Rand(5) == 0 {
				in.DX = int8(s.Rand(3) - 1)
			}
			if s.Rand(100) == 0 {
				s.Send(motto{game.NewText32(fmt.Sprint("motto ", s.Rand(100)))})
			}
			return in
		}
	},
}

// after returns the game with something added to the end of each tick.
func after(extra func(*game.Step, *tagWorld)) game.Game[tagWorld, tagInput] {
	changed := tag
	changed.Update = func(s *game.Step, w *tagWorld) {
		tag.Update(s, w)
		extra(s, w)
	}
	return changed
}

var (
	virtual = replay.Options{Wait: true, Logger: slog.New(slog.DiscardHandler)}
	roughly = netsim.Profile{RTT: 150 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 5 * netsim.Percent}
)

// A scene is a recorded match of three bots, of which the first records too.
type scene struct {
	*sim.Match
	t        testing.TB
	bots     []*sim.Player
	states   []string // by tick, as the server had them
	hashes   []uint64
	recorder *replay.ServerRecorder
	witness  *replay.ClientRecorder
	also     server.Recorder

	server, client bytes.Buffer
}

func newScene(t testing.TB, rules game.Rules, link netsim.Profile, config server.Config) *scene {
	s := &scene{t: t, also: config.Recorder}
	s.recorder, s.witness = replay.NewServerRecorder(&s.server, virtual), replay.NewClientRecorder(&s.client, virtual)
	t.Cleanup(s.end)
	config.MaxPlayers, config.Recorder = 4, s
	var err error
	s.Match, err = sim.NewMatch(rules, config)
	require.NoError(t, err)
	s.join(link, client.Config{Recorder: s.witness})
	for s.bots[0].Player() == game.Nobody {
		s.run(50 * time.Millisecond)
	}
	s.join(link, client.Config{})
	s.join(link, client.Config{})
	return s
}

func (s *scene) join(link netsim.Profile, config client.Config) *sim.Player {
	config.Bot, config.BotSeed, config.Name = true, uint64(len(s.bots)), fmt.Sprint("bot ", len(s.bots)+1)
	bot, err := s.Join(link, config)
	require.NoError(s.t, err)
	s.bots = append(s.bots, bot)
	return bot
}

func (s *scene) Record(m *engine.Match) {
	if s.recorder.Record(m); s.also != nil {
		s.also.Record(m)
	}
	if m.Panic == nil {
		s.states, s.hashes = append(s.states, describe(m.World.Value.(*tagWorld))), append(s.hashes, m.Hash())
	}
}

func (s *scene) run(d time.Duration) { require.NoError(s.t, s.Run(d)) }

func (s *scene) end() {
	require.NoError(s.t, s.recorder.Close())
	require.NoError(s.t, s.witness.Close())
}

// describe gives a typed world's rows as text.
func describe(w *tagWorld) string {
	var lines []string
	for id, r := range w.Runners.All() {
		lines = append(lines, fmt.Sprint(id, w.Runners.Owner(id), r))
	}
	for id, spark := range w.Sparks.All() {
		lines = append(lines, fmt.Sprint(id, spark))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// longScene is 30 s on a rough link, in which the third bot leaves and a fourth joins. Many tests read it.
var longScene struct {
	sync.Once
	*scene
}

func long(t testing.TB) *scene {
	longScene.Do(func() {
		s := newScene(t, tag, roughly, server.Config{Seed: 7})
		s.run(11 * time.Second)
		s.bots[2].Close()
		s.run(2 * time.Second)
		s.join(roughly, client.Config{})
		s.run(17 * time.Second)
		s.end()
		longScene.scene = s
	})
	require.NotNil(t, longScene.scene)
	return longScene.scene
}

func open(t testing.TB, file []byte) *replay.Recording {
	t.Helper()
	r, err := replay.NewRecording(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	return r
}

func play(t testing.TB, file []byte, rules game.Rules) *replay.Playback {
	t.Helper()
	p, err := open(t, file).Play(replay.PlayOptions{Rules: rules})
	require.NoError(t, err)
	return p
}

func verify(t testing.TB, r *replay.Recording, rules game.Rules) *replay.Verification {
	t.Helper()
	v, err := r.Verify(t.Context(), rules, replay.VerifyOptions{})
	require.NoError(t, err)
	return v
}

func state(p *replay.Playback) string { return describe(p.World().(*tagWorld)) }

func at(tick int) time.Duration { return time.Duration(tick) * time.Second / tickRate }
