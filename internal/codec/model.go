package codec

import (
	"math/bits"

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
