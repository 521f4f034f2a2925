package feed

import (
	"math/bits"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
)

// A Feed is one client's stream of snapshots.
type Feed struct {
	// An input packet touches only these, and its snapshots' entries.
	next     uint32 // the number of the next snapshot
	resolved uint32 // every snapshot up to this one is acked, or will never be
	codes    uint32 // the version that the client holds
	player   engine.Player
	sent     []snapshot // the newest, by number
	hub      *Hub

	// The ghosts learn of acks when the next snapshot is made, as they are in the cache then anyway.
	applied uint32 // the newest snapshot whose fate they know
	// ackedTick is that of the newest snapshot acked, if anyAcked.
	ackedTick schema.Tick
	anyAcked  bool
	short     bool         // the last snapshot had room for under half of what was waiting
	lacks     int          // the bits of the largest row or event that it left out for its size
	tables    []ghostTable // as Hub.sources
	// carried is a ring of the handles that the snapshots in sent had records for.
	carried    []handleWord
	carriedEnd uint32
	layouts    wire.Layouts
	events     eventQueue

	greeted    bool
	team       int
	overridden []schema.ID // what the game's Interest last showed or hid
}

// A snapshot is what the feed remembers of one that it sent.
type snapshot struct {
	tick                  schema.Tick
	complete              uint32 // a bit for each table from which nothing was left out
	carried               uint32 // where its words start in the ring
	firstEvent, nextEvent uint32
	words                 uint16
	acked                 bool
}

// A handleWord is a set of handles of one table, from 64*word on.
type handleWord struct {
	bits        uint64
	word, table uint16
}

// roomAhead is how many ghosts of a table a feed has room for from the start. More cost an allocation, once.
const roomAhead = 64

func newFeed(h *Hub, p engine.Player) *Feed {
	f := &Feed{
		hub: h, player: p, next: 1, tables: make([]ghostTable, len(h.sources)),
		sent: make([]snapshot, h.window), carried: make([]handleWord, 4*h.window), events: newEventQueue(),
		layouts: *wire.NewLayouts(h.match.Setup.Schema),
	}
	awake := make([]uint64, len(f.tables)) // side by side, since every snapshot reads them all
	for i := range f.tables {
		f.tables[i] = newGhostTable(min(2*h.sources[i].Capacity, roomAhead), awake[i:i:i+1])
	}
	return f
}

// Sent returns the number of the newest snapshot.
func (f *Feed) Sent() uint32 { return f.next - 1 }

// Lacks returns how many more bytes the next snapshot needs, if the last had a row or an event that was too large for it.
func (f *Feed) Lacks() int { return (f.lacks + 7) / 8 }

// Sends reports whether the entity is in the client's interest.
func (f *Feed) Sends(id schema.ID) bool {
	s := f.hub.byTable[id.Table()]
	if s == nil {
		return false
	}
	g := f.tables[s.index].find(id)
	return g != nil && g.state == live
}

// oldest returns the number of the oldest snapshot that the feed remembers.
func (f *Feed) oldest() uint32 { return max(f.next, uint32(len(f.sent))+1) - uint32(len(f.sent)) }

func (f *Feed) snapshot(number uint32) *snapshot { return &f.sent[number&uint32(len(f.sent)-1)] }

func (f *Feed) word(i uint32) *handleWord { return &f.carried[i&uint32(len(f.carried)-1)] }

// remember files the next snapshot, which carried these handles of each table.
func (f *Feed) remember(s snapshot, handles [][]uint64) {
	if oldest := f.oldest(); int(f.next-oldest) == len(f.sent) && f.resolved < oldest {
		f.resolved++ // its place is needed, so it counts as lost: an ack of it could no longer be understood
		f.applyAcks()
	}
	slot := f.snapshot(f.next)
	s.carried = f.carriedEnd
	*slot = s
	f.next++
	start := f.snapshot(f.oldest()).carried
	for table, words := range handles {
		for word, set := range words {
			if set == 0 {
				continue
			}
			if int(f.carriedEnd-start) == len(f.carried) {
				f.growCarried(start)
			}
			*f.word(f.carriedEnd) = handleWord{set, uint16(word), uint16(table)}
			f.carriedEnd++
			slot.words++
		}
	}
}

func (f *Feed) growCarried(start uint32) {
	larger := make([]handleWord, 2*len(f.carried))
	for i := start; i != f.carriedEnd; i++ {
		larger[i&uint32(len(larger)-1)] = *f.word(i)
	}
	f.carried = larger
}

// Ack takes the client's word on which snapshots it has committed and which codes it holds. It reports false if
// that names a snapshot that was never sent. A client that lies otherwise only spoils its own picture.
func (f *Feed) Ack(ack wire.Ack, codes uint32) bool {
	if ack.Newest >= f.next {
		return false
	}
	f.codes = max(f.codes, codes)
	// A client commits nothing older than its newest, so whatever it has passed over is lost for good.
	for f.resolved < ack.Newest {
		f.resolved++
		f.snapshot(f.resolved).acked = ack.Has(f.resolved)
	}
	return true
}

// applyAcks tells the ghosts and the events the fate of each snapshot that has been resolved.
func (f *Feed) applyAcks() {
	for f.applied < f.resolved {
		f.applied++
		f.apply(f.applied, f.snapshot(f.applied))
	}
}

func (f *Feed) apply(number uint32, s *snapshot) {
	acked := s.acked
	if acked {
		f.ackedTick, f.anyAcked = s.tick, true
	}
	f.events.resolve(s, acked)
	for i := range uint32(s.words) {
		w := f.word(s.carried + i)
		t := &f.tables[w.table]
		for set := w.bits; set != 0; set &= set - 1 {
			handle := int(w.word)*64 + bits.TrailingZeros64(set)
			switch g := &t.ghosts[handle]; {
			case number < g.since:
			case !acked:
				g.flags &^= inFlight
			case g.state == live:
				g.acked = s.tick
				g.flags |= hasBaseline
			case g.state == leaving:
				t.free(handle)
			}
		}
	}
}

// carries reports whether the snapshot had a record for the handle.
func (f *Feed) carries(s *snapshot, table, handle int) bool {
	for i := range uint32(s.words) {
		if w := f.word(s.carried + i); int(w.table) == table && int(w.word) == handle/64 {
			return w.bits>>(handle%64)&1 != 0
		}
	}
	return false
}

// Footprint notes the memory that the next input packet will touch, and that the next snapshot will.
func (f *Feed) Footprint(in, out *prefetch.Set) {
	prefetch.Value(in, &f.next)
	prefetch.Value(in, f.snapshot(f.resolved))
	prefetch.Value(in, f.snapshot(f.resolved+1))

	prefetch.Value(out, f)
	acked := f.snapshot(f.applied + 1)
	prefetch.Value(out, acked)
	prefetch.Value(out, f.word(acked.carried))
	prefetch.Value(out, f.snapshot(f.next))
	prefetch.Value(out, f.snapshot(f.next+1))
	prefetch.Value(out, f.word(f.carriedEnd+1))
	f.layouts.Footprint(out, f.hub.match.Tick, uint32(f.hub.match.Tick-f.ackedTick))
	for i := range f.tables {
		t := &f.tables[i]
		if prefetch.Value(out, &t.awake); len(t.awake) > 0 && t.awake[0] != 0 {
			prefetch.Value(out, &t.ghosts)
			prefetch.Value(out, &t.awake[0])
			prefetch.Slice(out, t.ghosts[bits.TrailingZeros64(t.awake[0]):bits.Len64(t.awake[0])])
		}
	}
}
