package feed

import (
	"slices"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/grid"
	"github.com/tickwire/tickwire/internal/schema"
)

// follow tells the feeds that it may concern about a slot that has changed.
func (h *Hub) follow(s *source, slot int) {
	e, id := &s.known[slot], s.ID(slot)
	if e.id != id && e.id != 0 {
		gone := *e
		e.id = 0
		h.tell(s, slot, gone.owner, func(f *Feed) { f.tables[s.index].setRule(f, gone.id, false, 0) })
		if s.anchors != nil {
			s.anchors.Remove(slot)
		}
	}
	if id == 0 {
		return
	}
	if e.id == id && h.serial-e.changed > 1 {
		h.stir(s, slot)
	}
	e.changed = h.serial

	reconsider := func(f *Feed) { h.reconsider(f, s, slot) }
	if e.id == 0 {
		e.id, e.owner = id, s.Owner(slot)
		if s.anchors != nil {
			s.anchors.Put(slot, engine.Ground(&s.Scope, s.Lanes(slot)))
		}
		h.tell(s, slot, e.owner, reconsider)
		return
	}
	if before := e.owner; before != s.Owner(slot) {
		e.owner = s.Owner(slot)
		h.tellOwners(before, reconsider)
		h.tellOwners(e.owner, reconsider)
	}
	if s.anchors == nil {
		return
	}
	from, _ := s.anchors.At(slot)
	if to := engine.Ground(&s.Scope, s.Lanes(slot)); !from.Within(to, s.slack) {
		s.anchors.Put(slot, to)
		for _, p := range h.crossers(s.eyes, s, from, to) {
			h.reconsider(h.feeds[p], s, slot)
		}
	}
}

// stir notes who may have an entity that has stopped resting. It does not touch their feeds, which are far in memory.
func (h *Hub) stir(s *source, slot int) {
	e, bit := &s.known[slot], uint32(1)<<s.index
	s.woken = append(s.woken, e.id)
	// Past a point, searching for each is more work than letting every feed look.
	if s.anchors == nil && s.Audience == schema.All || 16*len(s.woken) > len(h.feeds) || h.match.Setup.Rules.Interest != nil {
		h.stirredAll |= bit
		return
	}
	if s.anchors != nil {
		at, _ := s.anchors.At(slot)
		h.found = s.eyes.Near(h.found[:0], at, s.leave)
		for _, p := range h.found {
			h.stirred[p] |= bit
		}
	}
	h.tellOwners(e.owner, func(f *Feed) { h.stirred[f.player] |= bit })
}

// tell calls do for every feed that has the slot's entity by rule, or could; for some, more than once.
func (h *Hub) tell(s *source, slot int, owner engine.Player, do func(*Feed)) {
	switch {
	case s.anchors != nil:
		at, _ := s.anchors.At(slot)
		h.found = s.eyes.Near(h.found[:0], at, s.leave)
		for _, p := range h.found {
			do(h.feeds[p])
		}
	case s.Audience == schema.All:
		for _, f := range h.feeds {
			if f != nil {
				do(f)
			}
		}
		return
	}
	h.tellOwners(owner, do)
}

// tellOwners calls do for a player's feed and for those of their team.
func (h *Hub) tellOwners(owner engine.Player, do func(*Feed)) {
	if int(owner) >= len(h.feeds) {
		return
	}
	if team := h.match.Seats[owner].Team; team != 0 {
		for _, mate := range h.teams[team] {
			if f := h.feeds[mate]; f != nil {
				do(f)
			}
		}
	} else if f := h.feeds[owner]; f != nil {
		do(f)
	}
}

// crossers returns the items of g that an anchor's move may have brought into range or taken out of it.
// All the others are left alone, which is what keeps interest cheap.
func (h *Hub) crossers(g *grid.Grid, s *source, from, to grid.Point) []int32 {
	if step := from.Reach(to) + 2; step < s.enter { // no less than the length of the move
		h.found = g.Ring(h.found[:0], to, s.enter-step, s.leave+step)
	} else {
		h.found = g.Near(g.Near(h.found[:0], from, s.leave), to, s.enter)
	}
	h.found = slices.DeleteFunc(h.found, func(item int32) bool {
		at, _ := g.At(int(item))
		entered := at.Within(to, s.enter) && !at.Within(from, s.enter)
		left := !at.Within(to, s.leave) && at.Within(from, s.leave)
		return !entered && !left
	})
	return h.found
}

// reconsider works out whether the table's tags give the slot's entity to the feed.
func (h *Hub) reconsider(f *Feed, s *source, slot int) {
	e := &s.known[slot]
	if e.id == 0 {
		return
	}
	t, access := &f.tables[s.index], h.match.Access(f.player, e.owner)
	wanted := access >= s.Audience
	if wanted && s.anchors != nil && access != schema.Owner && (access != schema.Team || !s.Allies) {
		reach := s.enter
		if g := t.find(e.id); g != nil && g.flags&byRule != 0 {
			reach = s.leave
		}
		at, _ := s.anchors.At(slot)
		eye, hasEye := s.eyes.At(int(f.player))
		wanted = hasEye && at.Within(eye, reach)
	}
	t.setRule(f, e.id, wanted, s.sections(access))
}

// sections returns the narrowest of a table's sections that is worth naming to a viewer with this access.
func (s *source) sections(access schema.Audience) schema.Audience {
	if access == schema.Team && !s.hasTeamFields {
		return schema.All
	}
	return access
}

// followEye moves each of a player's anchors from which what they watch has drifted.
func (h *Hub) followEye(p int) {
	t, place := h.eye(engine.Player(p))
	if place < 0 {
		return // the view stays where it was
	}
	to := engine.Ground(&t.Scope, t.Lanes(place))
	if h.listeners != nil {
		if from, had := h.listeners.At(p); !had || !from.Within(to, h.listenerSlack) {
			h.listeners.Put(p, to)
		}
	}
	for i := range h.sources {
		s := &h.sources[i]
		if s.eyes == nil {
			continue
		}
		switch from, had := s.eyes.At(p); {
		case !had:
			h.found = s.anchors.Near(h.found[:0], to, s.enter)
		case !from.Within(to, s.slack):
			h.crossers(s.anchors, s, from, to)
		default:
			continue
		}
		s.eyes.Put(p, to)
		for _, slot := range h.found {
			h.reconsider(h.feeds[p], s, int(slot))
		}
	}
}

// eye returns the row from which a player sees the world. The place is -1 if there is none.
func (h *Hub) eye(p engine.Player) (*engine.Table, int) {
	w := h.match.World
	if t, place := w.Find(h.match.Seats[p].Watch); place >= 0 && len(t.Pos) > 0 {
		return t, place
	}
	for _, t := range w.Tables {
		if len(t.Pos) > 0 {
			if place := t.FirstOwned(p); place >= 0 {
				return t, place
			}
		}
	}
	return nil, -1
}

// regroup rebuilds the lists of team mates if need be, and returns the feeds whose team has changed in any way.
func (h *Hub) regroup() (regrouped []*Feed) {
	if !h.rosterMoved && !h.match.TeamsChanged {
		return nil
	}
	h.rosterMoved = false
	before := h.teams
	h.teams = make(map[int][]engine.Player, len(before))
	for p := range h.match.Seats {
		if team := h.match.Seats[p].Team; team != 0 {
			h.teams[team] = append(h.teams[team], engine.Player(p))
		}
	}
	for _, f := range h.feeds {
		if f == nil {
			continue
		}
		team := h.match.Seats[f.player].Team
		if team != f.team || !f.greeted || !slices.Equal(before[team], h.teams[team]) {
			regrouped = append(regrouped, f)
		}
		f.team, f.greeted = team, true
	}
	return regrouped
}

// reconsiderTeam goes over all that a feed is sent, or could be, because of whose it is.
func (h *Hub) reconsiderTeam(f *Feed) {
	for i := range h.sources {
		s := &h.sources[i]
		owned := func(mate engine.Player) {
			for slot := s.FirstOwned(mate); slot >= 0; slot = s.NextOwned(slot) {
				h.reconsider(f, s, slot)
			}
		}
		owned(f.player)
		if s.Audience != schema.Team && !s.Allies && !s.hasTeamFields {
			continue
		}
		t := &f.tables[i]
		for handle := range t.ghosts {
			switch g := &t.ghosts[handle]; {
			case g.state != live && g.state != withheld:
			case s.known[g.id.Slot()].id != g.id:
				t.setRule(f, g.id, false, 0) // it went with a team mate, when the two were no longer listed together
			default:
				h.reconsider(f, s, g.id.Slot())
			}
		}
		for _, mate := range h.teams[f.team] {
			owned(mate)
		}
	}
}

// applyInterest runs the game's Interest hook for a feed, and undoes what it asked for last time.
func (h *Hub) applyInterest(f *Feed) {
	h.sighted = f
	h.match.Interest(f.player, &h.sight)
	stale := len(f.overridden)
	for _, id := range f.overridden {
		if g := f.tables[h.byTable[id.Table()].index].find(id); g != nil {
			g.flags &^= shown | hidden
		}
	}
	for _, id := range h.sight.Show {
		h.override(f, id, shown)
	}
	for _, id := range h.sight.Hide {
		h.override(f, id, hidden)
	}
	for _, id := range f.overridden {
		f.tables[h.byTable[id.Table()].index].update(f, id)
	}
	f.overridden = slices.Delete(f.overridden, 0, stale)
}

func (h *Hub) override(f *Feed, id schema.ID, how flags) {
	table, place := h.match.World.Find(id)
	if place < 0 || table.Audience == schema.Server {
		return
	}
	s, access := h.byTable[table.Index], h.match.Access(f.player, table.Owner(place))
	t := &f.tables[s.index]
	g := t.find(id)
	switch {
	case how == hidden && (g == nil || access == schema.Owner), how == shown && access < s.Audience:
		return
	case g == nil:
		if g = t.add(id); g == nil {
			return
		}
	}
	g.flags |= how
	t.setAccess(f, g, s.sections(access))
	f.overridden = append(f.overridden, id)
}

// inSight appends what the feed whose Interest is running has by rule.
func (h *Hub) inSight(found []schema.ID, table int) []schema.ID {
	if s := h.byTable[table]; s != nil {
		for _, g := range h.sighted.tables[s.index].ghosts {
			if g.flags&byRule != 0 {
				found = append(found, g.id)
			}
		}
	}
	return found
}
