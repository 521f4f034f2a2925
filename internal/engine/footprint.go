package engine

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/schema"
)

// Footprint notes a client's Step and its world, without the tables.
func (s *Step) Footprint(set *prefetch.Set) {
	prefetch.Value(set, s)
	prefetch.Value(set, s.World)
	prefetch.Slice(set, s.World.Tables)
	set.Bytes(s.input, 1)
	set.Behind(s.Public, 1)
	set.Behind(s.World.Value, 1)
}

// Footprint notes a client's table and, unless it is resting, its rows.
func (t *Table) Footprint(set *prefetch.Set, resting bool) {
	if prefetch.Value(set, t); resting {
		return
	}
	set.Bytes(t.Struct(0), uintptr(t.end)*t.size)
	prefetch.Slice(set, t.lanes[:t.end*t.width])
	prefetch.Slice(set, t.slots[:t.end])
	prefetch.Room(set, t.Changed, 1)
	prefetch.Room(set, t.edited, 1)
}

// MapFootprint notes the maps that lead to a client's rows.
func (t *Table) MapFootprint(set *prefetch.Set, id schema.ID, owner Player) {
	if id == 0 {
		t.places.Footprint(set)
		return
	}
	t.places.KeyFootprint(set, uint32(id))
	t.firstOwned.KeyFootprint(set, uint32(owner))
}

// Prefetch asks for the version that At would return, if the row has changed on every tick since.
func (h *History) Prefetch(slot int, tick schema.Tick) {
	if t := &h.trails[slot]; t.count > 0 {
		prefetch.Now(h.version(t, int32(min(max(0, h.ChangedAt[slot].Sub(tick)), int(t.count)-1))))
	}
}

// prefetchHead asks for a slot's newest version, and the room after it.
func (h *History) prefetchHead(slot int32) {
	if t := &h.trails[slot]; t.count > 0 {
		from := int(t.head) * h.stride
		prefetch.Now(t.words[from:min(from+2*h.stride, len(t.words))])
	}
}
