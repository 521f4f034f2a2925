package transport

import "github.com/tickwire/tickwire/internal/packet"

// A connTable finds a server's connections by the low bits of their ids, with no hashing and no probing:
// the server draws each id so that its slot is free, and ids that differ in some low bits still differ in more.
type connTable struct {
	slots []*Conn
	count int
}

func (t *connTable) slot(id packet.ConnID) **Conn {
	return &t.slots[uint32(id)&uint32(len(t.slots)-1)]
}

func (t *connTable) find(id packet.ConnID) *Conn {
	if len(t.slots) > 0 {
		if c := *t.slot(id); c != nil && c.id == id {
			return c
		}
	}
	return nil
}

func (t *connTable) freeID(random func() uint64) packet.ConnID {
	if 2*t.count >= len(t.slots) {
		old := t.slots
		t.slots = make([]*Conn, max(2*len(old), 16))
		for _, c := range old {
			if c != nil {
				*t.slot(c.id) = c
			}
		}
	}
	id := packet.ConnID(random())
	for *t.slot(id) != nil {
		id++
	}
	return id
}

func (t *connTable) add(c *Conn) {
	*t.slot(c.id) = c
	t.count++
}

func (t *connTable) remove(c *Conn) {
	*t.slot(c.id) = nil
	t.count--
}
