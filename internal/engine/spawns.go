package engine

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
)

// A Spawn is a row that a player's Move added, and so that their client has predicted.
type Spawn struct {
	Player world.Player
	Input  uint32
	Birth  int
	ID     schema.ID
}

// spawns lets a client and the server name the same row, when the client predicted it. References are resolved in the
// Intake itself, so a recording has only real ids, and none of this is state that a replay needs.
type spawns struct {
	// Told lists the recent spawns whose clients may not know them by their born lanes, and must be told. It holds until the next tick.
	Told []Spawn

	young     []recentSpawn // those that may yet have to be told, oldest first
	referable []recentSpawn // those in byRef, oldest first
	shared    []recentSpawn // those in shared tables that a screen may have from its prediction alone, oldest first
	byRef     map[spawnKey]schema.ID
	named     map[schema.ID]world.Player // room for the ids that a tick names, each with the one mover who did, or 0
	inputRefs bool                       // an input can hold an id
	eventRefs uint64                     // a bit for each kind of event that can
	newestRun []inputRun                 // by player
}

type recentSpawn struct {
	Spawn
	tick  schema.Tick
	named bool // by an event or a reply that the client has not predicted
}

type spawnKey struct {
	player world.Player
	ref    schema.ID
}

func (s *Spawn) key() spawnKey {
	return spawnKey{s.Player, schema.SpawnRef(s.ID.Table(), s.Input, s.Birth)}
}

// An inputRun is an input that a client made, and the tick that it ran on.
type inputRun struct {
	number uint32
	tick   schema.Tick
}

const (
	// youngTime is longer than a client goes on predicting without a snapshot.
	youngTime = 1500 * time.Millisecond
	// referableTime is longer than a command can take to arrive, and shorter than a reference takes to repeat.
	referableTime = 15 * time.Second
)

func newSpawns(setup *world.Setup) spawns {
	described := setup.Schema
	s := spawns{
		inputRefs: described.Input.HasRefs(), young: make([]recentSpawn, 0, 2*setup.MaxPlayers), newestRun: make([]inputRun, setup.MaxPlayers+1),
	}
	s.named = map[schema.ID]world.Player{}
	refers := s.inputRefs
	for i := range described.Commands {
		refers = refers || described.Commands[i].Request.HasRefs()
	}
	for i := range described.Messages {
		refers = refers || described.Messages[i].Type.HasRefs()
	}
	if refers {
		s.byRef = map[spawnKey]schema.ID{}
	}
	for kind := range described.Events {
		if described.Events[kind].Type.HasRefs() {
			s.eventRefs |= 1 << kind
		}
	}
	return s
}

// resolve gives a player's value the server's ids. A spawn that did not happen becomes 0. So does a provisional id, which
// would name another row to any client that it was passed on to.
func (s *spawns) resolve(p world.Player, typ *schema.Type, lanes []int32) {
	if s.byRef == nil {
		return
	}
	typ.Rename(lanes, func(id schema.ID) schema.ID {
		if id.IsSpawnRef() || id.Provisional() {
			return s.byRef[spawnKey{p, id}]
		}
		return id
	})
}

// predictingTime is how long after their last input a player is taken to be predicting still.
const predictingTime = 600 * time.Millisecond

// Predicted reports whether a player's client predicts one of the tick's events, and returns the input that it goes with.
func (m *Match) Predicted(e *world.Event, p world.Player) (input uint32, _ bool) {
	if e.Mover != 0 || int(p) >= len(m.newestRun) || !e.Predictors.Has(p) {
		return e.Input, p == e.Mover && !e.MadeUp
	}
	last := m.newestRun[p]
	return last.number, last.number != 0 && m.Tick.Sub(last.tick) <= world.Ticks(predictingTime, m.Setup.TickRate)
}

// beforeMove resolves an input.
func (m *Match) beforeMove(in *Input) {
	if m.saved.redoing {
		return
	}
	if last := &m.newestRun[in.Player]; !in.MadeUp {
		if in.Number <= last.number {
			m.forgetSpawns(in.Player) // it is a new client, which counts from the start
		}
		*last = inputRun{in.Number, m.Tick}
	}
	if m.inputRefs {
		m.resolve(in.Player, &m.Setup.Schema.Input, in.Lanes)
	}
	for i := range in.Claims {
		if c := &in.Claims[i]; c.Target.IsSpawnRef() || c.Target.Provisional() {
			c.Target = m.sharedSpawn(spawnKey{in.Player, c.Target})
		}
	}
}

// sharedSpawn returns the id of a recent spawn in a shared table, or 0. Its other spawns are not a player's targets.
func (s *spawns) sharedSpawn(key spawnKey) schema.ID {
	for i := range s.shared {
		if s.shared[i].key() == key {
			return s.shared[i].ID
		}
	}
	return 0
}

// AddSpawns completes a look, for [Sights]: the shared rows that its player's earlier inputs have added were on the
// screen before any snapshot had them.
func (m *Match) AddSpawns(l *Look) {
	in, t := &m.Intake.Inputs[l.Input], m.World.Tables[l.Table]
	if !t.Shared {
		return
	}
	for _, s := range m.shared {
		predicted := s.Player == in.Player && s.ID.Table() == l.Table && (in.MadeUp || s.Input < in.Number) && s.tick.Sub(l.Told) > 0
		if predicted && t.Place(s.ID) >= 0 && l.find(s.ID) < 0 {
			l.Samples = append(l.Samples, Sample{ID: s.ID, From: s.tick, To: s.tick})
		}
	}
}

// afterMove notes the rows that an input has added.
func (m *Match) afterMove(in *Input) {
	for i, id := range m.World.Born() {
		if in.MadeUp {
			if t, place := m.World.Find(id); place >= 0 && m.Setup.OldFormat == 0 {
				t.ClearBorn(place)
			}
			continue
		}
		if m.saved.redoing {
			return // they were noted the first time
		}
		s := recentSpawn{Spawn: Spawn{in.Player, in.Number, i + 1, id}, tick: m.Tick}
		m.young = append(m.young, s)
		if m.World.Tables[id.Table()].Shared {
			m.shared = append(m.shared, s)
		}
		if m.byRef != nil {
			m.byRef[s.key()], m.referable = id, append(m.referable, s)
		}
	}
}

func (s *spawns) forgetSpawns(p world.Player) {
	s.newestRun[p] = inputRun{}
	theirs := func(r recentSpawn) bool { return r.Player == p }
	s.young, s.shared = slices.DeleteFunc(s.young, theirs), slices.DeleteFunc(s.shared, theirs)
	for i := range s.referable {
		if r := &s.referable[i]; r.Player == p {
			delete(s.byRef, r.key())
		}
	}
}

// reviewSpawns ends a tick. A client finds its spawn by the born lane, which only the row's owner is sent. So it is told of
// one that is not its own, and of one that it will hear of but may never have been sent.
func (m *Match) reviewSpawns() {
	m.Told = m.Told[:0]
	for oldest := m.Tick.Add(-world.Ticks(referableTime, m.Setup.TickRate)); len(m.referable) > 0 && m.referable[0].tick.Sub(oldest) < 0; {
		if s := &m.referable[0]; m.byRef[s.key()] == s.ID {
			delete(m.byRef, s.key())
		}
		m.referable = m.referable[1:]
	}
	m.shared = slices.DeleteFunc(m.shared, func(s recentSpawn) bool { return m.Tick.Sub(s.tick) > m.Histories[s.ID.Table()].Depth })
	if len(m.young) == 0 {
		return
	}
	m.markNamed()
	oldest, kept := m.Tick.Add(-world.Ticks(youngTime, m.Setup.TickRate)), m.young[:0]
	for _, s := range m.young {
		t, place := m.World.Find(s.ID)
		switch {
		case t.Audience == schema.Server:
		case place < 0 && s.named || place >= 0 && t.Lanes(place)[t.Row.Lanes-schema.BornLane] == 0 || place >= 0 && t.Owner(place) != s.Player:
			m.Told = append(m.Told, s.Spawn)
		case s.tick.Sub(oldest) >= 0:
			kept = append(kept, s)
		}
	}
	m.young = kept
}

// markNamed marks the young spawns that the tick's events and replies name.
func (m *Match) markNamed() {
	var mover world.Player
	mark := func(id schema.ID) schema.ID {
		if other, named := m.named[id]; named && other != mover {
			m.named[id] = 0
		} else {
			m.named[id] = mover
		}
		return id
	}
	for i := range m.Replies {
		m.Setup.Schema.Commands[m.Replies[i].Kind].Reply.Rename(m.Replies[i].Lanes, mark)
	}
	for i := range m.World.Events {
		if e := &m.World.Events[i]; m.eventRefs>>e.Kind&1 != 0 {
			mover = e.Mover
			m.Setup.Schema.Events[e.Kind].Type.Rename(e.Lanes, mark)
		}
	}
	for i := 0; len(m.named) > 0 && i < len(m.young); i++ {
		s := &m.young[i]
		if mover, named := m.named[s.ID]; named && mover != s.Player {
			s.named = true
		}
	}
	clear(m.named)
}
