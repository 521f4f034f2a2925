package transport

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/packet"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// hotSize is the part of a Conn that a steady packet touches.
var hotSize = func() int {
	last, _ := reflect.TypeFor[Conn]().FieldByName("congestion")
	rare, _ := last.Type.FieldByName("high")
	return int(last.Offset + rare.Offset)
}()

// Prefetch is an optional hint that a server is about to Receive this batch.
// It changes nothing but speed: the connections' memory, which has left the caches since the last tick, is fetched all at once.
func (e *Endpoint) Prefetch(batch []Datagram) {
	if e.acceptor == nil || e.acceptor.table.count == 0 {
		return
	}
	// Each pass reads only what the one before has asked for.
	var conns [64]*Conn
	for len(batch) > 0 {
		n := 0
		for ; n < len(conns) && len(batch) > 0; batch = batch[1:] {
			if h, ok := packet.ParseHeader(batch[0].Data); ok {
				if conns[n] = *e.acceptor.table.slot(h.ID); conns[n] != nil {
					prefetch.Bytes(conns[n], hotSize)
					n++
				}
			}
		}
		for _, c := range conns[:n] {
			c.opener.Prefetch()
			prefetch.Bytes(&c.replay, 16)
			if f := &c.flight.packets; c.state == stateOpen {
				prefetch.Bytes(&c.channels[0], 64)
				prefetch.Bytes(f.front(), 96)
				c.unread.loose.prefetch(64)
			}
		}
	}
}

// prefetchSending asks for what a Send and a Flush will need, while the caller makes its message.
func (c *Conn) prefetchSending() {
	prefetch.Bytes(c, hotSize)
	c.sealer.Prefetch()
	prefetch.Bytes(c.flight.packets.at(c.flight.packets.tail), 1)
	c.channels[0].queue.prefetch(256)
}

func (q *byteQueue) prefetch(size int) {
	if cap(q.buf) > 0 {
		prefetch.Bytes(&q.buf[:1][0], size)
	}
}
