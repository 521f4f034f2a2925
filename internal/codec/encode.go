package codec

import (
	"math/bits"

	"github.com/tickwire/tickwire/bitstream"
)

// misses has, for each lane of a block, its value less its guess.
type misses [blockLanes]int64

func (m *model) encode(w *bitstream.Writer, base, cur []int32, age int64) {
	var by misses
	changed := m.compare(base, cur, &by)
	mask := changed
	if len(m.predictors) > 0 {
		mask = m.predict(changed, base, cur, age, &by)
	}
	listed := m.masks.slot(mask).word
	if changed == 0 && m.masks.canFreeze && (mask != 0 || listed.length == 0) {
		m.masks.writeEscape(w, true)
		return
	}
	if listed.length == 0 {
		m.masks.writeUnlisted(w, mask)
	}
	p := pending{bits: uint64(listed.bits), size: uint(listed.length)}
	for mask != 0 {
		if mask = m.addSymbols(&p, mask, base, cur, &by); mask != 0 {
			w.WriteBits(p.bits, int(p.size))
			p.bits, p.size = 0, 0
		}
	}
	w.WriteBits(p.bits, int(p.size))
}

// compare takes the baseline for each lane's guess, and returns the lanes that differ from it.
// Inlined, it loses its registers to its caller and takes twice as long.
//
//go:noinline
func (m *model) compare(base, cur []int32, by *misses) (mask uint32) {
	cur = cur[:len(base)]
	for i, at := range m.at {
		miss := int64(cur[at]) - int64(base[at])
		by[i&lastLane] = miss
		mask = bits.RotateLeft32(mask|uint32((miss|-miss)>>63)&1, -1)
	}
	return bits.RotateLeft32(mask, len(m.at))
}

// predict improves the guesses that it can, and returns the mask with their bits set anew.
func (m *model) predict(mask uint32, base, cur []int32, age int64, by *misses) uint32 {
	cur, predictors := cur[:len(base)], m.predictors
	for i := range predictors {
		p := &predictors[i]
		guess := p.move(base, cur, age)
		if !p.holds(guess) {
			guess = p.fit(guess)
		}
		miss := int64(cur[p.at]) - guess
		by[p.index&lastLane] = miss
		mask = mask&^p.bit | p.bit&uint32((miss|-miss)>>63)
	}
	return mask
}

// pending is the bits that are not yet written, and what the symbols so far have chosen.
type pending struct {
	bits  uint64
	size  uint
	steer steering
}

// addSymbols adds a symbol for each lane in the mask for as long as they fit a word, and returns the lanes that are left.
func (m *model) addSymbols(p *pending, mask uint32, base, cur []int32, by *misses) uint32 {
	for ; mask != 0; mask &= mask - 1 {
		i := bits.TrailingZeros32(mask) & lastLane
		l := &m.lanes[i]
		code, residual := l.code, l.shortest(by[i])
		t := &code.words[p.steer.table(i)]
		s := bucketOf(residual)
		if len(code.literals) > 0 {
			if literal := code.match(t, keys(base[l.at], cur[l.at], residual)); literal != same {
				s = literal
			}
		}
		if t[s].length == 0 {
			s = escape
		}
		word, symbol := &t[s], &code.symbols[s]
		size := p.size + uint(word.total)
		if size > wordBits {
			break
		}
		p.bits |= (uint64(word.bits) | uint64(symbol.plain(residual))<<(word.length&63)) << (p.size & 63)
		p.size, p.steer = size, p.steer|symbol.steer
	}
	return mask
}
