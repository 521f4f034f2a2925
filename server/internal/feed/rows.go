package feed

import (
	"encoding/binary"
	"math/bits"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
)

// A rowCache holds the sections that this round has coded, on a sheet for each baseline age.
//
// A sheet that many clients read in the last round is filled when the round begins. That walks the history in order,
// with the codes in the cache, where coding on demand waits for memory at every row.
type rowCache struct {
	hub     *Hub
	sheets  [][schema.Owner][]sheet // by table, section and way; an owner's section has one reader, and is not kept
	open    []*sheet                // those in use
	serial  uint32
	now     schema.Tick
	arena   []byte // the sections that are too long for a codedRow
	used    int
	longest int // the most bytes that a section can take
	w       bitstream.Writer
	words   [pageSize]wire.Word
	learner *codec.Learner // nil unless this cache teaches the codes
}

// A sheet holds one section of one table's rows, against one baseline age.
type sheet struct {
	codes *codec.Codes // nil while it is not in use
	age   uint32       // 0 for no baseline
	reads int
	rows  []codedRow // by slot

	filled  slotSet
	source  *source
	section schema.Audience
}

// A codedRow is one section of a row, or 0 for none. It is a wire.Word if it can be. Otherwise its low byte is
// inArena, and above that are a length in 24 bits and an offset.
type codedRow uint64

const inArena = 0xff

func (r codedRow) len() int {
	if uint8(r) == inArena {
		return int(uint32(r) >> 8)
	}
	return wire.Word(r).Len()
}

// ways returns how many sheets a section has. For the public one, that covers round trips a second apart at 60 ticks
// a second, unless the table is vast.
func ways(section schema.Audience, capacity int) int {
	if section == schema.All {
		return min(max(1<<(20-bits.Len(uint(capacity))), 16), 64)
	}
	return 16
}

func newRowCache(h *Hub, teaches bool) rowCache {
	c := rowCache{hub: h, arena: make([]byte, 64<<10), sheets: make([][schema.Owner][]sheet, len(h.sources))}
	count := 0
	for i := range h.sources {
		s := &h.sources[i]
		for section := range schema.Server {
			c.longest = max(c.longest, codec.MaxBits(&s.Row, section)/8+16)
		}
		for section := range s.sections(schema.Team) + 1 {
			sheets := make([]sheet, ways(section, s.Capacity))
			rows := make([]codedRow, len(sheets)*s.Capacity)
			for way := range sheets {
				sheets[way] = sheet{rows: rows[way*s.Capacity:][:s.Capacity], filled: newSlotSet(s.Capacity), source: s, section: section}
			}
			c.sheets[i][section], count = sheets, count+len(sheets)
		}
	}
	c.open = make([]*sheet, 0, count)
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

// begin starts a round.
func (c *rowCache) begin() {
	c.serial, c.now, c.used = c.hub.serial, c.hub.match.Tick, 0
	open := c.open
	c.open = c.open[:0]
	for _, sh := range open {
		for slot := range sh.filled.all {
			sh.rows[slot] = 0
		}
		sh.filled.clear()
		// At three reads for two rows, some three quarters of the rows are wanted.
		if changed := sh.source.changed.count; sh.age != 0 && changed > 0 && 2*sh.reads >= 3*changed {
			c.codeAhead(sh)
			c.open = append(c.open, sh)
		} else {
			sh.codes = nil
		}
		sh.reads = 0
	}
}

func (c *rowCache) codeAhead(sh *sheet) {
	s, fetched := sh.source, 0
	for slot := range s.changed.all {
		if slot >= fetched {
			fetched = s.history.PrefetchAfter(slot, c.now-schema.Tick(sh.age))
		}
		if id := s.known[slot].id; id != 0 {
			sh.put(slot, c.code(s, id, sh.section, sh.age, sh.codes))
		}
	}
}

func (sh *sheet) put(slot int, row codedRow) {
	sh.rows[slot] = row
	sh.filled.add(slot)
}

// sheet returns the sheet for an age, or nil if other ages have taken both of its places.
func (c *rowCache) sheet(s *source, section schema.Audience, age uint32, codes *codec.Codes) *sheet {
	sheets := c.sheets[s.index][section]
	way := int(age) & (len(sheets) - 1)
	one, other := &sheets[way], &sheets[way^len(sheets)/2]
	switch {
	case one.codes == codes && one.age == age:
		return one
	case other.codes == codes && other.age == age:
		return other
	case one.codes == nil:
	case other.codes == nil:
		one = other
	default:
		return nil
	}
	one.codes, one.age, c.open = codes, age, append(c.open, one)
	return one
}

// get returns a section of a row against a baseline, or 0 if the history has forgotten that.
func (c *rowCache) get(s *source, id schema.ID, section schema.Audience, age uint32, codes *codec.Codes) codedRow {
	var sh *sheet
	if section != schema.Owner {
		sh = c.sheet(s, section, age, codes)
	}
	if sh == nil {
		return c.code(s, id, section, age, codes)
	}
	if sh.reads++; sh.rows[id.Slot()] == 0 {
		sh.put(id.Slot(), c.code(s, id, section, age, codes))
	}
	return sh.rows[id.Slot()]
}

// encode writes some sections of a row, and reports whether the history has the baseline.
func (c *rowCache) encode(w *bitstream.Writer, s *source, id schema.ID, first, last schema.Audience, age uint32, codes *codec.Codes) bool {
	var base []int32
	if age != 0 {
		if base = s.history.At(id, c.now-schema.Tick(age)); base == nil {
			return false
		}
	}
	lanes := s.Lanes(id.Slot())
	for section := first; section <= last; section++ {
		if codes.Encode(w, s.Index, section, base, lanes, int(age)); c.learner != nil {
			c.learner.Observe(s.Index, section, base, lanes, int(age))
		}
	}
	return true
}

func (c *rowCache) code(s *source, id schema.ID, section schema.Audience, age uint32, codes *codec.Codes) codedRow {
	at := c.used
	if len(c.arena)-at < c.longest {
		c.arena = append(c.arena, make([]byte, len(c.arena))...)
	}
	if c.w.ResetTo(c.arena[at:]); !c.encode(&c.w, s, id, section, section, age, codes) {
		return 0
	}
	n := c.w.Len()
	if n <= wire.WordBits {
		return codedRow(wire.WordOf(binary.LittleEndian.Uint64(c.arena[at:]), n))
	}
	c.used += (n + 7) / 8
	return codedRow(at)<<32 | codedRow(n)<<8 | inArena
}

// add appends a section to a snapshot's rows.
func (c *rowCache) add(rows *wire.Words, row codedRow) {
	if uint8(row) == inArena {
		rows.Splice(c.arena[row>>32:], row.len())
	} else {
		rows.Add(row.len(), wire.Word(row))
	}
}

// write is add for a snapshot's private sections.
func (c *rowCache) write(w *bitstream.Writer, row codedRow) {
	if uint8(row) == inArena {
		w.Splice(c.arena, 8*int(row>>32), row.len())
	} else {
		w.WriteBits(uint64(row>>8), row.len())
	}
}

// addAll adds the rows of a set of ghosts for as long as the sheet has them, and returns those that are left.
// Most of a server's rows go through it.
func (c *rowCache) addAll(rows *wire.Words, sh *sheet, ids *[pageSize]schema.ID, set uint64) uint64 {
	for ; ; set &= set - 1 {
		var n, size int
		n, size, set = gather(&c.words, sh.rows, ids, set)
		rows.Add(size, c.words[:n]...)
		if sh.reads += n; set == 0 {
			return 0
		}
		row := sh.rows[ids[bits.TrailingZeros64(set)].Slot()]
		if row == 0 {
			return set
		}
		c.add(rows, row)
		sh.reads++
	}
}

// gather lists the rows of a set of ghosts for as long as they are words. It returns their number, their bits, and
// the ghosts that are left.
//
//go:noinline
func gather(words *[pageSize]wire.Word, rows []codedRow, ids *[pageSize]schema.ID, set uint64) (n, size int, left uint64) {
	for ; set != 0; set &= set - 1 {
		word := wire.Word(rows[ids[bits.TrailingZeros64(set)&(pageSize-1)].Slot()])
		if word.Len() > wire.WordBits {
			break
		}
		words[n&(pageSize-1)] = word
		n, size = n+1, size+word.Len()
	}
	return n, size, set
}
