package transport

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/packet"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// hotSize is the part of a Conn that a steady packet touches.
const hotSize = unsafe.Offsetof(Conn{}.congestion) + unsafe.Offsetof(congestion{}.high)

// A lookahead lists the connections of the datagrams that Receive is about to be given. Each is fetched some turns
// before its own, and halfway there what it points to.
type lookahead struct {
	conns []*Conn // nil for a datagram that has none
	next  int
}

const lookaheadTurns = 4

// Prefetch is an optional hint that a server is about to Receive this batch, in order. It changes nothing but speed:
// each connection's memory, which has left the caches since the last tick, is then asked for a little before its turn.
func (e *Endpoint) Prefetch(batch []Datagram) {
	if e.acceptor == nil || e.acceptor.table.count == 0 {
		return
	}
	l := &e.acceptor.coming
	clear(l.conns)
	l.conns = l.conns[:0]
	for i := range batch {
		l.conns = append(l.conns, *e.acceptor.table.slot(packet.ClaimedID(batch[i].Data)))
	}
	for l.next = -lookaheadTurns; l.next < 0; {
		l.advance()
	}
}

func (l *lookahead) advance() {
	far, near := l.next+lookaheadTurns, l.next+lookaheadTurns/2
	l.next++
	if far < len(l.conns) && l.conns[far] != nil {
		prefetch.All(prefetch.Over(l.conns[far], hotSize), prefetch.Of(&l.conns[far].replay.next))
	}
	if near < 0 || near >= len(l.conns) {
		return
	}
	if c := l.conns[near]; c != nil && c.state == stateOpen {
		keys, table := c.opener.Spans()
		prefetch.All(keys, table, prefetch.Of(&c.channels[0]), prefetch.Over(c.flight.packets.front(), 2*unsafe.Sizeof(sentPacket{})), prefetch.Next(c.unread.loose.buf, 32))
	}
}

// prefetchSending asks for what a Send and a Flush will need, while the caller makes its message.
func (c *Conn) prefetchSending() {
	keys, table := c.sealer.Spans()
	prefetch.All(prefetch.Of(&c.channels[0]), c.queuedAt, prefetch.Of(c.flight.packets.at(c.flight.packets.tail)), keys, table)
}
