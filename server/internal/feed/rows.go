package feed

import (
	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/schema"
)

// ways is how many baseline ages of one row a cache holds at once: round trips of up to a quarter of a second
// apart do not evict each other at 60 ticks a second.
const ways = 16

// inlineBits is the longest coded row that is kept in its cache entry, and written with one call.
const inlineBits = 56

// A rowCache holds the public section of each row that this round has coded, against each baseline age.
type rowCache struct {
	hub *Hub
	// entries is by table, then by age, then by slot, so that clients with like round trips share cache lines.
	entries [][]codedRow
	serial  uint32
	arena   []byte // the rows that are too long for their entry
	used    int
	longest int // the most bytes that a row can take
	w       bitstream.Writer
	learner *codec.Learner // nil unless this cache teaches the codes
}

// A codedRow is a row's public section.
type codedRow struct {
	bits   uint64 // the bits themselves, or where they start in the arena
	asked  uint32 // the age that it was asked for with
	age    uint32 // 0 if it is coded from nothing, which it is when that baseline is forgotten
	serial uint32
	length uint16
	codes  uint16 // the low bits of their version
}

func newRowCache(h *Hub, teaches bool) rowCache {
	c := rowCache{hub: h, arena: make([]byte, 64<<10)}
	for i := range h.sources {
		c.entries = append(c.entries, make([]codedRow, ways*h.sources[i].Capacity))
		c.longest = max(c.longest, codec.MaxBits(&h.sources[i].Row, schema.All)/8+16)
	}
	if teaches {
		c.learner = h.learner
	}
	return c
}

func (c *rowCache) begin() {
	if c.serial != c.hub.serial {
		c.serial, c.used = c.hub.serial, 0
	}
}

// get returns a live ghost's public section against its baseline. It is valid until the next call.
func (c *rowCache) get(s *source, g *ghost, codes *codec.Codes) *codedRow {
	var age uint32
	if g.flags&hasBaseline != 0 {
		age = uint32(c.hub.match.Tick - g.acked)
	}
	row := &c.entries[s.index][int(age%ways)*len(s.known)+g.id.Slot()]
	if row.serial != c.serial || row.asked != age || row.codes != uint16(codes.Version) {
		c.encode(row, s, g, age, codes)
	}
	return row
}

func (c *rowCache) encode(row *codedRow, s *source, g *ghost, age uint32, codes *codec.Codes) {
	*row = codedRow{asked: age, serial: c.serial, codes: uint16(codes.Version)}
	var base []int32
	if age != 0 {
		if base = s.history.At(g.id, g.acked); base != nil {
			row.age = age
		}
	}
	if len(c.arena)-c.used < c.longest {
		c.arena = append(c.arena, make([]byte, len(c.arena))...)
	}
	c.w.ResetTo(c.arena[c.used:])
	c.code(&c.w, s, g, schema.All, base, row.age, codes)
	row.length = uint16(c.w.Len())
	coded := c.w.Bytes()
	if row.length > inlineBits {
		row.bits = uint64(8 * c.used)
		c.used += len(coded)
		return
	}
	for i, b := range coded {
		row.bits |= uint64(b) << (8 * i)
	}
}

func (c *rowCache) code(w *bitstream.Writer, s *source, g *ghost, section schema.Audience, base []int32, age uint32, codes *codec.Codes) {
	lanes := s.Lanes(g.id.Slot())
	codes.Encode(w, s.Index, section, base, lanes, int(age))
	if c.learner != nil {
		c.learner.Observe(s.Index, section, base, lanes, int(age))
	}
}

func (c *rowCache) splice(w *bitstream.Writer, row *codedRow) {
	if row.length <= inlineBits {
		w.WriteBits(row.bits, int(row.length))
	} else {
		w.Splice(c.arena, int(row.bits), int(row.length))
	}
}

// writePrivate codes the sections that only the ghost's team or owner is sent. Few clients get each, so they are not kept.
func (c *rowCache) writePrivate(w *bitstream.Writer, s *source, g *ghost, age uint32, codes *codec.Codes) {
	var base []int32
	if age != 0 {
		base = s.history.At(g.id, g.acked)
	}
	if s.hasTeamFields {
		c.code(w, s, g, schema.Team, base, age, codes)
	}
	if g.access == schema.Owner {
		c.code(w, s, g, schema.Owner, base, age, codes)
	}
}
