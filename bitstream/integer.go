package bitstream

import "math/bits"

// WriteBool writes one bit.
func (w *Writer) WriteBool(b bool) {
	var v uint64
	if b {
		v = 1
	}
	w.WriteBits(v, 1)
}

// ReadBool reads one bit.
func (r *Reader) ReadBool() bool { return r.ReadBits(1) != 0 }

// WriteRange writes v, which must be from lo to hi, in just enough bits for hi-lo. If lo equals hi that is none.
func (w *Writer) WriteRange(v, lo, hi int64) {
	switch {
	case lo > hi:
		w.Fail(ErrArgument)
	case v < lo || v > hi:
		w.Fail(ErrRange)
	default:
		w.WriteBits(uint64(v-lo), bits.Len64(uint64(hi-lo)))
	}
}

// ReadRange reads what WriteRange wrote. The result is never outside the range: after an error it is lo.
func (r *Reader) ReadRange(lo, hi int64) int64 {
	if lo > hi {
		r.Fail(ErrArgument)
		return lo
	}
	v := r.ReadBits(bits.Len64(uint64(hi - lo)))
	if v > uint64(hi-lo) {
		r.Fail(ErrRange)
		return lo
	}
	return lo + int64(v)
}

// WriteUvarint writes any v in an exponential Golomb code, where small numbers are short: 0 takes one bit,
// 1 and 2 take three, 3 to 6 take five, and so on.
func (w *Writer) WriteUvarint(v uint64) {
	v++
	n := uint(bits.Len64(v) - 1) // the bits of v+1 below its highest
	if 2*n+1 <= wordBits && v != 0 {
		w.WriteBits((v<<1|1)<<n, int(2*n+1))
		return
	}
	n = min(n, 64) // v+1 has 65 bits if it wrapped
	w.WriteBits(0, int(n))
	w.WriteBits(1, 1)
	w.WriteBits(v, int(n))
}

// ReadUvarint reads what WriteUvarint wrote.
func (r *Reader) ReadUvarint() uint64 {
	word := r.Peek()
	n := bits.TrailingZeros64(word)
	if 2*n+1 > wordBits {
		return r.readLongUvarint()
	}
	if r.Skip(2*n + 1); r.err != nil {
		return 0
	}
	return word>>(n+1)&(1<<n-1) + 1<<n - 1
}

func (r *Reader) readLongUvarint() uint64 {
	n := 0
	for r.err == nil && !r.ReadBool() {
		if n++; n > 64 {
			r.Fail(ErrRange)
		}
	}
	v, carry := bits.Add64(r.ReadBits(n), 1<<n-1, 0)
	if carry != 0 {
		r.Fail(ErrRange)
	}
	if r.err != nil {
		return 0
	}
	return v
}

// WriteVarint writes any v so that numbers near zero are short: 0, -1, 1, -2 go as the Uvarints 0, 1, 2, 3.
func (w *Writer) WriteVarint(v int64) { w.WriteUvarint(uint64(v<<1 ^ v>>63)) }

// ReadVarint reads what WriteVarint wrote.
func (r *Reader) ReadVarint() int64 {
	u := r.ReadUvarint()
	return int64(u>>1) ^ -int64(u&1)
}
