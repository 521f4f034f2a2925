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
