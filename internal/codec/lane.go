package codec

import (
	"math/bits"
)

// The symbols of a lane. Their order matters: a table is chosen by which stretch of it the parent's symbol is in.
const (
	same         = 0 // the lane is as predicted, which the mask says
	firstLiteral = 1
	maxLiterals  = 12
	firstBucket  = firstLiteral + maxLiterals // the size of the residual: 1, 2, 3, 4-5, 6-7, 8-11, 12-15, 16-23...
	buckets      = 62
	escape       = firstBucket + buckets // the residual in full
	symbolCount  = escape + 1
)

const (
	laneCodeLimit = 8 // bits in a symbol's code, so that one small table decodes it
	maxTables     = 4
	fullWeight    = 8              // a prediction weighs the new rate against the old in eighths
	noRate        = fullWeight + 1 // as a weight: ignore the rate
)

// A lane is how one lane is predicted and coded.
type lane struct {
	shape
	// What a tick adds, in 2^-32 units: for each unit of the baseline's rate and of the new rate,
	// and for a baseline that is not zero.
	oldRate, newRate, drift int64

	code *laneCode
}

func newLane(s *shape, weight, drift int) lane {
	l := lane{shape: *s, drift: int64(drift) << 24}
	if weight != noRate {
		l.oldRate, l.newRate = s.perTick*int64(fullWeight-weight), s.perTick*int64(weight)
	}
	return l
}

func (l *lane) moves() bool { return l.oldRate|l.newRate|l.drift != 0 }

// predict returns the lane's likeliest value. Of cur it uses only the rate. An overflow makes a bad guess, but
// the same one at both ends.
func (l *lane) predict(base, cur []int32, age int64) int32 {
	from := base[l.at]
	step := int64(base[l.rate])*l.oldRate + int64(cur[l.rate])*l.newRate + int64(differs(from, 0))*l.drift
	v := int64(from) + (step*age+1<<31)>>32
	switch {
	case l.holds(v):
		return int32(v)
	case l.wraps:
		return int32(l.wrap(v))
	case v < l.min:
		return int32(l.min)
	}
	return int32(l.min + int64(l.span) - 1)
}

// A literal is a change that is common enough to have a symbol of its own.
type literal struct {
	kind  int
	value int32
}

// The kinds of literal, which index the result of keys.
const (
	add = iota
	set
	flip
	literalKinds
)

// keys returns, for each kind of literal, the value that would turn guess into v.
func keys(guess, v int32, residual int64) [literalKinds]int32 {
	return [...]int32{add: int32(residual), set: v, flip: guess ^ v}
}

// bucketOf returns the symbol for a residual that is not 0, and its plain bits: the sign, then the place in the bucket.
func bucketOf(residual int64) (s uint8, plain uint64) {
	sign := residual >> 63
	size := uint64(residual ^ sign - sign)
	n := uint(bits.Len64(size|2)-2) % 32
	return firstBucket - 1 + uint8(2*n) + uint8(size>>n), size&(1<<n-1)<<1 | uint64(sign&1)
}

// describe returns the symbol and the plain bits that turn guess into v under table t.
func (l *lane) describe(t *table, guess, v int32) (s uint8, plain uint64) {
	residual := l.residual(guess, v)
	keys := keys(guess, v, residual)
	for i, lit := range l.code.literals {
		if keys[lit.kind] == lit.value && t.words[firstLiteral+i].length != 0 {
			return uint8(firstLiteral + i), 0
		}
	}
	if s, plain = bucketOf(residual); s < escape && t.words[s].length != 0 {
		return s, plain
	}
	if residual < 0 {
		residual += int64(l.span)
	}
	return escape, uint64(residual - 1)
}

// escapeBits returns how many bits tell a value from all others but the guess.
func (s *shape) escapeBits() uint8 { return uint8(bits.Len64(max(s.span, 2) - 2)) }

// A symbol holds its meaning in a form that needs no branch: (guess&keep)^flip, plus or minus an amount.
type symbol struct {
	keep, flip int32
	least      int32 // of the amount, which the plain bits add to; a bucket's is stored less one, to fit
	plainBits  uint8
	signed     uint8 // 1 if the first plain bit is the amount's sign
}

// apply returns the value that the symbol makes of guess, before wrapping. The symbol's code and its plain bits
// are the first length bits of word.
func (s *symbol) apply(guess int32, word uint64, length uint8) int64 {
	plain := int64(word & (1<<(length%64) - 1) >> ((length - s.plainBits) % 64))
	signed := int64(s.signed)
	sign := plain & signed
	amount := int64(s.least) + signed + plain>>(signed&1)
	return int64(guess&s.keep^s.flip) + (amount ^ -sign + sign)
}

// commonSymbols holds the symbols that mean the same in every lane.
var commonSymbols = func() (symbols [symbolCount]symbol) {
	for s := range symbols {
		symbols[s].keep = -1
	}
	for b := range buckets {
		n := max(b-1, 0) / 2
		symbols[firstBucket+b] = symbol{keep: -1, least: int32(int64(b+1-2*n)<<n - 1), plainBits: uint8(n + 1), signed: 1}
	}
	symbols[escape].least = 1
	return symbols
}()

func (lit literal) symbol() symbol {
	switch lit.kind {
	case add:
		return symbol{keep: -1, least: lit.value}
	case set:
		return symbol{flip: lit.value}
	default:
		return symbol{keep: -1, flip: lit.value}
	}
}

// A laneCode is a lane's symbols and their codes.
type laneCode struct {
	parent   uint8              // the lane of the block whose symbol chooses the table
	choose   [symbolCount]uint8 // by that symbol
	tables   []table
	literals []literal
	symbols  [symbolCount]symbol
}

func (c *laneCode) table(symbols *[blockLanes]uint8) *table {
	return &c.tables[c.choose[symbols[c.parent%blockLanes]]]
}

// A table is one prefix code for a lane's symbols.
type table struct {
	entries [1 << laneCodeLimit]uint16 // by the next bits: symbol<<8 | the length of its code and its plain bits
	words   [symbolCount]word
}
