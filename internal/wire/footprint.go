package wire

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/schema"
)

// Footprint notes the layouts that the next snapshot is likely to use. Its samples it fetches for itself.
func (m *Mirror) Footprint(set *prefetch.Set) {
	next := m.Header.Tick + 1
	prefetch.Slice(set, m.layouts.entry(next))
	prefetch.Slice(set, m.layouts.entry(next-schema.Tick(m.Header.BaseAge)))
}

// SteadyFootprint notes the memory that any snapshot touches, the entities aside.
func (m *Mirror) SteadyFootprint(set *prefetch.Set) {
	prefetch.Value(set, m)
	prefetch.Slice(set, m.Tables)
	for i := range m.Tables {
		if t := &m.Tables[i]; len(t.Touched) > 0 {
			prefetch.Slice(set, t.Touched)
			prefetch.Room(set, t.byHandle, min(len(t.byHandle), 128))
		}
	}
}

// Prefetch asks for the two samples around a tick.
func (e *Entity) Prefetch(t schema.Tick) {
	at := e.offset(max(e.Search(t), 0))
	prefetch.Now(e.ring[at:min(at+2*int(e.stride), len(e.ring))])
}

// FindFootprint notes what finding an entity touches.
func (t *Table) FindFootprint(set *prefetch.Set, id schema.ID) {
	t.byID.KeyFootprint(set, uint32(id))
	if i := t.byID.Get(uint32(id)); i >= 0 {
		prefetch.Value(set, &t.Entities[i])
		prefetch.Value(set, t.Entities[i])
	}
}
