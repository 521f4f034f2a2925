package bitstream

import (
	"errors"
	"math/bits"
)

// Limits of a PrefixCode.
const (
	MaxCodeLength = 15
	MaxSymbols    = 4096
)

// ErrCode means that a set of code lengths or counts makes no prefix code.
var ErrCode = errors.New("bitstream: not a prefix code: too many symbols, or lengths too short or too long")

// quickBits is how many bits one table look-up decodes. Longer codes are rare by construction.
const quickBits = 8

// A PrefixCode gives each symbol, numbered from 0, a string of bits that starts no other. It is canonical: the
// lengths alone define it, so they are all that a receiver needs. It is immutable and safe for concurrent use.
type PrefixCode struct {
	words  []uint32               // by symbol: its bits in stream order<<4 | their number
	quick  [1 << quickBits]uint16 // by the next bits: symbol<<4 | length, or 0 if the code is longer
	count  [MaxCodeLength + 1]uint16
	sorted []uint16 // the symbols that have a code, in the order of their codes
}

// NewPrefixCode returns the code in which symbol i takes lengths[i] bits. A symbol of length 0 has no code.
// [CodeLengths] finds the best lengths.
func NewPrefixCode(lengths []uint8) (*PrefixCode, error) {
	if len(lengths) > MaxSymbols {
		return nil, ErrCode
	}
	c := &PrefixCode{words: make([]uint32, len(lengths))}
	for _, n := range lengths {
		if n > MaxCodeLength {
			return nil, ErrCode
		}
		c.count[n]++
	}
	var next, rank [MaxCodeLength + 2]int
	for n := 1; n <= MaxCodeLength; n++ {
		end := next[n] + int(c.count[n])
		if end > 1<<n {
			return nil, ErrCode
		}
		next[n+1], rank[n+1] = end<<1, rank[n]+int(c.count[n])
	}
	c.sorted = make([]uint16, rank[MaxCodeLength+1])
	for symbol, n := range lengths {
		if n == 0 {
			continue
		}
		word := uint32(bits.Reverse16(uint16(next[n])) >> (16 - n))
		c.words[symbol] = word<<4 | uint32(n)
		c.sorted[rank[n]] = uint16(symbol)
		next[n]++
		rank[n]++
		for i := word; n <= quickBits && i < 1<<quickBits; i += 1 << n {
			c.quick[i] = uint16(symbol)<<4 | uint16(n)
		}
	}
	return c, nil
}

// Word returns a symbol's code as WriteBits takes it. n is 0 if the symbol has none.
func (c *PrefixCode) Word(symbol int) (v uint64, n int) {
	if uint(symbol) >= uint(len(c.words)) {
		return 0, 0
	}
	return uint64(c.words[symbol] >> 4), int(c.words[symbol] & 15)
}

// WriteSymbol writes a symbol, which must have a code in c.
func (w *Writer) WriteSymbol(c *PrefixCode, symbol int) {
	v, n := c.Word(symbol)
	if n == 0 {
		w.Fail(ErrRange)
	}
	w.WriteBits(v, n)
}

// ReadSymbol reads what WriteSymbol wrote. After an error it is 0.
func (r *Reader) ReadSymbol(c *PrefixCode) int {
	word := r.Peek()
	entry := c.quick[word&(1<<quickBits-1)]
	if entry == 0 {
		if entry = c.search(word); entry == 0 {
			r.Fail(ErrRange)
		}
	}
	if r.Skip(int(entry & 15)); r.err != nil {
		return 0
	}
	return int(entry >> 4)
}

// search finds the code that starts word, a bit at a time, and returns it as quick would hold it.
func (c *PrefixCode) search(word uint64) uint16 {
	offset, rank := 0, 0 // offset counts from the first code of the length at hand
	for n := 1; n <= MaxCodeLength; n++ {
		offset = offset<<1 | int(word&1)
		word >>= 1
		if offset < int(c.count[n]) {
			return c.sorted[rank+offset]<<4 | uint16(n)
		}
		offset -= int(c.count[n])
		rank += int(c.count[n])
	}
	return 0
}
