package bitstream_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/bitstream"
)

// BenchmarkBits moves 16,384 values of 1 to 32 bits. "tickwire bench bitstream" covers the other kinds of value.
func BenchmarkBits(b *testing.B) {
	const count = 16384
	random := rand.New(rand.NewPCG(1, 1))
	values, widths := make([]uint64, count), make([]int, count)
	for i := range values {
		values[i], widths[i] = random.Uint64(), 1+random.IntN(32)
	}
	w := bitstream.NewWriter(make([]byte, 4*count))
	writeAll(w, values, widths)
	r, spliced := bitstream.NewReader(w.Bytes()), bitstream.NewWriter(make([]byte, 4*count))
	run := func(name string, round func()) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(w.Bytes())))
			for b.Loop() {
				round()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/count, "ns/value")
		})
	}
	run("write", func() { writeAll(w, values, widths) })
	run("read", func() { readAll(r, values, widths) })
	run("splice", func() { spliceAll(spliced, w.Bytes(), widths) })
	require.NoError(b, r.Err())
	require.NoError(b, spliced.Err())
}

func writeAll(w *bitstream.Writer, values []uint64, widths []int) {
	w.Reset()
	for i, n := range widths {
		w.WriteBits(values[i], n)
	}
}

func readAll(r *bitstream.Reader, values []uint64, widths []int) {
	r.Reset()
	for i, n := range widths {
		values[i] = r.ReadBits(n)
	}
}

func spliceAll(w *bitstream.Writer, src []byte, widths []int) {
	w.Reset()
	for _, n := range widths {
		w.Splice(src, w.Len(), n)
	}
}
