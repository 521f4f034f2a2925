package packet

import (
	"encoding/binary"
	"math/bits"
	"time"
)

// Limits of acks.
const (
	MaxRanges = 32
	// ShortAckSpan is how far a short ack can reach beyond what its reader already knows.
	ShortAckSpan = 255
	// MaxRangeLength is the most packets that one range holds.
	MaxRangeLength = 1 << 21
	// MaxSingleAck is the size in bytes of the longest ack of one range.
	MaxSingleAck = 1 + 1 + 1 + 9 + 3

	delayUnit    = 128 * time.Microsecond
	delayUnknown = 127
)

// A Range is the packets from From up to, but without, To.
type Range struct{ From, To Number }

// The delay is a small float, 3 bits of exponent and 4 of mantissa, rounded down.
func encodeDelay(d time.Duration) byte {
	units := uint64(max(d, 0) / delayUnit)
	if units < 16 {
		return byte(units)
	}
	shift := bits.Len64(units) - 5
	return byte(min(uint64(shift)<<4+units>>shift, delayUnknown))
}

// AckDelay is how long the largest packet of a [FrameAck] had waited for this ack.
// If that was too long to say, ok is false and d is the least that it can have been.
func (f *Frame) AckDelay() (d time.Duration, ok bool) {
	units := int64(f.delay)
	if units >= 16 {
		units = (16 + units&15) << (units>>4 - 1)
	}
	return time.Duration(units) * delayUnit, f.delay != delayUnknown
}

// AppendShortAck says that every packet has arrived from the largest that the reader has seen acked up to largest.
func AppendShortAck(b []byte, largest Number, delay time.Duration) []byte {
	return append(b, typeAck|encodeDelay(delay), byte(largest))
}

// AppendAck writes an ack of the range newest and of the ranges older, which rise and do not touch.
func AppendAck(b []byte, newest Range, older []Range, delay time.Duration) []byte {
	b = append(b, typeAckRanges, encodeDelay(delay), byte(len(older)))
	b = binary.AppendUvarint(b, uint64(newest.To-1))
	b = binary.AppendUvarint(b, uint64(newest.To-newest.From-1))
	above := newest.From
	for i := len(older) - 1; i >= 0; i-- {
		b = binary.AppendUvarint(b, uint64(above-older[i].To-1))
		b = binary.AppendUvarint(b, uint64(older[i].To-older[i].From-1))
		above = older[i].From
	}
	return b
}

func (c *cursor) ackRanges() Frame {
	f := Frame{Kind: FrameAck, delay: uint8(c.varint(delayUnknown))}
	start := c.rest
	var scratch [MaxRanges]Range
	c.ranges(scratch[:0])
	if !c.bad {
		f.Data = start[:len(start)-len(c.rest)]
	}
	return f
}

func (c *cursor) ranges(out []Range) []Range {
	more := c.varint(MaxRanges - 1)
	to := c.varint(maxCount) + 1
	for {
		from := to - 1 - c.varint(min(to, MaxRangeLength)-1)
		out = append(out, Range{Number(from), Number(to)})
		if more == 0 {
			return out
		}
		if c.require(from >= 2); c.bad {
			return out
		}
		to = from - 1 - c.varint(from-2)
		more--
	}
}

// ShortAck reports whether a [FrameAck] has the short form, which means something only in the newest packet of its direction.
func (f *Frame) ShortAck() bool { return f.Data == nil }

// ShortRange is the range of a short ack, which may be empty. known is one more than the largest number acked so far, or 0.
func (f *Frame) ShortRange(known Number) Range {
	return Range{known, known + Number(uint8(f.Value+1-uint64(known)))}
}

// Ack appends the ranges of a [FrameAck] to out, newest first. known is as for [Frame.ShortRange].
// A watcher that has missed acks may pass instead one more than the largest number it has seen sent, less [ShortAckSpan],
// and then trust only the range's end.
func (f *Frame) Ack(out []Range, known Number) []Range {
	if f.ShortAck() {
		return append(out, f.ShortRange(known))
	}
	c := cursor{rest: f.Data}
	return c.ranges(out)
}
