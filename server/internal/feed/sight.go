package feed

import (
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
)

// applyInterest runs the game's Interest hook for a feed, and undoes what it asked for last time.
func (h *Hub) applyInterest(f *Feed) {
	h.readNotes(f)
	h.sighted = f
	h.match.Interest(f.player, &h.sight)
	stale := len(f.overridden)
	for _, id := range f.overridden {
		if t, handle := h.ghostOf(f, id); handle >= 0 {
			t.ghost(handle).flags &^= shown | hidden
		}
	}
	for _, id := range h.sight.Show {
		h.override(f, id, shown)
	}
	for _, id := range h.sight.Hide {
		h.override(f, id, hidden)
	}
	for _, id := range f.overridden {
		if t, handle := h.ghostOf(f, id); handle >= 0 {
			t.update(f, handle)
		}
	}
	f.overridden = slices.Delete(f.overridden, 0, stale)
}

// ghostOf finds an entity of a table that is sent.
func (h *Hub) ghostOf(f *Feed, id schema.ID) (_ *ghostTable, handle int) {
	t := &f.tables[h.byTable[id.Table()].index]
	return t, t.find(id)
}

func (h *Hub) override(f *Feed, id schema.ID, how flags) {
	table, place := h.match.World.Find(id)
	if place < 0 || table.Audience == schema.Server {
		return
	}
	s, access := h.byTable[table.Index], h.match.Access(f.player, table.Owner(place))
	t, handle := h.ghostOf(f, id)
	switch {
	case how == hidden && (handle < 0 || access == schema.Owner), how == shown && access < s.Audience:
		return
	case handle < 0:
		if handle = t.add(f, id); handle < 0 {
			return
		}
	}
	t.ghost(handle).flags |= how
	t.setAccess(f, handle, s.sections(access))
	f.overridden = append(f.overridden, id)
}

// inSight appends what the feed whose Interest is running has by rule.
func (h *Hub) inSight(found []schema.ID, table int) []schema.ID {
	if s := h.byTable[table]; s != nil {
		t := &h.sighted.tables[s.index]
		for handle, id := range t.all {
			if t.ghost(handle).flags&byRule != 0 {
				found = append(found, id)
			}
		}
	}
	return found
}
