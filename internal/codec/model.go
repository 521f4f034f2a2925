package codec

import (
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/bitstream"
)

// A model is the codes for one block at one class of age.
//
// Its loops run for every lane of every row that is sent. They keep the stream in a register and make no calls,
// which together halve their time in BenchmarkRow.
type model struct {
	at         []uint8 // where each lane is in the row
	lanes      []lane
	predictors []predictor // for the lanes whose guess is not simply the baseline
	masks      maskCode
	text       uint32 // the lanes that hold text

	// The model's description is this run of bits in its Codes' data. A default has none.
	run
	class int
}

// wordBits is how many bits a Reader's Peek gives, and a Writer takes on its fast path.
const wordBits = 56

func (m *model) encode(w *bitstream.Writer, base, cur []int32, age int64) {
	var guesses [blockLanes]int32
	changed := m.compare(base, cur, &guesses)
	mask := m.predict(changed, base, cur, age, &guesses)
	listed := m.masks.slot(mask).word
	if changed == 0 && m.masks.canFreeze && (mask != 0 || listed.length == 0) {
		m.masks.writeEscape(w, true)
		return
	}
	if listed.length == 0 {
		m.masks.writeUnlisted(w, mask)
	}
	m.writeSymbols(w, listed, mask, base, cur, &guesses)
}

// compare makes the baseline each lane's guess, and returns the lanes that differ from it.
func (m *model) compare(base, cur []int32, guesses *[blockLanes]int32) (mask uint32) {
	cur = cur[:len(base)]
	for i, at := range slices.Backward(m.at) {
		guesses[i&lastLane] = base[at]
		mask = mask<<1 + differs(base[at], cur[at])
	}
	return mask
}

// predict improves the guesses that it can, and returns the mask with their bits set anew.
func (m *model) predict(mask uint32, base, cur []int32, age int64, guesses *[blockLanes]int32) uint32 {
	cur = cur[:len(base)]
	for i := range m.predictors {
		p := &m.predictors[i]
		guess := p.move(base, cur, age)
		if !p.holds(guess) {
			guess = p.fit(guess)
		}
		guesses[p.index&lastLane] = int32(guess)
		mask = mask&^p.bit | p.bit&-differs(int32(guess), cur[p.at])
	}
	return mask
}

// writeSymbols writes first, and then a symbol for each lane in the mask.
func (m *model) writeSymbols(w *bitstream.Writer, first word, mask uint32, base, cur []int32, guesses *[blockLanes]int32) {
	pending, size := uint64(first.bits), uint(first.length)
	var steer steering
	for mask != 0 {
		for ; mask != 0; mask &= mask - 1 {
			i := bits.TrailingZeros32(mask) & lastLane
			l := &m.lanes[i]
			v, t := cur[l.at], &l.code.words[steer.table(i)]
			if !l.holds(int64(v)) {
				w.Fail(bitstream.ErrRange)
				return
			}
			residual := l.residual(guesses[i], v)
			s := bucketOf(residual)
			if len(l.code.literals) > 0 {
				if literal := l.code.match(t, keys(base[l.at], v, residual)); literal != same {
					s = literal
				}
			}
			if t[s].length == 0 {
				s = escape
			}
			word, symbol := t[s], &l.code.symbols[s]
			if size+uint(word.total) > wordBits {
				break
			}
			steer |= symbol.steer
			pending |= (uint64(word.bits) | uint64(symbol.plain(residual))<<(word.length&63)) << (size & 63)
			size += uint(word.total)
		}
		if mask != 0 {
			w.WriteBits(pending, int(size))
			pending, size = 0, 0
		}
	}
	w.WriteBits(pending, int(size))
}

func differs(a, b int32) uint32 {
	if a != b {
		return 1
	}
	return 0
}

// decode changes the block's lanes in out, which start as the baseline's, and returns the mask.
func (m *model) decode(r *bitstream.Reader, base, out []int32, age int64, note func(field int)) uint32 {
	var outright uint32
	mask, frozen := m.masks.read(r)
	if note == nil {
		_, outright = m.applySymbols(r, mask, out, 0)
	} else {
		note(-1)
		for left, steer := mask, steering(0); left != 0; left &= left - 1 {
			var set uint32
			steer, set = m.applySymbols(r, left&-left, out, steer)
			outright |= set
			note(int(m.lanes[bits.TrailingZeros32(left)].field))
		}
	}
	if frozen {
		return 0
	}
	// The symbols were applied to the baseline and not to the guess, so that reading them waits for no prediction.
	// What is missing is the guess's move, unless the symbol set the value outright.
	out, predictors := out[:len(base)], m.predictors
	for i := range predictors {
		p := &predictors[i]
		guess := p.move(base, out, age)
		if !p.holds(guess) {
			guess = p.fit(guess)
		}
		v := int64(out[p.at])
		if outright&p.bit == 0 {
			v += guess - int64(base[p.at])
		}
		if !p.holds(v) {
			v = p.wrap(v)
		}
		out[p.at] = int32(v)
	}
	return mask
}

// applySymbols reads a symbol for each lane in the mask, and applies it to that lane of out. It returns the
// steering after them, and the lanes that were set outright.
func (m *model) applySymbols(r *bitstream.Reader, mask uint32, out []int32, steer steering) (_ steering, outright uint32) {
	for mask != 0 {
		word, left := r.Peek(), wordBits
		for ; mask != 0; mask &= mask - 1 {
			i := bits.TrailingZeros32(mask)
			l := &m.lanes[i]
			entry := l.code.entries[steer.table(i)][uint8(word)&l.peek]
			if int(entry.total) > left {
				break // the entry may be wrong, but one that fits cannot be
			}
			s := &l.code.symbols[entry.symbol]
			steer |= s.steer
			outright |= mask & -mask & uint32(s.outright)
			v := s.apply(out[l.at], uint32(word>>((entry.total-s.plainBits)&63)))
			word >>= entry.total & 63
			left -= int(entry.total)
			if !l.holds(v) {
				v = l.wrap(v)
			}
			out[l.at] = int32(v)
		}
		r.Skip(wordBits - left)
	}
	return steer, outright
}
