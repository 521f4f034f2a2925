package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

// The pitch is the game of these tests: runners on a line, who throw darts and kick a ball.

const speed = 600 // cm/s: 10 cm a tick

type runner struct {
	X       int32 `net:"min=-1000000,max=1000000,lerp,rate=V"`
	Y       int8
	V       int16 `net:"min=-600,max=600"`
	Heading int16 `net:"min=0,max=359,angle"`
	Throws  uint8
	Darts   uint8 `net:"max=100,owner"`
}

type flier struct {
	X int32 `net:"min=-1000000,max=1000000,lerp,rate=V"`
	Y int8
	V int16 `net:"min=-3000,max=3000"`
}

type whoosh struct{ Throw uint8 }

type pitch struct {
	Runners  game.Table[runner] `net:"perplayer=1"`
	Darts    game.Table[flier]  `net:"extrapolate=fly"`
	Leaves   game.Table[flier]  `net:"extrapolate=stay"`
	Ball     game.Single[flier] `net:"shared"`
	Whooshes game.Events[whoosh]
}

type keys struct {
	Run         int8  `net:"min=-1,max=1"`
	Heading     int16 `net:"min=0,max=359,angle"`
	Throw, Kick bool  `net:"edge"`
}

var rules = game.Game[pitch, keys]{
	Name: "pitch", UnitsPerMetre: 100,
	Join: func(_ *game.Step, w *pitch, p game.Player) { w.Runners.Add(p, runner{Darts: 100}) },
	Move: func(s *game.Step, w *pitch, p game.Player, in keys) {
		me := w.Runners.Edit(w.Runners.Of(p))
		me.V, me.Heading = speed*int16(in.Run), in.Heading
		me.X += s.PerTick(int32(me.V))
		for id, dart := range w.Darts.Owned(p) {
			w.Darts.Edit(id).X += s.PerTick(int32(dart.V))
		}
		if in.Throw && me.Darts > 0 {
			me.Darts, me.Throws = me.Darts-1, me.Throws+1
			w.Darts.Add(p, flier{X: me.X, V: 3000})
			w.Whooshes.Emit(p, whoosh{me.Throws})
		}
		if in.Kick {
			w.Ball.Edit().V = 1200
		}
	},
	Physics: func(s *game.Step, w *pitch) { w.Ball.Edit().X += s.PerTick(int32(w.Ball.Get().V)) },
}

type scene struct {
	*sim.Match
	t       *testing.T
	errands []func(*pitch)
	always  func(*game.Step, *pitch)
}

func newScene(t *testing.T, config server.Config, change ...func(*game.Game[pitch, keys])) *scene {
	sc, g := &scene{t: t}, rules
	g.Update = func(s *game.Step, w *pitch) {
		for _, errand := range sc.errands {
			errand(w)
		}
		if sc.errands = nil; sc.always != nil {
			sc.always(s, w)
		}
	}
	for _, c := range change {
		c(&g)
	}
	var err error
	sc.Match, err = sim.NewMatch(g, config)
	require.NoError(t, err)
	return sc
}

const tick = time.Second / 60

func (sc *scene) run(d time.Duration) {
	sc.t.Helper()
	require.NoError(sc.t, sc.Run(d))
}

// edit changes a guest's runner on the server's next tick.
func (sc *scene) edit(g *guest, change func(*runner), teleport bool) {
	sc.errands = append(sc.errands, func(w *pitch) {
		id := w.Runners.Of(g.Core.Player())
		if change(w.Runners.Edit(id)); teleport {
			w.Runners.Teleport(id)
		}
	})
}

// truth returns a guest's runner as the server has it.
func (sc *scene) truth(g *guest) runner { return runnerOf(sc.Server.World().(*pitch), g) }

func (sc *scene) queued(g *guest) int {
	for p := range sc.Server.Players() {
		if p.Player == g.Core.Player() {
			return p.QueuedInputs
		}
	}
	return -1
}

func runnerOf(w *pitch, g *guest) runner {
	r, _ := w.Runners.Get(w.Runners.Of(g.Core.Player()))
	return r
}

type guest struct {
	*sim.Player
	keys keys
}

func (g *guest) world() *pitch { return g.World().(*pitch) }

// film collects what a guest draws of somebody in each frame from now on.
func (g *guest) film(subject *guest) *[]int32 {
	places := new([]int32)
	g.OnFrame = func() { *places = append(*places, runnerOf(g.world(), subject).X) }
	return places
}

// strides returns the differences between neighbours.
func strides(places []int32) (steps []int32) {
	for i := 1; i < len(places); i++ {
		steps = append(steps, places[i]-places[i-1])
	}
	return steps
}

func link(t testing.TB, spec string) netsim.Profile {
	p, err := netsim.Parse(spec)
	require.NoError(t, err)
	return p
}

const blackout = "rtt=20ms,loss=100%"

func (sc *scene) join(spec string) *guest {
	p, err := sc.Join(link(sc.t, spec), client.Config{})
	require.NoError(sc.t, err)
	g := &guest{Player: p}
	g.Input = &g.keys
	sc.run(4 * time.Second)
	require.Equal(sc.t, client.Playing, g.State())
	return g
}
