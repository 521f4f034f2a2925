package server

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// Each loop over the players asks for their memory some turns ahead, a level of pointers at a time.
// Package prefetch says why.

func (p *seat) span() prefetch.Span { return prefetch.Over(p, unsafe.Offsetof(p.name)) }

func (q *inputQueue) spans(number uint32) (view, lanes prefetch.Span) {
	slot, words := q.at(number)
	return prefetch.Of(slot), prefetch.Next(words[:0], 4*uintptr(q.width)+1)
}

// readLead is how many turns ahead fetchForReading looks.
const readLead = 4

// fetchForReading is for reading the input packets of these seats, when the turn of seat i has come.
func fetchForReading(seats []*seat, i int) {
	if far := i + readLead; far < len(seats) && seats[far].feed != nil {
		p := seats[far]
		view, lanes := p.inputs.spans(p.inputs.newest + 1)
		prefetch.All(view, lanes, p.feed.Span())
	}
	if near := i + readLead/2; near >= 0 && near < len(seats) && seats[near].feed != nil {
		seats[near].feed.FetchForAck()
	}
}

// fetchForStepping is for taking their next inputs, when the turn of the first has come.
func fetchForStepping(seats []*seat) {
	if len(seats) > 8 {
		view, lanes := seats[4].inputs.spans(seats[4].inputs.applied + 1)
		prefetch.All(seats[8].span(), view, lanes)
	}
}

// fetchForSnapshots is for making their snapshots.
func fetchForSnapshots(seats []*seat) {
	if len(seats) > 3 && seats[2].feed != nil {
		prefetch.All(seats[3].span(), seats[2].feed.Span())
	}
	if len(seats) > 1 && seats[1].feed != nil {
		seats[1].feed.FetchForSnapshot()
	}
}

// fetchForSending is for sending those. It comes at another point of a turn, as the CPU can wait for only so much at once.
func fetchForSending(seats []*seat) {
	const touched = 768 // of a connection
	if len(seats) > 1 && seats[1].conn != nil {
		prefetch.All(prefetch.Over(seats[1].conn, touched))
	}
}
