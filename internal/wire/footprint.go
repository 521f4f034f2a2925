package wire

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/schema"
)

// Footprint notes the entries that the snapshot after the one of this tick and base age is likely to use.
func (l *Layouts) Footprint(set *prefetch.Set, tick schema.Tick, baseAge uint32) {
	prefetch.Value(set, l)
	prefetch.Slice(set, l.entry(tick+1))
	prefetch.Slice(set, l.entry(tick+1-schema.Tick(baseAge)))
}

// Footprint notes the memory that any snapshot touches, the entities aside.
func (m *Mirror) Footprint(set *prefetch.Set) {
	prefetch.Value(set, m)
	prefetch.Slice(set, m.Tables)
	m.layouts.Footprint(set, m.Header.Tick, m.Header.BaseAge)
	for i := range m.Tables {
		if t := &m.Tables[i]; len(t.Touched) > 0 {
			prefetch.Slice(set, t.Touched)
			prefetch.Room(set, t.byHandle, min(len(t.byHandle), 128))
		}
	}
}

// Footprint notes the entity, its likely next baseline, its newest samples, and the room for the next.
func (e *Entity) Footprint(set *prefetch.Set) {
	prefetch.Value(set, e)
	from, last := e.offset(max(int(e.base), e.Len()-2)), e.offset(e.Len())+int(e.stride)
	if base := int(e.base); base < e.Len()-2 {
		prefetch.Value(set, &e.ring[e.offset(base)])
		prefetch.Slice(set, e.place(base+1))
	}
	if from >= last {
		prefetch.Slice(set, e.ring[from:])
		from = 0
	}
	prefetch.Slice(set, e.ring[from:last])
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
		t.Entities[i].Footprint(set)
	}
}
