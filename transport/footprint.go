package transport

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// Footprint is for tickwire's own server and client. It notes the memory that the connection will touch on its next
// small packet in, and on its next one out. The two sets may be the same.
func (c *Conn) Footprint(in, out *prefetch.Set) {
	if len(c.channels) == 0 {
		return
	}
	hot := hotSize
	packets, first := &c.flight.packets, &c.channels[0]
	in.Bytes(unsafe.Pointer(c), hot)
	prefetch.Value(in, &c.replay.next)
	prefetch.Value(in, first)
	c.opener.Footprint(in)
	prefetch.Room(in, c.unread.loose.buf, 128)
	prefetch.Value(in, packets.front())
	prefetch.Value(in, packets.at(packets.head+1))

	if out != in {
		out.Bytes(unsafe.Pointer(c), hot)
		prefetch.Value(out, first)
	}
	c.sealer.Footprint(out)
	prefetch.Room(out, first.queue.buf, 192)
	prefetch.Value(out, packets.at(packets.tail))
}
