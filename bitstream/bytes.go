package bitstream

import (
	"encoding/binary"
	"slices"
)

// WriteBytes writes all of p, at any bit position, and not its length.
func (w *Writer) WriteBytes(p []byte) {
	if w.pos&7 == 0 && w.err == nil && len(p)*8 <= w.Free() {
		w.pos += 8 * uint(copy(w.buf[w.pos>>3:], p))
		return
	}
	w.Splice(p, 0, len(p)*8)
}

// ReadBytes fills p, with zeros after an error.
func (r *Reader) ReadBytes(p []byte) {
	pos := r.pos
	if r.Skip(len(p) * 8); r.err != nil {
		clear(p)
		return
	}
	if pos&7 == 0 {
		copy(p, r.data[pos>>3:])
		return
	}
	for ; len(p) >= 8; p, pos = p[7:], pos+wordBits {
		binary.LittleEndian.PutUint64(p, load(r.data, pos))
	}
	v := load(r.data, pos)
	for i := range p {
		p[i] = byte(v >> (8 * i))
	}
}

// WriteString writes the length of s, which must be at most limit bytes, and then those bytes.
func (w *Writer) WriteString(s string, limit int) {
	w.WriteRange(int64(len(s)), 0, int64(limit))
	w.WriteBytes([]byte(s))
}

// AppendString reads what WriteString wrote and appends it to dst. It allocates only if dst lacks the room, and
// never more than the data holds. The bytes are whatever was sent, and need not be valid UTF-8.
func (r *Reader) AppendString(dst []byte, limit int) []byte {
	n := int(r.ReadRange(0, int64(limit)))
	if n > r.Remaining()/8 {
		r.Fail(ErrShort)
		return dst
	}
	dst = slices.Grow(dst, n)[:len(dst)+n]
	r.ReadBytes(dst[len(dst)-n:])
	return dst
}

// ReadString is AppendString for a caller who wants a string, and accepts its allocation.
func (r *Reader) ReadString(limit int) string {
	var short [64]byte
	return string(r.AppendString(short[:0], limit))
}
