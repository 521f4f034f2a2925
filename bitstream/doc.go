// Package bitstream packs values into as few bits as they need, and reads them back.
//
// A [Writer] fills a buffer that the caller owns and a [Reader] walks one. Neither allocates, and both can be
// kept as values and pointed at the next buffer. The stream does not describe itself: the reader makes the same
// calls as the writer, in the same order and with the same ranges.
//
//	w := bitstream.NewWriter(buf)
//	w.WriteBool(alive)
//	w.WriteRange(health, 0, 100)
//	w.WriteAngle(yaw, 10)
//	if err := w.Err(); err != nil { ... }
//	send(w.Bytes())
//
// Errors stick. After the first one a Writer writes nothing and a Reader returns zeros, or the nearest value that
// the call allows, so check Err once at the end. No buffer, value or width makes either panic.
//
// Bits fill each byte from its lowest bit up, and a value goes lowest bit first. PROTOCOL.md gives every coding
// to the bit.
package bitstream

import "errors"

// The errors of a Writer or a Reader.
var (
	// ErrFull means that more was written than the buffer holds.
	ErrFull = errors.New("bitstream: the buffer is full")
	// ErrShort means that a read went past the end of the data.
	ErrShort = errors.New("bitstream: the data ends too soon")
	// ErrLong means that Finish found more than padding after the last value.
	ErrLong = errors.New("bitstream: there is data after the last value")
	// ErrRange means that a value is outside its range, or that the bits are no valid code.
	ErrRange = errors.New("bitstream: a value is out of range")
	// ErrArgument means that a width, range, step or position makes no sense, whatever the data.
	ErrArgument = errors.New("bitstream: invalid width, range or position")
)

// wordBits is how many bits one 8-byte load or store can move at any bit offset.
const wordBits = 56

// lowBits[n] has its low n bits set.
var lowBits = func() (masks [wordBits + 1]uint64) {
	for n := range masks {
		masks[n] = 1<<n - 1
	}
	return masks
}()
