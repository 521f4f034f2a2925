package engine

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/schema"
)

// Footprint notes a client's Step and its world, without the rows.
func (s *Step) Footprint(set *prefetch.Set) {
	prefetch.Value(set, s)
	prefetch.Value(set, s.World)
	prefetch.Slice(set, s.World.Tables)
	for _, t := range s.World.Tables {
		prefetch.Value(set, t)
	}
	prefetch.Room(set, s.World.scratch, 32)
	set.Bytes(s.input, 1)
	set.Behind(s.Public, 1)
	set.Behind(s.World.Value, 1)
}

// RowFootprint notes one of a client's rows, and the ways to it.
func (t *Table) RowFootprint(set *prefetch.Set, id schema.ID) {
	place := t.Place(id)
	if place < 0 {
		return
	}
	t.places.KeyFootprint(set, uint32(id))
	t.firstOwned.KeyFootprint(set, uint32(t.Owner(place)))
	set.Bytes(t.Struct(place), t.size)
	prefetch.Slice(set, t.Lanes(place))
	prefetch.Value(set, &t.slots[place])
	prefetch.Room(set, t.Changed, 1)
	prefetch.Room(set, t.edited, 1)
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
