package server

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/transport"
)

// Each loop over the players takes them a few dozen at a time, and first asks for all of their memory, in a pass for each
// level of pointers. Package prefetch says why.
const fetchRun = 32

func fetchSeats(seats []*seat) {
	for _, p := range seats {
		prefetch.All(prefetch.Over(p, unsafe.Offsetof(p.name)))
	}
}

func (q *inputQueue) fetch(number uint32) {
	slot, lanes := q.at(number)
	prefetch.All(prefetch.Of(slot), prefetch.Next(lanes[:0], 4*uintptr(q.width)+1))
}

// fetchForReading is for reading the players' input packets.
func fetchForReading(seats []*seat) {
	fetchSeats(seats)
	for _, p := range seats {
		if p.feed != nil {
			p.inputs.fetch(p.inputs.newest + 1)
			prefetch.All(prefetch.Over(p.feed, 1))
		}
	}
	for _, p := range seats {
		if p.feed != nil {
			p.feed.FetchForAck()
		}
	}
}

// fetchForStepping is for taking their next inputs.
func fetchForStepping(seats []*seat) {
	fetchSeats(seats)
	for _, p := range seats {
		p.inputs.fetch(p.inputs.applied + 1)
	}
}

// fetchForSending is for making and sending their snapshots.
func fetchForSending(seats []*seat) {
	fetchSeats(seats)
	conns := make([]*transport.Conn, 0, fetchRun)
	for _, p := range seats {
		if p.feed != nil {
			prefetch.All(p.feed.Span())
			conns = append(conns, p.conn)
		}
	}
	transport.PrefetchSend(conns)
	for _, p := range seats {
		if p.feed != nil {
			p.feed.FetchForSnapshot()
		}
	}
}
