package server_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

// The yard is the game of these tests: walkers who can shoot, crates, and something for every audience.

const (
	sight = 10_000 // cm
	speed = 600    // cm/s
)

type walker struct {
	X      int32 `net:"min=-1000000,max=1000000,lerp,rate=VX"`
	Y      int32 `net:"min=-1000000,max=1000000,lerp,rate=VY"`
	VX, VY int16 `net:"min=-600,max=600"`
	Steps  int32 `net:"min=0,max=1000000,owner"`
	Plan   uint8 `net:"team"`
	Secret uint8 `net:"server"`
}

const (
	body = iota
	head
)

func (w *walker) HitBoxes(boxes []game.HitBox) []game.HitBox {
	box := func(half, low, high int32) fixed.Box {
		return fixed.Box{Min: fixed.Vec{X: w.X - half, Y: w.Y - half, Z: low}, Max: fixed.Vec{X: w.X + half, Y: w.Y + half, Z: high}}
	}
	return append(boxes, game.HitBox{Box: box(20, 0, 149), Part: body}, game.HitBox{Box: box(10, 150, 180), Part: head})
}

type crate struct {
	X, Y  int32 `net:"min=-1000000,max=1000000"`
	Value uint32
}

type note struct{ Value uint16 }

type bang struct {
	X, Y   int32 `net:"min=-1000000,max=1000000"`
	Serial uint32
}

type yard struct {
	Walkers game.Table[walker] `net:"perplayer=1,near=10000,allies"`
	Crates  game.Table[crate]  `net:"cap=2000,near=10000,priority=2"`
	Signs   game.Table[note]   `net:"cap=64"`
	Letters game.Table[note]   `net:"cap=64,owner"`
	Orders  game.Table[note]   `net:"cap=64,team"`
	Ledger  game.Table[note]   `net:"cap=4,server"`

	News     game.Events[bang]
	Bangs    game.Events[bang] `net:"near=10000"`
	Whispers game.Events[bang] `net:"owner"`
	Calls    game.Events[bang] `net:"team"`
}

type stride struct {
	DX, DY     int8  `net:"min=-1,max=1"`
	Fire       bool  `net:"edge"`
	AimX, AimY int32 `net:"min=-1000000,max=1000000"`
	AimZ       int32 `net:"min=0,max=200"`
}

type (
	question struct{ N uint8 }
	answer   struct{ Twice uint16 }
	decree   struct{ N uint8 }
)

// A scene is a yard in virtual time. A test gives it things to do on the server's next tick.
type scene struct {
	*sim.Match
	t       testing.TB
	truth   *engine.Match
	errands []func(*game.Step, *yard)
	always  func(*game.Step, *yard)
	shots   []game.Shot
	// wall, if not 0, is the X of a wall that stops every shot.
	wall int32
	// onRecord, if set, is called after each step, before anything is sent.
	onRecord func()
}

func (sc *scene) rules() game.Game[yard, stride] {
	return game.Game[yard, stride]{
		Name: "yard", UnitsPerMetre: 100,
		Join: func(_ *game.Step, w *yard, p game.Player) {
			w.Walkers.Add(p, walker{Y: 500 * int32(p-1), Plan: 7, Secret: 9})
		},
		Move: func(s *game.Step, w *yard, p game.Player, in stride) {
			me := w.Walkers.Edit(w.Walkers.Of(p))
			if me == nil {
				return
			}
			me.VX, me.VY = speed*int16(in.DX), speed*int16(in.DY)
			me.X, me.Y, me.Steps = me.X+s.PerTick(int32(me.VX)), me.Y+s.PerTick(int32(me.VY)), me.Steps+1
			if in.Fire {
				s.Fire(fixed.Ray{From: fixed.Vec{X: me.X, Y: me.Y, Z: in.AimZ}, To: fixed.Vec{X: in.AimX, Y: in.AimY, Z: in.AimZ}}, 0)
			}
		},
		Cover: func(_ *game.Step, _ *yard, ray fixed.Ray) fixed.Ray {
			if sc.wall != 0 && (ray.From.X < sc.wall) != (ray.To.X < sc.wall) {
				ray.To = ray.From
			}
			return ray
		},
		Hit: func(_ *game.Step, _ *yard, shot game.Shot) { sc.shots = append(sc.shots, shot) },
		Update: func(s *game.Step, w *yard) {
			for _, errand := range sc.errands {
				errand(s, w)
			}
			if sc.errands = sc.errands[:0]; sc.always != nil {
				sc.always(s, w)
			}
		},
		Commands: []game.Command[yard]{
			game.OnRequest(func(_ *game.Step, _ *yard, _ game.Player, q question) answer { return answer{2 * uint16(q.N)} }),
			game.OnHost(func(_ *game.Step, w *yard, d decree) { w.Signs.Add(game.Nobody, note{uint16(d.N)}) }),
		},
	}
}

func newScene(t testing.TB, config server.Config, change ...func(*scene, *game.Game[yard, stride])) *scene {
	sc := &scene{t: t}
	rules := sc.rules()
	for _, c := range change {
		c(sc, &rules)
	}
	config.Recorder = sc
	var err error
	sc.Match, err = sim.NewMatch(rules, config)
	require.NoError(t, err)
	return sc
}

func (sc *scene) Record(m *engine.Match) {
	if sc.truth = m; sc.onRecord != nil {
		sc.onRecord()
	}
}

func (sc *scene) run(d time.Duration) {
	sc.t.Helper()
	require.NoError(sc.t, sc.Run(d))
}

// do runs an errand on the server's next tick.
func (sc *scene) do(errand func(*game.Step, *yard)) {
	sc.errands = append(sc.errands, errand)
	sc.run(time.Second / time.Duration(sc.Server.Config().TickRate))
}

func (sc *scene) world() *yard { return sc.Server.World().(*yard) }

// place teleports a guest's walker.
func (sc *scene) place(g *guest, x, y int32) {
	sc.do(func(_ *game.Step, w *yard) {
		id := w.Walkers.Of(g.Core.Player())
		w.Walkers.Edit(id).X, w.Walkers.Edit(id).Y = x, y
		w.Walkers.Teleport(id)
	})
}

// A guest is a client in a scene.
type guest struct {
	*sim.Player
	keys    stride
	replica *replica.Replica
	onCall  func(*replica.Call)
}

func (g *guest) Record(c *replica.Call) {
	if g.replica = c.Replica; g.onCall != nil {
		g.onCall(c)
	}
}

func (g *guest) world() *yard { return g.World().(*yard) }

// sees returns another guest's walker as this one draws it.
func (g *guest) sees(other *guest) (walker, bool) {
	w := g.world()
	return w.Walkers.Get(w.Walkers.Of(other.Core.Player()))
}

func link(t testing.TB, spec string) netsim.Profile {
	p, err := netsim.Parse(spec)
	require.NoError(t, err)
	return p
}

// invite starts a client, which connects as time passes.
func (sc *scene) invite(spec string, config client.Config) *guest {
	g := new(guest)
	config.Recorder = g
	var err error
	g.Player, err = sc.Join(link(sc.t, spec), config)
	require.NoError(sc.t, err)
	g.Input = &g.keys
	return g
}

// join starts a client and waits until it plays.
func (sc *scene) join(spec string) *guest {
	g := sc.invite(spec, client.Config{})
	for g.State() == client.Connecting {
		sc.run(50 * time.Millisecond)
	}
	require.NoError(sc.t, g.Err())
	sc.run(time.Second)
	return g
}

const blackout = "rtt=20ms,loss=100%"
