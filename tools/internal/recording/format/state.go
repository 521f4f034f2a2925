package format

import (
	"iter"
	"slices"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
)

// A State is a match as its ticks have left it, with as much of its past as was asked for. It needs no game code,
// and takes memory only for the slots that have been used.
type State struct {
	*Header
	// Position is that of the newest tick. Since is the oldest that the state has seen.
	Position, Since int64
	Hash            uint64
	JoinsClosed     bool
	Seats           []engine.Seat // by player
	Level           *Level
	Lists           *schema.Store // has the content of those that its rows name

	sent       sent
	remainders remainders
	listFields [][]*schema.Field // by table
	tables     [][]slot
	unused     []int32    // room for slots' first versions
	data       [][][]byte // the newest server data, by record and slot
	depth      int
	budget     *Budget
}

// A slot is a ring of versions. Each is a tick, an id, whether it is free, its Until, and the lanes.
type slot struct {
	words       []int32
	head, count int32 // head is where the newest starts
}

const versionHeader = 4

func newState(h *Header, depth int64, budget *Budget) *State {
	s := &State{
		Header: h, Level: h.FirstLevel(), Seats: make([]engine.Seat, h.MaxPlayers+1), tables: make([][]slot, len(h.Schema.Tables)),
		data: make([][][]byte, len(h.ServerData)), depth: int(depth), budget: budget, Lists: schema.NewStore(h.Schema),
		remainders: newRemainders(h), sent: sent{sets: make([]sentSet, h.MaxPlayers+1)},
	}
	for i := range h.Schema.Tables {
		s.listFields = append(s.listFields, h.Schema.Tables[i].Row.Lists(schema.Server))
	}
	return s
}

// Now returns the newest tick.
func (s *State) Now() schema.Tick { return s.Tick(s.Position) }

func (s *State) stride(table int) int { return versionHeader + s.Schema.Tables[table].Row.Lanes }

func change(version []int32) engine.Change {
	if version[2] != 0 {
		return engine.Change{ID: schema.ID(version[1]), Until: schema.Tick(version[3]), Free: true}
	}
	return engine.Change{ID: schema.ID(version[1]), Until: schema.Tick(version[3]), Lanes: version[versionHeader:]}
}

// Slot returns what a slot holds now. Lanes from a State are valid until its next tick.
func (s *State) Slot(table, place int) engine.Change {
	if slots := s.tables[table]; place < len(slots) && slots[place].count > 0 {
		return change(slots[place].words[slots[place].head:][:s.stride(table)])
	}
	return engine.Change{ID: schema.MakeID(table, place, 0), Free: true}
}

// SlotAt is Slot for an earlier tick. A slot is free at a tick that is forgotten.
func (s *State) SlotAt(table, place int, tick schema.Tick) engine.Change {
	if slots := s.tables[table]; place < len(slots) {
		// Ages are compared, and not ticks, so that a row may rest for more than half their range.
		k, stride, now := &slots[place], s.stride(table), s.Now()
		age := uint32(max(now.Sub(tick), 0))
		for at, left := int(k.head), k.count; left > 0; left-- {
			if uint32(now)-uint32(k.words[at]) >= age {
				return change(k.words[at:][:stride])
			}
			at = (at - stride + len(k.words)) % len(k.words)
		}
	}
	return engine.Change{ID: schema.MakeID(table, place, 0), Free: true}
}

// At returns an entity's lanes after a tick, or nil.
func (s *State) At(id schema.ID, tick schema.Tick) []int32 {
	if table := id.Table(); table >= 0 && table < len(s.tables) {
		if c := s.SlotAt(table, id.Slot(), tick); c.ID == id {
			return c.Lanes
		}
	}
	return nil
}

// Rows yields a table's rows as they were after a tick, in order of slot.
func (s *State) Rows(table int, tick schema.Tick) iter.Seq2[schema.ID, []int32] {
	return func(yield func(schema.ID, []int32) bool) {
		for place := range s.tables[table] {
			if c := s.SlotAt(table, place, tick); !c.Free && !yield(c.ID, c.Lanes) {
				return
			}
		}
	}
}

// Places returns a slot that is past every one that the table has used.
func (s *State) Places(table int) int { return len(s.tables[table]) }

// forget empties the state, to start again from a keyframe or in a new level.
func (s *State) forget(position int64) {
	for _, slots := range s.tables {
		for i := range slots {
			slots[i].count = 0
		}
	}
	s.sent.clear()
	s.Since, s.sent.recent = position, s.sent.recent[:0]
}

func (s *State) apply(t *Tick) error {
	s.Position, s.Hash, s.JoinsClosed = t.Position, t.Hash, t.JoinsClosed
	if t.Key {
		clear(s.Seats)
	}
	if t.In != nil && !t.Crashed {
		s.Level = t.In
		for p := range s.Seats {
			s.Seats[p].Ready = false
		}
	}
	if !t.Crashed {
		for _, p := range t.Leaves {
			s.Seats[p] = engine.Seat{}
		}
	}
	for _, j := range t.Joins {
		j.Data = slices.Clone(j.Data)
		s.Seats[j.Player] = engine.Seat{Present: true, Join: j}
	}
	for _, l := range t.Links {
		if seat := &s.Seats[l.Player]; seat.Present {
			seat.Link = l.Link
		}
	}
	for _, p := range t.Readies {
		s.Seats[p].Ready = s.Seats[p].Present
	}
	for _, m := range t.Seatings {
		s.Seats[m.Player].Team, s.Seats[m.Player].Watch = m.Team, m.Watch
	}
	for i := range t.Changes {
		if !s.put(&t.Changes[i]) {
			return ErrMemory
		}
	}
	return nil
}

func (s *State) put(c *engine.Change) bool {
	table, place, now := c.ID.Table(), c.ID.Slot(), s.Now()
	if slots := &s.tables[table]; place >= len(*slots) {
		if !reserve(s.budget, slots, place+1-len(*slots)) {
			return false
		}
		*slots = (*slots)[:place+1]
	}
	k, stride := &s.tables[table][place], s.stride(table)
	if k.count == 0 || s.depth > 0 && !k.repeats(c, stride) {
		if !k.advance(s, stride) {
			return false
		}
	} else if s.depth > 0 {
		return true
	}
	v := k.words[k.head:][:stride]
	v[0], v[1], v[2], v[3] = int32(now), int32(c.ID), 0, int32(c.Until)
	if c.Free {
		v[2] = 1
	}
	copy(v[versionHeader:], c.Lanes)
	return true
}

// repeats reports whether a change leaves the slot as it is, as those of a keyframe do for a reader who has kept up.
func (k *slot) repeats(c *engine.Change, stride int) bool {
	held := change(k.words[k.head:][:stride])
	return held.ID == c.ID && held.Until == c.Until && held.Free == c.Free && slices.Equal(held.Lanes, c.Lanes)
}

// advance moves the head on to a place for a new version. The ring grows if its oldest is still needed.
func (k *slot) advance(s *State, stride int) bool {
	if k.words == nil {
		if k.words = s.firstRing(stride); k.words == nil {
			return false
		}
	}
	size := len(k.words) / stride
	oldest := int(k.head) + stride
	if int(k.count) == size && size < s.depth+2 &&
		(size < 2 || uint32(s.Now())-uint32(k.words[(oldest+stride)%len(k.words)]) <= uint32(s.depth)) {
		old := k.words
		if !regrow(s.budget, &k.words, min(4*size, s.depth+2)*stride) {
			return false
		}
		k.words = k.words[:cap(k.words)]
		copy(k.words[copy(k.words, old[oldest:]):], old[:oldest])
		oldest = len(old)
	}
	k.head = int32(oldest)
	if oldest == len(k.words) {
		k.head = 0
	}
	k.count = min(k.count+1, int32(len(k.words)/stride))
	return true
}

// firstRing returns room for one version, or nil if the budget has none. It allocates for many slots at a time,
// as a match goes on finding new ones for minutes.
func (s *State) firstRing(stride int) (words []int32) {
	const many = 4096
	if cap(s.unused) < stride {
		if s.unused = nil; !regrow(s.budget, &s.unused, max(stride, many)) {
			return nil
		}
	}
	words, s.unused = s.unused[:stride:stride], s.unused[stride:stride]
	return words
}

// Keyframe makes t a record of the whole state. It shares the state's lanes.
func (s *State) Keyframe(t *Tick) {
	*t = Tick{
		Position: s.Position, Key: true, Hash: s.Hash, JoinsClosed: s.JoinsClosed, In: s.Level,
		Intake: engine.Intake{Joins: t.Joins[:0], Links: t.Links[:0], Readies: t.Readies[:0]}, Seatings: t.Seatings[:0], Changes: t.Changes[:0],
		ServerData: s.allData(t.ServerData[:0]), Remainders: s.allRemainders(t.Remainders[:0]), Sendings: s.allSendings(t.Sendings[:0]),
	}
	for p := range s.Seats {
		if seat := &s.Seats[p]; seat.Present {
			t.Joins = append(t.Joins, seat.Join)
			t.Links = append(t.Links, engine.LinkChange{Player: world.Player(p), Link: seat.Link})
			if seat.Ready {
				t.Readies = append(t.Readies, world.Player(p))
			}
			t.Seatings = append(t.Seatings, Seating{world.Player(p), seat.Team, seat.Watch})
		}
	}
	for table, slots := range s.tables {
		for place := range slots {
			if c := s.Slot(table, place); !c.Free || c.ID.Generation() != 0 || c.Until != 0 {
				t.Changes = append(t.Changes, s.withLists(c))
			}
		}
	}
}
