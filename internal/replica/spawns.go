package replica

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/internal/mirror"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
)

// A row that the prediction adds gets a provisional id, the same each time that it is predicted. Once the server's row is
// known the replica goes by that one's id, and the provisional one becomes its alias in the drawn world.
type spawns struct {
	recent []spawn // in the order in which they were first predicted
	serial int     // of the last provisional id
	// untold says that some have been confirmed since the last update. Only an update may touch the drawn world, which the
	// program reads while snapshots arrive.
	untold bool

	inputRefs bool // an input can hold an id
	input     []int32
}

type spawn struct {
	alias, real schema.ID // real is 0 until it is confirmed
	told        bool      // the drawn world has the alias
	// Move's spawn is known by its input and its birth. One of Physics has no birth, and is known by about when it happens.
	input  uint32
	birth  int
	tick   schema.Tick
	replay int // the last that predicted it
}

// unkeptSerials are for the rows that are added by no step of the player's, and never drawn.
const unkeptSerials = 1024

func (s *spawn) ref() schema.ID { return schema.SpawnRef(s.alias.Table(), s.input, s.birth) }

func (all *spawns) find(is func(*spawn) bool) *spawn {
	for i := len(all.recent) - 1; i >= 0; i-- {
		if s := &all.recent[i]; is(s) {
			return s
		}
	}
	return nil
}

// nameSpawn returns the id for a row that the running step adds, or 0 if it needs no lasting one.
func (r *Replica) nameSpawn(table int, born int32) schema.ID {
	if mover := r.Predicted.World.Mover(); mover != 0 && mover != r.Player || int32(r.predict.running-r.inputs.applied) <= 0 {
		return 0
	}
	all, now := &r.spawns, spawn{input: r.predict.running, birth: schema.BirthOf(born), tick: r.Predicted.Tick, replay: r.predict.replay}
	var same *spawn
	if now.birth != 0 {
		same = all.find(func(s *spawn) bool { return s.input == now.input && s.birth == now.birth && s.alias.Table() == table })
	} else {
		same = r.nearestUnborn(table, now.tick, now.tick, func(s *spawn) bool { return s.replay != now.replay })
	}
	if same != nil {
		now.alias = same.alias
		*same = now
		return now.alias
	}
	for now.alias == 0 || r.Drawn.World.Aliases.Real(now.alias) != 0 {
		all.serial = max((all.serial+1)%schema.ProvisionalIDs, unkeptSerials)
		now.alias = schema.ProvisionalID(table, all.serial)
	}
	all.recent = append(all.recent, now)
	return now.alias
}

// nearestUnborn returns the unconfirmed spawn with no birth that is most likely to be one which happens between two ticks, or nil.
func (r *Replica) nearestUnborn(table int, from, to schema.Tick, free func(*spawn) bool) (nearest *spawn) {
	least := r.leeway() + 1
	for i := range r.spawns.recent {
		s := &r.spawns.recent[i]
		if off := max(from.Sub(s.tick), s.tick.Sub(to), 0); s.birth == 0 && s.real == 0 && s.alias.Table() == table && off < least && free(s) {
			nearest, least = s, off
		}
	}
	return nearest
}

// confirmSpawns ties the rows of the newest snapshot to the spawns that predicted them.
func (r *Replica) confirmSpawns() {
	m, all := r.Mirror, &r.spawns
	for _, told := range m.Spawns {
		r.confirmSpawn(told.ID, all.find(func(s *spawn) bool {
			return s.input == told.Input && s.birth == told.Birth && s.alias.Table() == told.ID.Table()
		}))
	}
	if all.find(func(s *spawn) bool { return s.real == 0 }) == nil {
		return
	}
	for i, t := range r.Predicted.Tables {
		for _, e := range m.Tables[i].Touched {
			if e.First == m.Header.Tick && !e.Removed && (t.Shared || r.owns(e)) && r.aliasOf(e.ID) == e.ID {
				r.confirmSpawn(e.ID, r.spawnOf(e))
			}
		}
	}
}

// spawnOf returns the spawn that predicted a new entity, or nil.
func (r *Replica) spawnOf(e *mirror.Entity) *spawn {
	_, lanes := e.Newest()
	table, born := e.ID.Table(), lanes[len(lanes)-schema.BornLane]
	if born != 0 && r.owns(e) {
		return r.spawns.find(func(s *spawn) bool {
			return schema.Born(s.input, s.birth) == born && s.alias.Table() == table && int32(s.input-r.Mirror.Header.LastInput) <= 0
		})
	}
	t := r.Predicted.Tables[table]
	return r.nearestUnborn(table, r.predict.from.Tick.Add(1), e.First, func(s *spawn) bool {
		place := t.Place(s.alias)
		return place >= 0 && t.Owner(place) == world.Player(e.Owner)
	})
}

func (r *Replica) confirmSpawn(id schema.ID, s *spawn) {
	if s == nil || s.real != 0 {
		return
	}
	s.real, r.spawns.untold = id, true
	for i, k := range r.tables[id.Table()].tracks {
		if k.id == s.alias {
			r.tables[id.Table()].tracks[i].id = id
		}
	}
}

// tellAliases gives the drawn world those of the spawns that have been confirmed, and forgets the spawns that no input can name any more.
func (r *Replica) tellAliases() {
	all, w := &r.spawns, r.Drawn.World
	for i := 0; all.untold && i < len(all.recent); i++ {
		if s := &all.recent[i]; s.real != 0 && !s.told {
			s.told = true
			w.AddAlias(s.alias, s.real)
			w.Aliases.Sweep(func(id schema.ID) bool { return r.Mirror.Tables[id.Table()].Find(id) != nil })
		}
	}
	old := 0
	for old < len(all.recent) && int32(r.inputs.applied-all.recent[old].input) > int32(r.inputs.mostRing) {
		old++
	}
	all.recent, all.untold = slices.Delete(all.recent, 0, old), false
}

// aliasOf returns the id by which the game knows an entity.
func (r *Replica) aliasOf(id schema.ID) schema.ID {
	if r.spawns.untold {
		if s := r.spawns.find(func(s *spawn) bool { return s.real == id }); s != nil {
			return s.alias
		}
	}
	return r.Drawn.World.Aliases.Of(id)
}

// realOf returns the server's id for an entity, as far as it is known.
func (r *Replica) realOf(id schema.ID) schema.ID {
	if !id.Provisional() {
		return id
	}
	if s := r.spawns.find(func(s *spawn) bool { return s.alias == id }); s != nil {
		return cmp.Or(s.real, id)
	}
	return cmp.Or(r.Drawn.World.Aliases.Real(id), id)
}

// ForServer renames the ids in an input, a command or a message to those that the server understands.
func (r *Replica) ForServer(typ *schema.Type, lanes []int32) { typ.Rename(lanes, r.nameForServer) }

func (r *Replica) nameForServer(id schema.ID) schema.ID {
	if id = r.realOf(id); !id.Provisional() {
		return id
	}
	if s := r.spawns.find(func(s *spawn) bool { return s.alias == id }); s != nil && s.birth != 0 {
		return s.ref()
	}
	return 0
}

// forMove returns an input as the server will resolve it, valid until the next call.
func (r *Replica) forMove(lanes []int32) []int32 {
	all := &r.spawns
	if !all.inputRefs {
		return lanes
	}
	all.input = append(all.input[:0], lanes...)
	r.Setup.Schema.Input.Rename(all.input, func(id schema.ID) schema.ID {
		if !id.IsSpawnRef() {
			return id
		}
		switch s := all.find(func(s *spawn) bool { return s.ref() == id }); {
		case s != nil && s.real != 0:
			return s.real
		case s != nil && int32(s.input-r.inputs.applied) > 0:
			return s.alias
		}
		return 0
	})
	return all.input
}

// differs reports whether the server's row is not the predicted one, in a lane that Move writes. That an id in it was
// provisional is no difference.
func (r *Replica) differs(table int, predicted, actual []int32) bool {
	predicted = append(r.scratch.rows[0][:0], predicted...)
	r.Mirror.Lists.Rename(&r.Setup.Schema.Tables[table].Row, predicted, r.realOf)
	return r.tables[table].written.differ(predicted, actual)
}
