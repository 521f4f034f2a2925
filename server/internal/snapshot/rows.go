package snapshot

import (
	"encoding/binary"
	"math/bits"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
)

// A rowCache holds the sections that this round has coded, for each baseline age and trail.
//
// An age that many clients used in the last round is coded whole when the round begins. That walks the history in
// order, which is faster than coding on demand and waiting for memory at every row.
type rowCache struct {
	sender  *Sender
	ages    [][schema.Owner][]rowsAtAge // by table, section and way; an owner's section has one reader, and is not kept
	open    []*rowsAtAge                // those in use
	round   uint32
	now     schema.Tick
	arena   []byte // the sections that are too long for a codedRow
	used    int
	longest int // the most bytes that a section can take
	w       bitstream.Writer
	words   [pageSize]wire.Word
	teaches bool // It gives its rows to the learner, whenever the sender has one.
}

// A rowsAtAge holds one section of one table's rows, against one baseline age and trail.
type rowsAtAge struct {
	codes *codec.Codes // nil while it is not in use
	base  wire.Base
	reads int
	rows  []codedRow // by slot

	filled  slotSet
	source  *Source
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

// ways returns for how many ages a section can be kept. For the public one, that covers round trips a second apart at 60 ticks
// a second, unless the table is vast or there are too few players to have so many.
func ways(section schema.Audience, capacity, players int) int {
	if section == schema.All {
		return max(min(1<<(20-bits.Len(uint(capacity))), 1<<bits.Len(uint(players)), 64), 16)
	}
	return 16
}

// reserve takes the cache's room, which a match that nobody has joined does without.
func (c *rowCache) reserve() {
	sender, players, count := c.sender, c.sender.match.Setup.MaxPlayers, 0
	c.ages = make([][schema.Owner][]rowsAtAge, len(sender.Sources))
	for i := range sender.Sources {
		s := &sender.Sources[i]
		for section := range schema.Server {
			c.longest = max(c.longest, codec.MaxBits(&s.Row, section)/8+16)
		}
		for section := range s.Narrowest(schema.Team) + 1 {
			ages := make([]rowsAtAge, ways(section, s.Capacity, players))
			rows := make([]codedRow, len(ages)*s.Capacity)
			for way := range ages {
				ages[way] = rowsAtAge{rows: rows[way*s.Capacity:][:s.Capacity], filled: newSlotSet(s.History.Slots()), source: s, section: section}
			}
			c.ages[i][section], count = ages, count+len(ages)
		}
	}
	c.open, c.arena = make([]*rowsAtAge, 0, count), make([]byte, max(min(players<<10, 64<<10), c.longest))
}

// begin starts a round.
func (c *rowCache) begin() {
	if c.ages == nil {
		c.reserve()
	}
	c.round, c.now, c.used = c.sender.Round, c.sender.match.Tick, 0
	c.coverSpareSlots()
	open := c.open
	c.open = c.open[:0]
	for _, coded := range open {
		for slot := range coded.filled.all {
			coded.rows[slot] = 0
		}
		coded.filled.clear()
		// At three reads for two rows, some three quarters of the rows are wanted.
		if changed := coded.source.changed.count; coded.base.Age != 0 && changed > 0 && 2*coded.reads >= 3*changed {
			c.codeAhead(coded)
			c.open = append(c.open, coded)
		} else {
			coded.codes = nil
		}
		coded.reads = 0
	}
}

// coverSpareSlots makes room for the spare slots of the tables that have come to use them, as few ever do.
func (c *rowCache) coverSpareSlots() {
	for i := range c.ages {
		s := &c.sender.Sources[i]
		if s.End() <= len(c.ages[i][schema.All][0].rows) {
			continue
		}
		for _, ages := range c.ages[i] {
			for way := range ages {
				ages[way].rows = make([]codedRow, s.History.Slots())
			}
		}
	}
}

func (c *rowCache) codeAhead(coded *rowsAtAge) {
	s := coded.source
	for slot := range s.changed.all {
		if id := s.ID(slot); id != 0 {
			coded.put(slot, c.code(s, id, coded.section, coded.base, coded.codes))
		}
	}
}

func (coded *rowsAtAge) put(slot int, row codedRow) {
	coded.rows[slot] = row
	coded.filled.add(slot)
}

// atAge returns the rows for a base, or nil if others have taken both of its places.
func (c *rowCache) atAge(s *Source, section schema.Audience, base wire.Base, codes *codec.Codes) *rowsAtAge {
	ages := c.ages[s.Section][section]
	way := (int(base.Age) + 5*int(base.Trail.Gap) + 3*int(base.Trail.Rows)) & (len(ages) - 1)
	one, other := &ages[way], &ages[way^len(ages)/2]
	switch {
	case one.codes == codes && one.base == base:
		return one
	case other.codes == codes && other.base == base:
		return other
	case one.codes == nil:
	case other.codes == nil:
		one = other
	default:
		return nil
	}
	one.codes, one.base, c.open = codes, base, append(c.open, one)
	return one
}

// get returns a section of a row against a baseline, or 0 if the history has forgotten that.
func (c *rowCache) get(s *Source, id schema.ID, section schema.Audience, base wire.Base, codes *codec.Codes) codedRow {
	var coded *rowsAtAge
	if section != schema.Owner {
		coded = c.atAge(s, section, base, codes)
	}
	if coded == nil {
		return c.code(s, id, section, base, codes)
	}
	coded.reads++
	if coded.rows[id.Slot()] == 0 {
		coded.put(id.Slot(), c.code(s, id, section, base, codes))
	}
	return coded.rows[id.Slot()]
}

// encode writes some sections of a row, and reports whether the history has the baseline.
func (c *rowCache) encode(w *bitstream.Writer, s *Source, id schema.ID, first, last schema.Audience, base wire.Base, codes *codec.Codes) bool {
	from := codec.Baseline{Age: int(base.Age), Trail: base.Trail}
	if base.Age != 0 {
		from.Row = s.History.At(id, c.now.Add(-from.Age))
		if from.Row == nil {
			return false
		}
		c.fetchTrail(&from, s, id, min(int(base.Trail.Rows), codes.Reach(s.Index, from.Age)))
	}
	lanes, learner := s.Lanes(id.Slot()), c.sender.learner
	for section := first; section <= last; section++ {
		codes.Encode(w, s.Index, section, &from, lanes)
		if learner == nil || !c.teaches {
			continue
		}
		if base.Trail.Rows > 0 && learner.Wants(s.Index, section) {
			c.fetchTrail(&from, s, id, codec.TrailRows)
		}
		learner.Observe(s.Index, section, &from, lanes)
	}
	return true
}

func (c *rowCache) fetchTrail(from *codec.Baseline, s *Source, id schema.ID, rows int) {
	for i := range rows {
		from.Earlier[i] = s.History.At(id, c.now.Add(-from.Age-from.Trail.Before(i)))
	}
}

func (c *rowCache) code(s *Source, id schema.ID, section schema.Audience, base wire.Base, codes *codec.Codes) codedRow {
	at := c.used
	if len(c.arena)-at < c.longest {
		c.arena = append(c.arena, make([]byte, len(c.arena))...)
	}
	c.w.ResetTo(c.arena[at:])
	if !c.encode(&c.w, s, id, section, section, base, codes) {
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

// addAll adds the rows of a set of entries for as long as they are coded already, and returns those that are left.
// Most of a server's rows go through it.
func (c *rowCache) addAll(rows *wire.Words, coded *rowsAtAge, ids *[pageSize]schema.ID, set handleSet) handleSet {
	for ; ; set = set.rest() {
		var n, size int
		n, size, set = gather(&c.words, coded.rows, ids, set)
		rows.Add(size, c.words[:n]...)
		coded.reads += n
		if set == 0 {
			return 0
		}
		row := coded.rows[ids[set.first()].Slot()]
		if row == 0 {
			return set
		}
		c.add(rows, row)
		coded.reads++
	}
}

// gather lists the rows of a set of entries for as long as they are words. It returns their number, their bits, and
// the entries that are left.
//
//go:noinline
func gather(words *[pageSize]wire.Word, rows []codedRow, ids *[pageSize]schema.ID, set handleSet) (n, size int, left handleSet) {
	for ; set != 0; set = set.rest() {
		word := wire.Word(rows[ids[set.first()].Slot()])
		if word.Len() > wire.WordBits {
			break
		}
		words[n&(pageSize-1)] = word
		n, size = n+1, size+word.Len()
	}
	return n, size, set
}
