package codec

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/bitstream"
)

// A fitter makes the plan for one block and class from its samples: a step to sort them, one for each lane, and one
// for the masks.
// All its room is in itself.
type fitter struct {
	entropy *entropy
	block   *block
	class   int
	pool    *pool
	picks   []uint16 // the pool's samples of this class
	next    int      // step

	plan plan
	bits int64 // what the plan spends on the samples

	moves bool // the plan predicts some lane

	motion  [maxSamples]motion            // by pick
	masks   [maxSamples]uint32            // by pick
	symbols [blockLanes][maxSamples]uint8 // by lane and pick
	changes []change                      // of the lane at hand

	pickRoom   [maxSamples]uint16
	changeRoom [maxSamples]change
	tally      tally
	joint      [symbolCount + 1]histogram
}

// A motion says how a sample's block compares with its baseline.
type motion uint8

const (
	changed motion = iota
	still
	frozen // still, against some lane's guess
)

// A change is a sample in which the lane at hand is not as predicted.
type change struct {
	keys   [literalKinds]int32
	pick   uint16
	symbol uint8
}

// start reports whether there are enough samples.
func (f *fitter) start(b *block, class int, p *pool) bool {
	f.block, f.class, f.pool, f.picks, f.next = b, class, p, f.pickRoom[:0], -1
	f.bits, f.moves = 0, false
	for i, age := range p.ages {
		if classOf(int(age)) == class {
			f.picks = append(f.picks, uint16(i))
		}
	}
	f.plan.setDefault(b, class)
	return len(f.picks) >= minSamples
}

// step reports whether it did anything. The plan is whole once it does not.
func (f *fitter) step() bool {
	switch lanes := len(f.block.shapes); {
	case f.next < 0:
		f.findStill()
	case f.next < lanes:
		f.fitLane(f.next)
	case f.next == lanes:
		f.fitMasks()
	default:
		return false
	}
	f.next++
	return true
}

func (f *fitter) sample(pick int) (base, cur []int32, age int64) {
	base, cur = f.pool.sample(int(f.picks[pick]))
	return base, cur, int64(f.pool.ages[f.picks[pick]])
}

// measure returns the bits that m spends on the samples.
func (f *fitter) measure(m *model) int64 {
	var counter bitstream.Writer
	for pick := range f.picks {
		base, cur, age := f.sample(pick)
		m.encode(&counter, base, cur, age)
	}
	return int64(counter.Len())
}

func (f *fitter) findStill() {
	for pick := range f.picks {
		base, cur, _ := f.sample(pick)
		f.motion[pick], f.masks[pick] = still, 0
		if slices.ContainsFunc(f.block.at, func(at uint8) bool { return base[at] != cur[at] }) {
			f.motion[pick] = changed
		}
	}
}

func (f *fitter) fitLane(index int) {
	p, s := &f.plan.lanes[index], &f.block.shapes[index]
	switch {
	case f.class == 0:
	case s.perTick != 0:
		p.weight = f.bestWeight(s)
	case s.number:
		p.drift = f.bestDrift(s)
	}
	l := newPredictor(s, p.weight, p.drift)
	f.changes, f.moves = f.changeRoom[:0], f.moves || f.class > 0 && l.moves()
	for pick := range f.picks {
		base, cur, age := f.sample(pick)
		switch guess, v := l.guess(base, cur, age), cur[s.at]; {
		case guess == v:
		case f.motion[pick] != changed:
			f.motion[pick] = frozen
		default:
			residual := s.residual(guess, v)
			f.changes = append(f.changes, change{keys(base[s.at], v, residual), uint16(pick), bucketOf(residual)})
			f.masks[pick] |= 1 << index
		}
	}
	f.fitCode(index)
}

// trialSamples is about how many samples settle a prediction.
const trialSamples = 512

// roughCost returns about what the lane's residuals would cost, in bits, on a few of the samples.
func (f *fitter) roughCost(l predictor) (total int) {
	for pick := 0; pick < len(f.picks); pick += 1 + len(f.picks)/trialSamples {
		base, cur, age := f.sample(pick)
		if d := l.residual(l.guess(base, cur, age), cur[l.at]); d != 0 && f.motion[pick] == changed {
			total += 2 + bits.Len64(uint64(abs(d)))
		} else if d != 0 {
			total++
		}
	}
	return total
}

// bestWeight finds how the game integrates: by the mean of the two rates, by the new one, or not at all.
func (f *fitter) bestWeight(s *shape) (best int) {
	least := 0
	for i, weight := range [...]int{4, 5, 6, 8, 3, 2, 0, noRate} {
		if c := f.roughCost(newPredictor(s, weight, 0)); i == 0 || c < least {
			best, least = weight, c
		}
	}
	return best
}

// bestDrift tries the commonest change a tick among the baselines that are not zero: a falling body's, a timer's.
func (f *fitter) bestDrift(s *shape) int {
	clear(f.tally[:])
	for pick := 0; pick < len(f.picks); pick += 1 + len(f.picks)/(2*trialSamples) {
		base, cur, age := f.sample(pick)
		if from, to := base[s.at], cur[s.at]; from != 0 && from != to {
			f.tally.add(int32(s.residual(from, to)<<8/age), 0)
		}
	}
	top := slices.MaxFunc(f.tally[:], func(a, b tallySlot) int { return cmp.Compare(a.count, b.count) })
	if top.count < minSamples {
		return 0
	}
	with, without := f.roughCost(newPredictor(s, noRate, int(top.key))), f.roughCost(newPredictor(s, noRate, 0))
	if with+without/16+16 < without { // a margin, because chance alone makes some drift look good
		return int(top.key)
	}
	return 0
}

// codeLengths makes a complete code for the counts, of which the last is the escape's and is not zero.
func codeLengths(lengths []uint8, counts []uint32, limit int) {
	_ = bitstream.CodeLengths(lengths, counts, limit) // every alphabet here is smaller than its limit allows
	if last := len(lengths) - 1; !slices.ContainsFunc(lengths[:last], func(n uint8) bool { return n > 0 }) {
		lengths[last] = 0
	}
}
