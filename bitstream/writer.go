package bitstream

import "encoding/binary"

// A Writer appends bits to a buffer. The zero value has no room, but still counts: see [Writer.Len].
type Writer struct {
	buf  []byte
	pos  uint   // bits written; past the buffer's end once it is full
	fast uint   // while pos is below this, a whole word fits at pos; 0 after an error
	part uint64 // the bits of the unfinished byte, which buf also holds
	err  error  // never ErrFull, which follows from pos so that Rewind can undo it
}

// NewWriter returns a Writer that fills buf from its start, up to len(buf). It may overwrite all of buf.
func NewWriter(buf []byte) *Writer {
	return &Writer{buf: buf, fast: fastLimit(buf)}
}

func fastLimit(b []byte) uint { return uint(max(len(b)-7, 0)) * 8 }

// Reset empties the Writer and clears its error. It keeps its buffer.
func (w *Writer) Reset() { w.ResetTo(w.buf) }

// ResetTo is Reset onto another buffer.
func (w *Writer) ResetTo(buf []byte) { *w = Writer{buf: buf, fast: fastLimit(buf)} }

// WriteBits writes the low n bits of v, for n from 0 to 64.
func (w *Writer) WriteBits(v uint64, n int) { w.put(v, uint(n), putWord, putSlowly) }

// put takes its two paths as parameters because the inliner charges far less for calling a parameter than a
// function. That keeps WriteBits inlinable, and putWord is then inlined in its turn.
func (w *Writer) put(v uint64, n uint, fast, slow func(*Writer, uint64, uint)) {
	if n <= wordBits && w.pos < w.fast {
		fast(w, v, n)
	} else {
		slow(w, v, n)
	}
}

// putWord always stores a whole word, so it has no branch on where one ends for the CPU to mispredict.
func putWord(w *Writer, v uint64, n uint) {
	pos := w.pos
	v = w.part | v&lowBits[n]<<(pos&7)
	w.pos, w.part = pos+n, v>>((pos&7+n)&56)
	binary.LittleEndian.PutUint64(w.buf[pos>>3:pos>>3+8], v)
}

func putSlowly(w *Writer, v uint64, n uint) {
	switch {
	case n > 64:
		w.Fail(ErrArgument)
	case w.err != nil:
	case w.pos+n > uint(len(w.buf))*8:
		w.pos += n
	case n > wordBits:
		w.WriteBits(v, 32)
		w.WriteBits(v>>32, int(n-32))
	default:
		v = w.part | v&(1<<n-1)<<(w.pos&7)
		w.part = v >> ((w.pos&7 + n) & 56)
		for i := w.pos >> 3; i < (w.pos+n+7)>>3; i++ {
			w.buf[i] = byte(v)
			v >>= 8
		}
		w.pos += n
	}
}

// Splice appends n bits of src, starting at its bit number from. To splice what another Writer wrote, pass its
// Bytes, or its whole buffer, which is faster for the last few bytes.
func (w *Writer) Splice(src []byte, from, n int) {
	if from < 0 || n < 0 || n > len(src)*8-from {
		w.Fail(ErrArgument)
		return
	}
	at, left := uint(from), uint(n)
	pos, part := w.pos, w.part
	if pos+left >= w.fast || at+left >= fastLimit(src) {
		w.spliceNearEnd(src, at, left)
		return
	}
	if w.pos = pos + left; at&7 == 0 && left > 128 {
		whole := left &^ 63
		part = shiftWords(w.buf[pos>>3:], src[at>>3:][:whole>>3], part, pos&7)
		at, pos, left = at+whole, pos+whole, left-whole
	}
	for ; left > wordBits; left -= wordBits {
		v := part | binary.LittleEndian.Uint64(src[at>>3:at>>3+8])>>(at&7)&(1<<wordBits-1)<<(pos&7)
		binary.LittleEndian.PutUint64(w.buf[pos>>3:pos>>3+8], v)
		part = v >> wordBits
		at += wordBits
		pos += wordBits
	}
	v := part | binary.LittleEndian.Uint64(src[at>>3:at>>3+8])>>(at&7)&(1<<left-1)<<(pos&7)
	binary.LittleEndian.PutUint64(w.buf[pos>>3:pos>>3+8], v)
	w.part = v >> ((pos&7 + left) & 56)
}

// shiftWords copies whole words in after the shift bits of part, and returns as many bits that are left over.
func shiftWords(dst, src []byte, part uint64, shift uint) uint64 {
	dst = dst[:len(src)]
	for i := 0; i < len(src)-7; i += 8 {
		v := binary.LittleEndian.Uint64(src[i : i+8])
		binary.LittleEndian.PutUint64(dst[i:i+8], part|v<<(shift&7))
		part = v >> 56 >> (8 - shift&7)
	}
	return part
}

func (w *Writer) spliceNearEnd(src []byte, at, left uint) {
	for left > 0 {
		n := min(left, wordBits)
		w.WriteBits(load(src, at), int(n))
		at += n
		left -= n
	}
}

// Align writes zeros up to the next byte boundary.
func (w *Writer) Align() { w.WriteBits(0, int(-w.pos&7)) }

// Len returns how many bits were written. It goes on counting when the buffer is full, and then tells how
// many were needed.
func (w *Writer) Len() int { return int(w.pos) }

// Free returns how many more bits fit, which is negative once the buffer is full.
func (w *Writer) Free() int { return len(w.buf)*8 - int(w.pos) }

// Rewind drops what was written after an earlier result of Len. If that is what filled the buffer, ErrFull goes
// with it, so a caller can try a value and take it back. Other errors stay.
func (w *Writer) Rewind(length int) {
	if uint(length) > w.pos {
		w.Fail(ErrArgument)
		return
	}
	w.pos, w.part = uint(length), 0
	if i := length >> 3; i < len(w.buf) && length&7 != 0 {
		w.buf[i] &= 1<<(length&7) - 1
		w.part = uint64(w.buf[i])
	}
}

// Patch replaces the n bits at an earlier position with the low n bits of v: a count, say, that is known only
// after what it counts.
func (w *Writer) Patch(at int, v uint64, n int) {
	if uint(n) > 64 || at < 0 || at > w.Len()-n {
		w.Fail(ErrArgument)
	}
	if w.err != nil || n > len(w.buf)*8-at {
		return
	}
	for n > 0 {
		take := min(n, 8-at&7)
		mask := byte(1<<take-1) << (at & 7)
		w.buf[at>>3] = w.buf[at>>3]&^mask | byte(v)<<(at&7)&mask
		v, at, n = v>>take, at+take, n-take
	}
	w.Rewind(w.Len()) // the unfinished byte may have changed
}

// Bytes returns what was written, padded with zero bits to a whole byte, or nil after an error. It is the start of
// the Writer's buffer, not a copy. Writing may go on afterwards.
func (w *Writer) Bytes() []byte {
	if w.Err() != nil {
		return nil
	}
	return w.buf[:(w.pos+7)>>3]
}

// Err returns the first error, or nil.
func (w *Writer) Err() error {
	if w.Free() < 0 {
		return ErrFull
	}
	return w.err
}

// Fail stops the Writer with an error of the caller's own, unless it has one already or err is nil.
func (w *Writer) Fail(err error) {
	if w.err == nil && err != nil {
		w.err, w.fast = err, 0
	}
}
