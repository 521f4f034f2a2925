package feed

import (
	"encoding/binary"
	"math/bits"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/schema"
)

// ways is, for each section, how many baseline ages of one row a cache holds at once. For the public one, round trips
// up to a quarter of a second apart do not evict each other at 60 ticks a second. The others have few readers.
var ways = [...]uint32{schema.All: 16, schema.Team: 4, schema.Owner: 1}

// inlineBits is the longest coded section that is kept in its cache entry, and written with one call.
const inlineBits = 56

// A rowCache holds the sections that this round has coded, against each baseline age.
//
// Most of them are coded ahead, when the round begins, on the guess that the ages asked for last time will be asked
// for again. That walks the history in order, with the cache warned, where coding on demand waits for memory at every row.
type rowCache struct {
	hub     *Hub
	shelves [][schema.Server]shelf // by table and section
	serial  uint32
	arena   []byte // the sections that are too long for their entry
	used    int
	longest int // the most bytes that a section can take
	w       bitstream.Writer
	learner *codec.Learner // nil unless this cache teaches the codes
}

// A shelf is one section of one table.
type shelf struct {
	// entries is by age and then by slot, so that clients with like round trips share cache lines.
	entries []codedRow
	// wanted has, for each slot, a bit for each way that was coded in the last round; any has one for each slot
	// where that is not 0.
	wanted []uint16
	any    []uint64
}

// A codedRow is one section of a row.
type codedRow struct {
	bits   uint64 // the bits themselves, or where they start in the arena
	asked  uint32 // the age that it was asked for with
	age    uint32 // 0 if it is coded from nothing, which it is when that baseline is forgotten
	serial uint32 // of the round in which it was coded
	length uint16
	codes  uint8 // the low bits of their version
	used   bool
}

func newRowCache(h *Hub, teaches bool) rowCache {
	c := rowCache{hub: h, arena: make([]byte, 64<<10), shelves: make([][schema.Server]shelf, len(h.sources))}
	for i := range h.sources {
		s := &h.sources[i]
		for section := range schema.Server {
			if section != schema.Team || s.hasTeamFields {
				c.shelves[i][section] = shelf{
					entries: make([]codedRow, int(ways[section])*s.Capacity),
					wanted:  make([]uint16, s.Capacity), any: make([]uint64, (s.Capacity+63)/64),
				}
				c.longest = max(c.longest, codec.MaxBits(&s.Row, section)/8+16)
			}
		}
	}
	if teaches {
		c.learner = h.learner
	}
	return c
}

// firstPrivate returns the widest of a table's sections that not everyone is sent.
func (s *source) firstPrivate() schema.Audience {
	if s.hasTeamFields {
		return schema.Team
	}
	return schema.Owner
}

// begin starts a round, unless it has started.
func (c *rowCache) begin() {
	if c.serial == c.hub.serial {
		return
	}
	c.serial, c.used = c.hub.serial, 0
	for i := range c.shelves {
		for section := range schema.Server {
			c.codeAhead(&c.hub.sources[i], section)
		}
	}
}

func (c *rowCache) codeAhead(s *source, section schema.Audience) {
	sh, now, codes := &c.shelves[s.index][section], c.hub.match.Tick, c.hub.Codes()
	// The rows go through a short queue, so that each one's baseline is on its way while those before it are coded.
	var queue [8]struct {
		row  *codedRow
		slot int
	}
	n := 0
	turn := func(row *codedRow, slot int) {
		q := &queue[n%len(queue)]
		if n++; q.row != nil {
			c.code(q.row, s, s.ID(q.slot), section, q.row.asked, codes)
		}
		q.row, q.slot = row, slot
	}
	for word, set := range sh.any {
		for ; set != 0; set &= set - 1 {
			slot := word*64 + bits.TrailingZeros64(set)
			changed := s.known[slot].changed == c.serial && s.known[slot].id != 0
			for wanted := sh.wanted[slot]; wanted != 0; wanted &= wanted - 1 {
				if row := &sh.entries[bits.TrailingZeros16(wanted)*len(sh.wanted)+slot]; changed && row.used && row.age != 0 {
					s.history.Prefetch(slot, now-schema.Tick(row.asked))
					turn(row, slot)
				} else {
					sh.wanted[slot] &^= wanted & -wanted
				}
			}
			if sh.wanted[slot] == 0 {
				sh.any[word] &^= set & -set
			}
		}
	}
	for range queue {
		turn(nil, 0)
	}
}

// get returns a section of a live ghost against its baseline. It is valid until the next call for that section.
func (c *rowCache) get(s *source, g *ghost, section schema.Audience, codes *codec.Codes) *codedRow {
	var age uint32
	if g.flags&hasBaseline != 0 {
		age = uint32(c.hub.match.Tick - g.acked)
	}
	sh, slot, way := &c.shelves[s.index][section], g.id.Slot(), age&(ways[section]-1)
	row := &sh.entries[int(way)*len(sh.wanted)+slot]
	if !row.is(c.serial, age, codes) {
		c.code(row, s, g.id, section, age, codes)
		sh.wanted[slot] |= 1 << way
		sh.any[slot/64] |= 1 << (slot % 64)
	}
	row.used = true
	return row
}

func (row *codedRow) is(serial, age uint32, codes *codec.Codes) bool {
	return row.serial == serial && row.asked == age && row.codes == uint8(codes.Version)
}

func (c *rowCache) code(row *codedRow, s *source, id schema.ID, section schema.Audience, age uint32, codes *codec.Codes) {
	*row = codedRow{asked: age, serial: c.serial, codes: uint8(codes.Version)}
	var base []int32
	if age != 0 {
		if base = s.history.At(id, c.hub.match.Tick-schema.Tick(age)); base != nil {
			row.age = age
		}
	}
	if len(c.arena)-c.used < c.longest {
		c.arena = append(c.arena, make([]byte, len(c.arena))...)
	}
	c.w.ResetTo(c.arena[c.used:])
	lanes := s.Lanes(id.Slot())
	codes.Encode(&c.w, s.Index, section, base, lanes, int(row.age))
	if c.learner != nil {
		c.learner.Observe(s.Index, section, base, lanes, int(row.age))
	}
	row.length = uint16(c.w.Len())
	if coded := c.w.Bytes(); row.length > inlineBits {
		row.bits = uint64(8 * c.used)
		c.used += len(coded)
	} else {
		row.bits = binary.LittleEndian.Uint64(c.arena[c.used:]) & (1<<row.length - 1)
	}
}

func (c *rowCache) splice(w *bitstream.Writer, row *codedRow) {
	if row.length <= inlineBits {
		w.WriteBits(row.bits, int(row.length))
	} else {
		w.Splice(c.arena, int(row.bits), int(row.length))
	}
}
