package transport

import "github.com/tickwire/tickwire/internal/prefetch"

func init() {
	prefetch.Conn = func(set *prefetch.Set, conn any) { conn.(*Conn).footprint(set) }
}

// footprint notes the memory that a client's connection and its endpoint will touch for the next small packet in,
// and the next one out.
func (c *Conn) footprint(set *prefetch.Set) {
	if len(c.channels) == 0 {
		return
	}
	e, packets, first := c.endpoint, &c.flight.packets, &c.channels[0]
	prefetch.Value(set, e)
	prefetch.Slice(set, e.conns)
	prefetch.Slice(set, e.ranked)
	set.Add(prefetch.Over(c, hotSize), prefetch.Of(&c.replay.next), prefetch.Of(first))
	set.Add(c.opener.Spans())
	set.Add(c.sealer.Spans())
	set.Add(prefetch.Of(packets.front()), prefetch.Of(packets.at(packets.head+1)), prefetch.Of(packets.at(packets.tail)))
	prefetch.Room(set, c.unread.loose.buf, 160)
	prefetch.Room(set, first.queue.buf, 64)
}
