package wire

import (
	"math"
	"math/bits"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/schema"
)

// narrowBits is the widest lane that is sent whole when it changes. A wider one is sent as a difference.
const narrowBits = 6

// An inputField codes one lane of an input against the same lane of its neighbour.
type inputField struct {
	field, lane int
	min         int64
	size        int64 // how many values it has
	width       int   // of size-1
	order       int   // of a difference's Golomb code, or -1 to send the value
}

func inputFields(t *schema.Type) (fields []inputField) {
	for i, f := range t.Fields {
		if f.Audience == schema.Server {
			continue
		}
		lo, hi, ordered := int64(f.Min), int64(f.Max), f.Kind == schema.Int || f.Kind == schema.Float
		if !ordered && f.Kind != schema.Bool && f.Kind != schema.Player {
			lo, hi = math.MinInt32, math.MaxInt32
		}
		c := inputField{field: i, min: lo, size: hi - lo + 1, width: bits.Len64(uint64(hi - lo)), order: -1}
		if ordered && c.width > narrowBits {
			c.order = c.width / 3
		}
		for c.lane = f.Lane; c.lane < f.Lane+f.Lanes && c.width > 0; c.lane++ {
			fields = append(fields, c)
		}
	}
	return fields
}

func (f *inputField) write(w *bitstream.Writer, lanes, neighbour []int32) {
	v := int64(lanes[f.lane]) - f.min
	if v < 0 || v >= f.size {
		w.Fail(bitstream.ErrRange)
	}
	d := int64(lanes[f.lane]) - int64(neighbour[f.lane])
	switch w.WriteBool(d != 0); {
	case d == 0 || f.size == 2:
	case f.order < 0:
		w.WriteBits(uint64(v), f.width)
	default:
		// The difference goes the short way round the range, which suits angles and costs the others nothing.
		if 2*d > f.size {
			d -= f.size
		} else if 2*d < -f.size {
			d += f.size
		}
		writeGolomb(w, zigzag(d)-1, f.order)
	}
}

// read changes lanes, which hold the neighbour's values.
func (f *inputField) read(r *bitstream.Reader, lanes []int32) {
	if !r.ReadBool() {
		return
	}
	v := int64(lanes[f.lane]) - f.min
	switch {
	case f.size == 2:
		v ^= 1
	case f.order < 0:
		v = r.ReadRange(0, f.size-1)
	default:
		v = (v + f.size + unzigzag(readGolomb(r, f.order, uint64(f.size-1))+1)) % f.size
	}
	lanes[f.lane] = int32(v + f.min)
}
