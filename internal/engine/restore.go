package engine

import (
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
)

// A Change is what one slot of a table has come to hold.
type Change struct {
	// ID names the slot. If it is Free, the generation is the one that its next row will get.
	ID    schema.ID
	Free  bool
	Lanes []int32
}

// Changes appends, in order of slot, what the newest tick did to a table. After the game's Start that is all of it.
// The lanes are the table's own.
func (m *Match) Changes(changes []Change, table int) []Change {
	t, h := m.World.Tables[table], m.Histories[table]
	h.sorted = append(append(h.sorted[:0], h.Changed...), h.fleeting...)
	slices.Sort(h.sorted)
	for _, place := range h.sorted {
		if s := &t.slots[place]; s.id != 0 {
			changes = append(changes, Change{ID: s.id, Lanes: t.Lanes(int(place))})
		} else {
			changes = append(changes, Change{ID: schema.MakeID(table, int(place), int(s.generation)), Free: true})
		}
	}
	return changes
}

// ResumeMatch returns a match with nothing in it, for Restore to fill.
func ResumeMatch(setup *Setup, settings MatchSettings) *Match { return newEmptyMatch(setup, settings) }

// Restore passes to the given tick by making changes to the tables, and not by running the rules. The caller sets the
// seats. Once a match has been restored for HistorySeconds, it steps exactly as the one that the changes came from.
func (m *Match) Restore(tick schema.Tick, changes []Change) {
	m.Tick = tick
	m.begin(&Frame{}, nil)
	for _, c := range changes {
		t, place, generation := m.World.Tables[c.ID.Table()], c.ID.Slot(), c.ID.Generation()
		if held := t.ID(place); held != 0 && (c.Free || held != c.ID) {
			t.Remove(place)
		}
		if !c.Free {
			t.Put(c.ID, c.Lanes)
			generation++
		}
		t.slots[place].generation = uint16(generation % (1 << schema.GenerationBits))
	}
	m.commit()
}

// BoxesAt appends the hit boxes that an entity had after a tick that is still in the history.
func (m *Match) BoxesAt(boxes []HitBox, id schema.ID, tick schema.Tick) []HitBox {
	t := m.World.Tables[id.Table()]
	lanes := m.Histories[t.Index].At(id, tick)
	if lanes == nil || t.rules.HitBoxes == nil {
		return boxes
	}
	return named(t.rules.HitBoxes(m.step, m.World.Unpacked(t.Index, lanes), boxes), len(boxes), id)
}

// BareSetup stands in for a game of which only the schema is known. Its worlds hold lanes alone, and it has no hooks.
func BareSetup(s *schema.Schema, settings Settings) *Setup {
	bare := func(t schema.Type) Value { return Value{reflect.TypeFor[struct{}](), &schema.Binding{Type: t}} }
	rules := &Rules{
		Name: s.Game, Version: s.Version, TickRate: settings.TickRate, UnitsPerMetre: s.UnitsPerMetre, Input: bare(s.Input),
		Bind: func(*World) any { return nil }, Wrap: func(*Step) any { return nil },
	}
	for _, t := range s.Tables {
		rules.Tables = append(rules.Tables, TableRules{Name: t.Name, Value: bare(t.Row)})
	}
	for _, e := range s.Events {
		rules.Events = append(rules.Events, EventRules{Name: e.Name, Value: bare(e.Type)})
	}
	return rules.describedSetup(s, settings)
}

// HashRow digests one row.
func HashRow(id schema.ID, lanes []int32) uint64 { return hashLanes(uint64(id), lanes) }
