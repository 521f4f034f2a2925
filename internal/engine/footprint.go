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
	set.Add(prefetch.Of((*byte)(s.input)), prefetch.Within(s.Public, 0, 1), prefetch.Within(s.World.Value, 0, 1))
}

// StepFootprint notes what a Move touches in a client's world, the rows aside.
func (w *World) StepFootprint(set *prefetch.Set) {
	for _, t := range w.Tables {
		prefetch.Value(set, t)
	}
	prefetch.Room(set, w.scratch, 32)
}

// Footprint notes a client's table and the way to its rows, if it has few.
func (t *Table) Footprint(set *prefetch.Set) {
	prefetch.Value(set, t)
	if t.end <= 64 {
		t.places.Footprint(set)
		prefetch.Slice(set, t.slots[:t.end])
	}
}

// PrefetchRows asks for the first rows of a client's table.
func (t *Table) PrefetchRows() {
	prefetch.Now(t.lanes[:t.end*t.width])
	prefetch.Now(t.rows[:t.end*int(t.size)/8])
}

// RowFootprint notes one of a client's rows, and the ways to it.
func (t *Table) RowFootprint(set *prefetch.Set, id schema.ID) {
	place := t.Place(id)
	if place < 0 {
		return
	}
	t.places.KeyFootprint(set, uint32(id))
	t.firstOwned.KeyFootprint(set, uint32(t.Owner(place)))
	set.Add(prefetch.Over((*byte)(t.Struct(place)), t.size))
	prefetch.Slice(set, t.Lanes(place))
	prefetch.Value(set, &t.slots[place])
	prefetch.Room(set, t.Changed, 1)
	prefetch.Room(set, t.edited, 1)
}
