package feed

import (
	"math/bits"

	"github.com/tickwire/tickwire/internal/schema"
)

// The mail holds what the hub has to tell each feed until the feed's next snapshot is made. A feed is far in memory
// while the hub watches the match, and near then; and that work can be shared among workers.
type mail struct {
	boxes []box  // by player
	notes []note // the first is unused
	// stirredAll has a bit for each table in which something that anyone may have has stopped resting.
	stirredAll uint32

	events    []postedEvent
	eventData []byte
}

// A box is one player's mail.
type box struct {
	first, last int32  // a chain of notes
	stirred     uint32 // as stirredAll
	noted       uint32 // a bit for each table that a note is about
}

// A note is about an entity that the feed should reconsider or, if its id is 0, an event.
type note struct {
	id          schema.ID
	event, next int32
}

func newMail(players int) mail {
	return mail{
		boxes: make([]box, players), notes: make([]note, 1, 1024+16*players),
		events: make([]postedEvent, 0, 64+players), eventData: make([]byte, 0, 1024+16*players),
	}
}

func (m *mail) reset() {
	clear(m.boxes)
	m.notes, m.stirredAll, m.events, m.eventData = m.notes[:1], 0, m.events[:0], m.eventData[:0]
}

// post adds a note to the box of a player who has a feed. If the mail is full, every feed reads its notes first, so
// what the hub knows must be fit for reconsider whenever it is called.
func (h *Hub) post(p int, n note) {
	m := &h.mail
	if len(m.notes) == cap(m.notes) {
		for _, f := range h.feeds {
			if f != nil {
				h.readNotes(f)
			}
		}
		m.notes = m.notes[:1]
	}
	b, at := &m.boxes[p], int32(len(m.notes))
	if m.notes = append(m.notes, n); b.first == 0 {
		b.first = at
	} else {
		m.notes[b.last].next = at
	}
	if b.last = at; n.id != 0 {
		b.noted |= 1 << h.byTable[n.id.Table()].index
	}
}

// readNotes empties a feed's box of its notes. It changes nothing but the two.
func (h *Hub) readNotes(f *Feed) {
	b := &h.mail.boxes[f.player]
	for at := b.first; at != 0; at = h.mail.notes[at].next {
		if n := &h.mail.notes[at]; n.id != 0 {
			h.reconsider(f, h.byTable[n.id.Table()], n.id)
		} else {
			f.events.take(&h.mail.events[n.event], h.mail.eventData, f.player)
		}
	}
	b.first = 0
}

// deliver brings a feed up to date for its snapshot.
func (h *Hub) deliver(f *Feed) {
	b := &h.mail.boxes[f.player]
	if b.first != 0 {
		h.readNotes(f)
	}
	for stirred := b.stirred | h.mail.stirredAll; stirred != 0; stirred &= stirred - 1 {
		table := bits.TrailingZeros32(stirred)
		f.tables[table].wakeChanged(f, &h.sources[table])
	}
}
