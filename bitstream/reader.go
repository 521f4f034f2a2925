package bitstream

import "encoding/binary"

// A Reader takes bits from a buffer, which it never changes. The zero value is empty.
// A copy of a Reader goes on from the same place by itself, which is how to look ahead.
type Reader struct {
	data []byte
	pos  uint // bits read; never past the data's end
	fast uint // while pos is below this, a whole word can be loaded at pos; 0 after an error
	err  error
}

// NewReader returns a Reader at the start of data.
func NewReader(data []byte) *Reader {
	return &Reader{data: data, fast: fastLimit(data)}
}

// Reset goes back to the start of the data and clears the error.
func (r *Reader) Reset() { r.ResetTo(r.data) }

// ResetTo is Reset onto other data.
func (r *Reader) ResetTo(data []byte) { *r = Reader{data: data, fast: fastLimit(data)} }

// ReadBits reads n bits, for n from 0 to 64.
func (r *Reader) ReadBits(n int) uint64 { return r.take(uint(n), takeSlowly) }

// take is given its slow path for the same reason as Writer.put.
func (r *Reader) take(n uint, slow func(*Reader, uint) uint64) uint64 {
	pos := r.pos
	if n > wordBits || pos >= r.fast {
		return slow(r, n)
	}
	r.pos += n
	return binary.LittleEndian.Uint64(r.data[pos>>3:pos>>3+8]) >> (pos & 7) & lowBits[n]
}

func takeSlowly(r *Reader, n uint) uint64 {
	pos := r.pos
	// Within the last word of a healthy Reader, which is where much of a short message is.
	if last := len(r.data) - 8; r.fast != 0 && n <= wordBits && pos+n <= uint(len(r.data))*8 {
		r.pos += n
		return binary.LittleEndian.Uint64(r.data[last:]) >> ((pos - uint(last)*8) & 63) & lowBits[n]
	}
	if n > 64 {
		r.Fail(ErrArgument)
	}
	if skipSlowly(r, n); r.err != nil {
		return 0
	}
	v := load(r.data, pos)
	if n > wordBits {
		v |= load(r.data, pos+32) << 32
	}
	return v & (1<<n - 1)
}

// load returns at least 57 bits from bit pos on, which must not be past the end. Zeros follow the end.
func load(data []byte, pos uint) uint64 {
	if len(data) >= 8 {
		i := min(pos>>3, uint(len(data)-8))
		return binary.LittleEndian.Uint64(data[i:]) >> (pos - i*8)
	}
	var v uint64
	for i, b := range data {
		v |= uint64(b) << (i * 8)
	}
	return v >> pos
}

// Peek returns the next 56 bits without reading them. Bits past the end of the data are zero, and so is
// everything after an error. With Skip it lets a decoder take several codes from one word.
func (r *Reader) Peek() uint64 { return r.peek(peekSlowly) & (1<<wordBits - 1) }

func (r *Reader) peek(slow func(*Reader) uint64) uint64 {
	if r.pos >= r.fast {
		return slow(r)
	}
	return binary.LittleEndian.Uint64(r.data[r.pos>>3:r.pos>>3+8]) >> (r.pos & 7)
}

func peekSlowly(r *Reader) uint64 {
	if r.err != nil {
		return 0
	}
	return load(r.data, r.pos)
}

// Skip passes over n bits.
func (r *Reader) Skip(n int) { r.skip(uint(n), skipSlowly) }

func (r *Reader) skip(n uint, slow func(*Reader, uint)) {
	if n > wordBits || r.pos >= r.fast {
		slow(r, n)
		return
	}
	r.pos += n
}

func skipSlowly(r *Reader, n uint) {
	switch {
	case r.err != nil:
	case int(n) < 0:
		r.Fail(ErrArgument)
	case int(n) > r.Remaining():
		r.Fail(ErrShort)
	default:
		r.pos += n
	}
}

// Align passes over the padding up to the next byte boundary, which must be zeros.
func (r *Reader) Align() {
	if r.ReadBits(int(-r.pos&7)) != 0 {
		r.Fail(ErrRange)
	}
}

// Pos returns how many bits were read. After an error it stays where that happened.
func (r *Reader) Pos() int { return int(r.pos) }

// Remaining returns how many bits are left, padding included.
func (r *Reader) Remaining() int { return len(r.data)*8 - int(r.pos) }

// Err returns the first error, or nil.
func (r *Reader) Err() error { return r.err }

// Finish is Err for a message that should be over: anything left but the zero padding of the last byte is ErrLong.
func (r *Reader) Finish() error {
	if r.Remaining() >= 8 || r.Peek() != 0 {
		r.Fail(ErrLong)
	}
	return r.err
}

// Fail stops the Reader with an error of the caller's own, unless it has one already or err is nil.
func (r *Reader) Fail(err error) {
	if r.err == nil && err != nil {
		r.err, r.fast = err, 0
	}
}
