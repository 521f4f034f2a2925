package capture

import (
	"net/netip"
	"slices"
	"time"
)

// The limits of reassembly, which hold its memory to about 20 MiB.
const (
	maxAssemblies = 256
	maxPacket     = 1<<16 - 1
	fragmentLife  = time.Minute // after which an id may be another packet's
)

// A reassembler puts IPv4 and IPv6 fragments together, in any order and with any repeats.
type reassembler struct {
	open      []*assembly // oldest first
	abandoned int
}

type assembly struct {
	src, dst netip.Addr
	id       uint32
	started  time.Time
	packet   ipPacket                  // its length is -1 until the last fragment comes
	have     [(maxPacket + 1) / 8]bool // by units of 8 bytes
	known    int                       // bytes from the start that the snap length spared
}

func (r *reassembler) incomplete() int { return r.abandoned + len(r.open) }

// add takes the fragment that starts at offset, and returns the packet if that completes it.
func (r *reassembler) add(f ipPacket, id uint32, offset int, more bool, at time.Time) (ipPacket, bool) {
	end := offset + f.length
	if end > maxPacket || f.length <= 0 || more && f.length%8 != 0 {
		return ipPacket{}, false
	}
	a := r.find(f, id, at)
	p := &a.packet
	if !a.have[offset/8] {
		p.headers += f.headers
	}
	if offset == 0 {
		p.protocol = f.protocol
	}
	if !more {
		p.length = end
	}
	if len(f.data) < f.length {
		a.known = min(a.known, offset+len(f.data))
	}
	p.data = append(p.data, make([]byte, max(end-len(p.data), 0))...)
	copy(p.data[offset:], f.data)
	for unit := offset / 8; unit < (end+7)/8; unit++ {
		a.have[unit] = true
	}
	if p.length < 0 || slices.Contains(a.have[:(p.length+7)/8], false) {
		return ipPacket{}, false
	}
	r.open = slices.DeleteFunc(r.open, func(b *assembly) bool { return b == a })
	p.data = p.data[:min(p.length, a.known)]
	return *p, true
}

func (r *reassembler) find(f ipPacket, id uint32, at time.Time) *assembly {
	for _, a := range r.open {
		if a.id == id && a.src == f.src && a.dst == f.dst && at.Sub(a.started) < fragmentLife {
			return a
		}
	}
	if len(r.open) == maxAssemblies {
		r.open = slices.Delete(r.open, 0, 1)
		r.abandoned++
	}
	a := &assembly{src: f.src, dst: f.dst, id: id, started: at, known: maxPacket}
	a.packet = ipPacket{src: f.src, dst: f.dst, length: -1}
	r.open = append(r.open, a)
	return a
}
