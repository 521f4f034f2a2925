package bench

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/tickwire/tickwire/bitstream"
)

// A kind writes a round of values and reads them back. Each has its own loops, so that the calls are direct and
// inline as they would in a user's code.
type kind struct {
	name  string
	write func(*bitstream.Writer)
	read  func(*bitstream.Reader) (sum uint64)
	sum   uint64 // what read must return
}

// maxValueBytes is room for a value of any kind.
const maxValueBytes = 40

// draw returns a round of values and their sum.
func draw(value func(i int) uint64) (values []uint64, sum uint64) {
	values = make([]uint64, valuesPerRound)
	for i := range values {
		values[i] = value(i)
		sum += values[i]
	}
	return values, sum
}

func newKinds() ([]kind, error) {
	random := rand.New(rand.NewPCG(1, 1))
	symbols, err := symbolKind(random)
	return []kind{
		rawKind(random), boolKind(random), rangeKind(random), floatKind(random), angleKind(random),
		uvarintKind(random), varintKind(random), symbols, stringKind(random), spliceKind(random),
	}, err
}

func rawKind(random *rand.Rand) kind {
	widths, _ := draw(func(int) uint64 { return 1 + random.Uint64N(32) })
	values, sum := draw(func(i int) uint64 { return random.Uint64N(1 << widths[i]) })
	return kind{"1 to 32 raw bits", func(w *bitstream.Writer) {
		for i, v := range values {
			w.WriteBits(v, int(widths[i]))
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		for _, n := range widths {
			sum += r.ReadBits(int(n))
		}
		return sum
	}, sum}
}

func boolKind(random *rand.Rand) kind {
	values, sum := draw(func(int) uint64 { return random.Uint64N(2) })
	return kind{"bool", func(w *bitstream.Writer) {
		for _, v := range values {
			w.WriteBool(v == 1)
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		for range valuesPerRound {
			var v uint64
			if r.ReadBool() {
				v = 1
			}
			sum += v
		}
		return sum
	}, sum}
}

func rangeKind(random *rand.Rand) kind {
	values, sum := draw(func(int) uint64 { return uint64(random.Int64N(2001) - 1000) })
	return kind{"ranged integer", func(w *bitstream.Writer) {
		for _, v := range values {
			w.WriteRange(int64(v), -1000, 1000)
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		for range valuesPerRound {
			sum += uint64(r.ReadRange(-1000, 1000))
		}
		return sum
	}, sum}
}

func floatKind(random *rand.Rand) kind {
	centimetres, sum := draw(func(int) uint64 { return random.Uint64N(100_000) })
	return kind{"quantised float", func(w *bitstream.Writer) {
		for _, v := range centimetres {
			w.WriteFloat(float64(int64(v))*0.01, 0, 1000, 0.01)
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		for range valuesPerRound {
			sum += uint64(int64(r.ReadFloat(0, 1000, 0.01)*100 + 0.5))
		}
		return sum
	}, sum}
}

func angleKind(random *rand.Rand) kind {
	const width, step = 12, 2 * math.Pi / 4096
	steps, sum := draw(func(int) uint64 { return random.Uint64N(1 << width) })
	return kind{"angle", func(w *bitstream.Writer) {
		for _, v := range steps {
			w.WriteAngle(float64(int64(v))*step, width)
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		for range valuesPerRound {
			sum += uint64(int64(r.ReadAngle(width)*(1/step) + 0.5))
		}
		return sum
	}, sum}
}

func uvarintKind(random *rand.Rand) kind {
	values, sum := draw(func(int) uint64 { return random.Uint64N(1 << random.IntN(17)) })
	return kind{"unsigned varint", func(w *bitstream.Writer) {
		for _, v := range values {
			w.WriteUvarint(v)
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		for range valuesPerRound {
			sum += r.ReadUvarint()
		}
		return sum
	}, sum}
}

func varintKind(random *rand.Rand) kind {
	values, sum := draw(func(int) uint64 { return uint64(int16(random.Uint32()) >> random.IntN(16)) })
	return kind{"signed varint", func(w *bitstream.Writer) {
		for _, v := range values {
			w.WriteVarint(int64(v))
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		for range valuesPerRound {
			sum += uint64(r.ReadVarint())
		}
		return sum
	}, sum}
}

func symbolKind(random *rand.Rand) (kind, error) {
	// Each symbol is about half as common as the one before it.
	values, sum := draw(func(int) uint64 { return uint64(bits.TrailingZeros16(uint16(random.Uint32()))) })
	counts, lengths := make([]uint32, 17), make([]uint8, 17)
	for _, v := range values {
		counts[v]++
	}
	if err := bitstream.CodeLengths(lengths, counts, bitstream.MaxCodeLength); err != nil {
		return kind{}, err
	}
	code, err := bitstream.NewPrefixCode(lengths)
	return kind{"prefix code", func(w *bitstream.Writer) {
		for _, v := range values {
			w.WriteSymbol(code, int(v))
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		for range valuesPerRound {
			sum += uint64(r.ReadSymbol(code))
		}
		return sum
	}, sum}, err
}

func stringKind(random *rand.Rand) kind {
	const text = "a name or a short line of chat.."
	lengths, sum := draw(func(int) uint64 { return random.Uint64N(uint64(len(text)) + 1) })
	return kind{"string, 0 to 32 bytes", func(w *bitstream.Writer) {
		for _, n := range lengths {
			w.WriteString(text[:n], len(text))
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		var room [len(text)]byte
		for range valuesPerRound {
			sum += uint64(len(r.AppendString(room[:0], len(text))))
		}
		return sum
	}, sum}
}

// spliceKind copies runs the size of a coded row, from places all over a buffer.
func spliceKind(random *rand.Rand) kind {
	source := make([]byte, 4096)
	for i := range source {
		source[i] = byte(random.Uint32())
	}
	starts, _ := draw(func(int) uint64 { return random.Uint64N(8 * 4000) })
	lengths, _ := draw(func(int) uint64 { return 16 + random.Uint64N(49) })
	_, sum := draw(func(i int) uint64 {
		r := bitstream.NewReader(source)
		r.Skip(int(starts[i]))
		return r.ReadBits(int(lengths[i]))
	})
	return kind{"splice, 16 to 64 bits", func(w *bitstream.Writer) {
		for i, from := range starts {
			w.Splice(source, int(from), int(lengths[i]))
		}
	}, func(r *bitstream.Reader) (sum uint64) {
		for _, n := range lengths {
			sum += r.ReadBits(int(n))
		}
		return sum
	}, sum}
}
