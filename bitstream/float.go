package bitstream

import "math"

// maxSteps keeps every step of a range exact in a float64.
const maxSteps = 1 << 52

// steps returns how many steps lead from lo to hi, of which the last may be short.
func steps(lo, hi, step float64) (n int64, ok bool) {
	// The slack keeps a quotient such as 1.1/0.1, which is a hair over 11, from gaining a step.
	f := math.Ceil((hi - lo) / step * (1 - 0x1p-50))
	return int64(f), step > 0 && step <= math.MaxFloat64 && lo <= hi && f <= maxSteps
}

// WriteFloat writes v, which must be from lo to hi, as the nearest whole number of steps above lo.
// It comes back within half a step. NaN is out of range.
func (w *Writer) WriteFloat(v, lo, hi, step float64) {
	n, ok := steps(lo, hi, step)
	switch {
	case !ok:
		w.Fail(ErrArgument)
	case v >= lo && v <= hi:
		w.WriteRange(min(int64((v-lo)/step+0.5), n), 0, n)
	default:
		w.Fail(ErrRange)
	}
}

// ReadFloat reads what WriteFloat wrote, with the same result on every CPU. After an error it is lo.
func (r *Reader) ReadFloat(lo, hi, step float64) float64 {
	n, ok := steps(lo, hi, step)
	if !ok {
		r.Fail(ErrArgument)
		return lo
	}
	// The conversion forbids a fused multiply-add, which rounds differently.
	return min(lo+float64(float64(r.ReadRange(0, n))*step), hi)
}

// maxAngleBits is far finer than any game needs, and well within a float64's precision.
const maxAngleBits = 32

// WriteAngle writes any finite angle, in radians, as the nearest of 2^n directions, for n from 1 to 32.
func (w *Writer) WriteAngle(radians float64, n int) {
	turns := radians / (2 * math.Pi)
	turns -= math.Floor(turns)
	switch {
	case n < 1 || n > maxAngleBits:
		w.Fail(ErrArgument)
	case math.IsNaN(turns):
		w.Fail(ErrRange)
	default:
		w.WriteBits(uint64(int64(turns*float64(int64(1)<<n)+0.5)), n)
	}
}

// ReadAngle reads what WriteAngle wrote, as radians from 0 up to but not including 2π.
func (r *Reader) ReadAngle(n int) float64 {
	if n < 1 || n > maxAngleBits {
		r.Fail(ErrArgument)
		return 0
	}
	return float64(int64(r.ReadBits(n))) / float64(int64(1)<<n) * (2 * math.Pi)
}
