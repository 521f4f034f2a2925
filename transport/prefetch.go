package transport

import (
	"slices"
	"unsafe"

	"github.com/tickwire/tickwire/internal/packet"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// prefetchRun is how many connections are fetched in one burst.
const prefetchRun = 64

// PrefetchReceive is an optional hint that a server is about to Receive a batch of some dozens of datagrams.
// It changes nothing but speed: the connections' memory, which has left the caches since the last tick, is fetched all at once.
func (e *Endpoint) PrefetchReceive(batch []Datagram) {
	if e.acceptor == nil || e.acceptor.table.count == 0 {
		return
	}
	// Each pass reads only what the one before has asked for.
	var room [prefetchRun]*Conn
	for run := range slices.Chunk(batch, prefetchRun) {
		conns := room[:len(run)]
		for i := range run {
			conns[i] = *e.acceptor.table.slot(packet.ClaimedID(run[i].Data))
		}
		for _, c := range conns {
			if c != nil {
				prefetch.All(prefetch.Over(c, hotSize), prefetch.Within(c, unsafe.Offsetof(c.replay), 16))
			}
		}
		for _, c := range conns {
			if c != nil && c.state == stateOpen {
				keys, table := c.opener.Spans()
				acked := prefetch.Over(c.flight.packets.front(), 2*unsafe.Sizeof(sentPacket{}))
				prefetch.All(keys, table, acked, prefetch.Of(&c.channels[0]), prefetch.Next(c.unread.loose.buf, 32))
			}
		}
	}
}

// PrefetchSend is the same hint for some dozens of connections that are each about to Send on channel 0, and Flush.
// It only reads them, so it may run beside the methods of other connections.
func PrefetchSend(conns []*Conn) {
	for _, c := range conns {
		prefetch.All(prefetch.Over(c, unsafe.Offsetof(c.opener)), prefetch.Within(c, unsafe.Offsetof(c.congestion), 24))
	}
	for _, c := range conns {
		if c.state == stateOpen {
			keys, table := c.sealer.Spans()
			prefetch.All(keys, table, prefetch.Of(c.flight.packets.at(c.flight.packets.tail)), prefetch.Of(&c.channels[0]), c.queuedAt)
		}
	}
}

// hotSize is the part of a Conn that a steady packet touches, its replay window aside. One on its way out needs less.
const hotSize = unsafe.Offsetof(Conn{}.congestion) + unsafe.Offsetof(congestion{}.high)
