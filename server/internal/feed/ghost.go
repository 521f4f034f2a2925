package feed

import (
	"math/bits"

	"github.com/tickwire/tickwire/internal/intmap"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
)

// A ghost is one stay of an entity in a client's interest. Its index in its table is its handle on the wire.
type ghost struct {
	id       schema.ID
	acked    schema.Tick // with hasBaseline, the tick of the newest sample that the client has acked
	since    uint32      // an ack of an earlier snapshot is about a former use of the handle, or of its access
	born     uint32      // the first snapshot that could carry it
	sent     schema.Tick // with inFlight, when it last went
	priority uint32      // grows while it waits for room
	access   schema.Audience
	state    state
	flags    flags
}

type state uint8

const (
	unused   state = iota
	withheld       // in the interest by rule, but hidden by the game: the client is told nothing
	live
	leaving // its removal is sent until it is acked
)

type flags uint8

const (
	byRule flags = 1 << iota // the table's tags give it to the client
	shown                    // the game's Interest does
	hidden                   // the game's Interest forbids it
	hasBaseline
	inFlight // a packet that was short of room carried it, and is not known to be lost
)

// A ghostTable is a client's ghosts of one table.
type ghostTable struct {
	ghosts []ghost
	// awake has a bit for each handle that the next snapshot must look at. The others are unused, withheld, or
	// unchanged since their baseline.
	awake     []uint64
	taken     []uint64
	firstFree int        // no word of taken before this one has a free handle
	handles   intmap.Map // of the live and the withheld, by id
	departed  []departure
}

// A departure remembers a ghost that has left, for as long as a shot may be rewound to when it was in view.
type departure struct {
	id         schema.ID
	handle     int
	born, gone uint32 // the first snapshots with it and without it
}

func newGhostTable(room int, awake []uint64) ghostTable {
	t := ghostTable{
		ghosts: make([]ghost, 0, room), awake: awake, taken: make([]uint64, 0, 1),
		departed: make([]departure, 0, room),
	}
	t.handles.Reserve(room)
	return t
}

func (t *ghostTable) find(id schema.ID) *ghost {
	if handle := t.handles.Get(uint32(id)); handle >= 0 {
		return &t.ghosts[handle]
	}
	return nil
}

func (t *ghostTable) wake(handle int) { t.awake[handle/64] |= 1 << (handle % 64) }

// add makes a withheld ghost at the lowest free handle, which keeps the runs on the wire long.
// It returns nil if the client already has as many as it can.
func (t *ghostTable) add(id schema.ID) *ghost {
	for t.firstFree < len(t.taken) && t.taken[t.firstFree] == 1<<64-1 {
		t.firstFree++
	}
	if t.firstFree == len(t.taken) {
		t.taken, t.awake = append(t.taken, 0), append(t.awake, 0)
	}
	handle := t.firstFree*64 + bits.TrailingZeros64(^t.taken[t.firstFree])
	if handle >= wire.MaxHandles {
		return nil
	}
	if handle == len(t.ghosts) {
		t.ghosts = append(t.ghosts, ghost{})
	}
	t.taken[handle/64] |= 1 << (handle % 64)
	t.ghosts[handle] = ghost{id: id, state: withheld}
	t.handles.Set(uint32(id), handle)
	return &t.ghosts[handle]
}

func (t *ghostTable) free(handle int) {
	t.ghosts[handle] = ghost{}
	t.taken[handle/64] &^= 1 << (handle % 64)
	t.awake[handle/64] &^= 1 << (handle % 64)
	t.firstFree = min(t.firstFree, handle/64)
}

// setRule says whether the table's tags give the entity to the client, and with what access.
func (t *ghostTable) setRule(f *Feed, id schema.ID, wanted bool, access schema.Audience) {
	g := t.find(id)
	if g == nil && wanted {
		g = t.add(id)
	}
	if g == nil {
		return
	}
	if g.flags &^= byRule; wanted {
		g.flags |= byRule
		t.setAccess(f, g, access)
	}
	t.update(f, id)
}

// setAccess starts the ghost over if it is now sent other fields, which its baseline would lack or should not keep.
func (t *ghostTable) setAccess(f *Feed, g *ghost, access schema.Audience) {
	if g.access == access {
		return
	}
	g.access, g.since = access, f.next
	g.flags &^= hasBaseline | inFlight
	if g.state == live {
		t.wake(t.handles.Get(uint32(g.id)))
	}
}

// update brings a ghost's state in line with its flags.
func (t *ghostTable) update(f *Feed, id schema.ID) {
	handle := t.handles.Get(uint32(id))
	if handle < 0 {
		return
	}
	g := &t.ghosts[handle]
	if g.flags&(byRule|shown) != 0 && g.flags&hidden == 0 {
		if g.state == withheld {
			g.state, g.since, g.born = live, f.next, f.next
			t.wake(handle)
		}
		return
	}

	old := *g
	t.handles.Delete(uint32(id))
	if g.state == live && g.born != f.next {
		*g = ghost{id: id, state: leaving, since: f.next}
		t.wake(handle)
		t.depart(departure{id: id, handle: handle, born: old.born, gone: f.next}, f.oldest())
	} else {
		t.free(handle)
	}
	if old.flags&byRule != 0 {
		if g = t.add(id); g != nil {
			g.flags, g.access = old.flags&(byRule|shown|hidden), old.access
		}
	}
}

func (t *ghostTable) depart(d departure, oldest uint32) {
	if len(t.departed) == cap(t.departed) {
		expired := 0
		for expired < len(t.departed) && t.departed[expired].gone <= oldest {
			expired++
		}
		t.departed = append(t.departed[:0], t.departed[expired:]...)
	}
	t.departed = append(t.departed, d)
}

// wakeChanged wakes the ghosts of entities that have stopped resting, by whichever way is shorter.
func (t *ghostTable) wakeChanged(s *source) {
	// A look-up by id lands anywhere in memory, so it is weighed as four ghosts in a row.
	if 4*len(s.woken) < len(t.ghosts) {
		for _, id := range s.woken {
			if handle := t.handles.Get(uint32(id)); handle >= 0 && t.ghosts[handle].state == live {
				t.wake(handle)
			}
		}
		return
	}
	prefetch.Now(t.ghosts)
	for word, taken := range t.taken {
		for asleep := taken &^ t.awake[word]; asleep != 0; asleep &= asleep - 1 {
			handle := word*64 + bits.TrailingZeros64(asleep)
			if g := &t.ghosts[handle]; g.state == live && !s.current(g) {
				t.wake(handle)
			}
		}
	}
}

// current reports whether the client has acked a live ghost's present state.
func (s *source) current(g *ghost) bool {
	return g.flags&hasBaseline != 0 && s.history.ChangedAt[g.id.Slot()].Sub(g.acked) <= 0
}
