package client

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/replica"
)

// membership is what a client has if it is one of a swarm, and so finds its memory gone from the cache on each frame.
type membership struct {
	*replica.Member
	steady int // how many of the footprint's pieces seldom change
	frames int
}

// steadyFrames is how long those are trusted. One that is out of date costs only a miss.
const steadyFrames = 8

// noteFootprint lists what the next update will touch, while the way to it is still in the cache.
func (c *Core) noteFootprint() {
	m, set := &c.swarm, &c.swarm.Footprint
	if m.frames%steadyFrames == 0 {
		set.Truncate(0)
		set.Add(prefetch.Over(c, unsafe.Offsetof(c.in)+unsafe.Sizeof(c.in[0])))
		prefetch.Value(set, &c.config.Recorder)
		c.replica.SteadyFootprint(set)
		if sent := c.out.Datagrams[:cap(c.out.Datagrams)]; len(sent) > 0 {
			prefetch.Value(set, &sent[0])
			prefetch.Slice(set, sent[0].Data)
		}
		m.steady = set.Len()
	}
	m.frames++
	set.Truncate(m.steady)
	prefetch.Conn(set, c.conn)
	c.replica.Footprint(set)
}
