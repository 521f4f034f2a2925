package feed

import (
	"math/bits"

	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
)

// MinBudget is the least room, in bytes, in which a snapshot is worth sending.
const MinBudget = 48

// A Packer writes snapshots. Each goroutine that does so needs its own.
type Packer struct {
	// Sent counts snapshots, and Short those that had to leave something out.
	Sent, Short int64

	hub  *Hub
	w    *wire.SnapshotWriter
	rows rowCache

	// For the snapshot in hand.
	feed      *Feed
	header    wire.Header
	codes     *codec.Codes
	budget    int        // in bits
	chosen    [][]uint64 // for each table, the handles to write
	complete  uint32
	nextEvent uint32

	triage triage
}

// NewPacker returns a packer for the hub's feeds. Exactly one of a hub's packers should teach its codes.
func (h *Hub) NewPacker(teaches bool) *Packer {
	p := &Packer{
		hub: h, w: wire.NewSnapshotWriter(h.match.Setup.Schema), rows: newRowCache(h, teaches),
		chosen: make([][]uint64, len(h.sources)),
	}
	p.triage.sets = make([][]uint64, len(h.sources))
	return p
}

// Snapshot returns the feed's next snapshot, of at most budget bytes, which is valid until the next call.
// With less than MinBudget it returns nil, and what has changed waits. The header need only say how the player's
// inputs stand.
func (p *Packer) Snapshot(f *Feed, header wire.Header, budget int) ([]byte, error) {
	h := p.hub
	f.applyAcks()
	for stirred := h.stirred[f.player] | h.stirredAll; stirred != 0; stirred &= stirred - 1 {
		table := bits.TrailingZeros32(stirred)
		f.tables[table].wakeChanged(&h.sources[table])
	}
	if budget < MinBudget {
		return nil, nil
	}
	p.rows.begin()
	p.feed, p.budget, p.codes = f, 8*budget, h.codesFor(f.codes)
	header.Tick, header.Number, header.Codes = h.match.Tick, f.next, p.codes.Version
	if f.anyAcked {
		header.BaseAge = uint32(header.Tick - f.ackedTick)
	}
	p.header, f.lacks = header, 0

	if f.short || !p.writeAll() {
		p.writeBest()
	}
	if q := &f.events; p.nextEvent == q.unsent && len(q.toSend()) > 0 {
		f.lacks += int(q.toSend()[0].bits)
	}
	sent := snapshot{tick: header.Tick, complete: p.complete, firstEvent: f.events.unsent, nextEvent: p.nextEvent}
	f.events.unsent = p.nextEvent // first, as remember may give up on an old snapshot and go back
	f.remember(sent, p.chosen)
	p.Sent++
	return p.w.Finish()
}

// writeAll writes everything that the client lacks, and reports whether that fitted, as it nearly always does.
func (p *Packer) writeAll() bool {
	for i := range p.chosen {
		p.chosen[i] = p.feed.tables[i].awake
	}
	p.complete = 1<<len(p.chosen) - 1
	return p.write()
}

// write starts the snapshot over with the chosen handles, and reports whether they fitted. It drops from the choice
// the ghosts that turn out to be current, which for a table's own awake set puts them to sleep.
func (p *Packer) write() bool {
	w, f := p.w, p.feed
	w.Begin(p.header, &f.layouts)
	p.nextEvent = f.events.write(w, p.header.Tick, p.budget)
	for table, words := range p.chosen {
		s, ghosts := &p.hub.sources[table], f.tables[table].ghosts
		for word, set := range words {
			for ; ; set &= set - 1 {
				if set = p.writeUsual(s, ghosts[word*64:], word*64, set); set == 0 {
					break
				}
				handle := word*64 + bits.TrailingZeros64(set)
				switch g := &ghosts[handle]; {
				case g.state == leaving:
					w.Remove(handle)
				case s.current(g):
					words[word] &^= set & -set
				default:
					p.writeRow(s, g, handle)
				}
			}
			if w.Rows.Len() > p.budget {
				return false
			}
		}
		w.EndTable(p.complete>>table&1 != 0)
	}
	return w.Len() <= p.budget
}

// writeUsual writes ghosts from a set for as long as they are the usual case: somebody else's row, against the
// snapshot's own baseline, which is coded already. It returns those that are left. Most of a server's rows go through it.
func (p *Packer) writeUsual(s *source, ghosts []ghost, first int, set uint64) uint64 {
	w, age, acked, serial, codes := p.w, p.header.BaseAge, p.feed.ackedTick, p.rows.serial, p.codes
	coded := p.rows.shelves[s.index][schema.All].entries[int(age&(ways[schema.All]-1))*len(s.known):]
	for ; set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set)
		g := &ghosts[i]
		row := &coded[g.id.Slot()]
		// A row is coded against an age only if it has changed since, so the ghost is not current.
		if g.acked != acked || g.flags&hasBaseline == 0 || g.access != schema.All || !row.is(serial, age, codes) || row.age == 0 {
			break
		}
		row.used = true
		w.Delta(first+i, age)
		p.rows.splice(&w.Rows, row)
	}
	return set
}

func (p *Packer) writeRow(s *source, g *ghost, handle int) {
	row := p.rows.get(s, g, schema.All, p.codes)
	if row.age == 0 {
		p.w.Full(handle, g.id, g.access)
	} else {
		p.w.Delta(handle, row.age)
	}
	p.rows.splice(&p.w.Rows, row)
	if g.access == schema.All {
		return
	}
	for section := s.firstPrivate(); section <= g.access; section++ {
		p.rows.splice(&p.w.Private, p.rows.get(s, g, section, p.codes))
	}
}
