package packet

import "encoding/binary"

// A cursor reads fields from untrusted bytes. A failure sticks, and later reads give zeros.
type cursor struct {
	rest []byte
	bad  bool
}

func (c *cursor) require(ok bool) {
	if !ok {
		c.rest, c.bad = nil, true
	}
}

func (c *cursor) take(n int) []byte {
	if n > len(c.rest) {
		c.require(false)
		return nil
	}
	p := c.rest[:n:n]
	c.rest = c.rest[n:]
	return p
}

// fixed reads a big-endian number of n bytes.
func (c *cursor) fixed(n int) (v uint64) {
	for _, b := range c.take(n) {
		v = v<<8 | uint64(b)
	}
	return v
}

func (c *cursor) varint(limit uint64) uint64 {
	v, n := binary.Uvarint(c.rest)
	if n <= 0 || v > limit {
		c.require(false)
		return 0
	}
	c.rest = c.rest[n:]
	return v
}

func (c *cursor) sized(limit uint64) []byte { return c.take(int(c.varint(limit))) }

func appendSized(b, data []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(data))), data...)
}
