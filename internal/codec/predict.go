package codec

const (
	fullWeight = 8              // a prediction weighs the new rate against the old in eighths
	noRate     = fullWeight + 1 // as a weight: ignore the rate
)

// A predictor guesses a lane's value from its baseline and from its rate.
type predictor struct {
	lane
	// What a tick adds, in 2^-32 units: for each unit of the baseline's rate and of the new rate,
	// and for a baseline that is not zero.
	oldRate, newRate, drift int64

	bit   uint32 // the lane's, in a mask
	index uint8  // in its block
	rate  uint8
	wraps bool
}

func newPredictor(s *shape, weight, drift int) predictor {
	p := predictor{lane: s.lane, drift: int64(drift) << 24, rate: s.rate, wraps: s.wraps}
	if weight != noRate {
		p.oldRate, p.newRate = s.perTick*int64(fullWeight-weight), s.perTick*int64(weight)
	}
	return p
}

func (p *predictor) moves() bool { return p.oldRate|p.newRate|p.drift != 0 }

// move returns where the lane is headed, which may be out of range. Of cur it uses only the rate. An overflow
// makes a bad guess, but the same one at both ends.
func (p *predictor) move(base, cur []int32, age int64) int64 {
	from := base[p.at]
	step := int64(base[p.rate])*p.oldRate + int64(cur[p.rate])*p.newRate + int64(differs(from, 0))*p.drift
	return int64(from) + (step*age+1<<31)>>32
}

// fit brings a move that is out of range back into it.
func (p *predictor) fit(v int64) int64 {
	if p.wraps {
		return p.wrap(v)
	}
	return min(max(v, p.min), p.min+int64(p.span)-1)
}

// guess is move and fit in one, for where a call does not matter.
func (p *predictor) guess(base, cur []int32, age int64) int32 {
	v := p.move(base, cur, age)
	if !p.holds(v) {
		v = p.fit(v)
	}
	return int32(v)
}
