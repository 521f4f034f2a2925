package bitstream_test

import (
	"errors"
	"math"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tickwire/tickwire/bitstream"
)

// A model is a bit string kept the plainest way.
type model []bool

func (m model) with(v uint64, n int) model {
	for i := range n {
		m = append(m, v>>i&1 == 1)
	}
	return m
}

func (m model) bytes() []byte {
	out := make([]byte, (len(m)+7)/8)
	for i, bit := range m {
		if bit {
			out[i/8] |= 1 << (i % 8)
		}
	}
	return out
}

func modelOf(data []byte) (m model) {
	for _, b := range data {
		m = m.with(uint64(b), 8)
	}
	return m
}

func TestWriterAgreesWithABitByBitModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := rapid.IntRange(0, 80).Draw(t, "room")
		backing := make([]byte, room+8)
		for i := range backing {
			backing[i] = 0xff
		}
		w, m := bitstream.NewWriter(backing[:room]), model{}
		t.Repeat(map[string]func(*rapid.T){
			"bits": func(t *rapid.T) {
				v, n := rapid.Uint64().Draw(t, "v"), rapid.IntRange(0, 64).Draw(t, "n")
				w.WriteBits(v, n)
				m = m.with(v, n)
			},
			"bytes": func(t *rapid.T) {
				p := rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "p")
				w.WriteBytes(p)
				m = append(m, modelOf(p)...)
			},
			"splice": func(t *rapid.T) {
				p := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "p")
				from := rapid.IntRange(0, len(p)*8).Draw(t, "from")
				n := rapid.IntRange(0, len(p)*8-from).Draw(t, "n")
				w.Splice(p, from, n)
				m = append(m, modelOf(p)[from:from+n]...)
			},
			"align": func(*rapid.T) {
				w.Align()
				m = m.with(0, -len(m)&7)
			},
			"rewind": func(t *rapid.T) {
				to := rapid.IntRange(0, len(m)).Draw(t, "to")
				if len(m) > room*8 {
					to = 0 // only a position that Len returned is sure to hold what was written
				}
				w.Rewind(to)
				m = m[:to]
			},
			"patch": func(t *rapid.T) {
				at := rapid.IntRange(0, len(m)).Draw(t, "at")
				v, n := rapid.Uint64().Draw(t, "v"), rapid.IntRange(0, min(64, len(m)-at)).Draw(t, "n")
				w.Patch(at, v, n)
				copy(m[at:], model{}.with(v, n))
			},
			"": func(t *rapid.T) {
				require.Equal(t, len(m), w.Len())
				require.Equal(t, uint8(0xff), backing[room], "wrote past the buffer's length")
				if len(m) > room*8 {
					require.ErrorIs(t, w.Err(), bitstream.ErrFull)
					require.Nil(t, w.Bytes())
					return
				}
				require.NoError(t, w.Err())
				require.Equal(t, m.bytes(), w.Bytes())
			},
		})
	})
}

func TestReaderAgreesWithABitByBitModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 0, 60).Draw(t, "data")
		r, m := bitstream.NewReader(data), modelOf(data)
		for {
			require.Equal(t, len(m), r.Remaining())
			require.Equal(t, append(m[:len(m):len(m)], make(model, 56)...)[:56], model{}.with(r.Peek(), 56))
			n, got := rapid.IntRange(0, 64).Draw(t, "n"), model{}
			if rapid.Bool().Draw(t, "as bytes") {
				p := make([]byte, n/3)
				r.ReadBytes(p)
				got = append(got, modelOf(p)...)
			} else {
				got = got.with(r.ReadBits(n), n)
			}
			if len(got) > len(m) {
				require.ErrorIs(t, r.Err(), bitstream.ErrShort)
				require.NotContains(t, got, true)
				require.Zero(t, r.ReadBits(1)|r.Peek())
				return
			}
			require.Equal(t, append(model{}, m[:len(got)]...), got)
			m = m[len(got):]
		}
	})
}

func TestEveryKindOfValueComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u, s := rapid.Uint64().Draw(t, "u"), rapid.Int64().Draw(t, "s")
		lo, hi := rapid.Int64Max(s).Draw(t, "lo"), rapid.Int64Min(s).Draw(t, "hi")
		f, step := rapid.Float64Range(-50, 1000).Draw(t, "f"), rapid.Float64Range(1e-6, 2000).Draw(t, "step")
		angle, angleBits := rapid.Float64Range(-100, 100).Draw(t, "angle"), rapid.IntRange(1, 32).Draw(t, "bits")
		text, flag := rapid.StringN(0, -1, 90).Draw(t, "text"), rapid.Bool().Draw(t, "flag")

		w := bitstream.NewWriter(make([]byte, 200))
		w.WriteBool(flag)
		w.WriteUvarint(u)
		w.WriteVarint(s)
		w.WriteRange(s, lo, hi)
		w.WriteFloat(f, -50, 1000, step)
		w.WriteAngle(angle, angleBits)
		w.WriteString(text, 90)
		require.NoError(t, w.Err())

		r := bitstream.NewReader(w.Bytes())
		assert.Equal(t, flag, r.ReadBool())
		assert.Equal(t, u, r.ReadUvarint())
		assert.Equal(t, s, r.ReadVarint())
		assert.Equal(t, s, r.ReadRange(lo, hi))
		assert.InDelta(t, f, r.ReadFloat(-50, 1000, step), step/2+1e-9)
		assert.InDelta(t, 0, math.Remainder(r.ReadAngle(angleBits)-angle, 2*math.Pi), math.Ldexp(math.Pi, -angleBits)+1e-12)
		assert.Equal(t, text, r.ReadString(90))
		assert.NoError(t, r.Finish())
	})
}

func TestVarintsOfEveryLength(t *testing.T) {
	for shift := range 65 {
		for _, v := range []uint64{1<<shift - 2, 1<<shift - 1, 1 << shift} {
			w := bitstream.NewWriter(make([]byte, 17))
			w.WriteUvarint(v)
			r := bitstream.NewReader(w.Bytes())
			require.Equal(t, v, r.ReadUvarint())
			require.NoError(t, r.Finish())
		}
	}
}

func TestAFloatTakesNoMoreBitsThanItsSteps(t *testing.T) {
	var w bitstream.Writer
	w.WriteFloat(0, 0, 2.1, 0.3) // 7 steps, though the quotient is a hair over
	assert.Equal(t, 3, w.Len())
}

func TestBadValuesAndArgumentsStopAWriter(t *testing.T) {
	type W = bitstream.Writer
	for want, misuses := range map[error][]func(*W){
		bitstream.ErrArgument: {
			func(w *W) { w.WriteBits(0, -1) },
			func(w *W) { w.WriteBits(0, 65) },
			func(w *W) { w.WriteRange(0, 1, 0) },
			func(w *W) { w.WriteFloat(0, 0, 1, 0) },
			func(w *W) { w.WriteFloat(0, 0, math.Inf(1), 1) },
			func(w *W) { w.WriteAngle(0, -1) },
			func(w *W) { w.Splice([]byte{1}, 4, 5) },
			func(w *W) { w.Splice([]byte{1}, math.MaxInt, math.MaxInt) },
			func(w *W) { w.Rewind(1) },
			func(w *W) { w.Patch(0, 0, 1) },
		},
		bitstream.ErrRange: {
			func(w *W) { w.WriteRange(11, 0, 10) },
			func(w *W) { w.WriteFloat(math.NaN(), 0, 1, 0.1) },
			func(w *W) { w.WriteAngle(math.Inf(1), 8) },
			func(w *W) { w.WriteString("four", 3) },
		},
	} {
		for i, misuse := range misuses {
			w := bitstream.NewWriter(make([]byte, 64))
			misuse(w)
			w.WriteBits(1, 1)
			w.Fail(errors.New("a later error"))
			assert.Zero(t, w.Len(), i)
			w.Rewind(0)
			assert.ErrorIs(t, w.Err(), want, i)
			w.Reset()
			assert.NoError(t, w.Err())
		}
	}
}

func TestBadDataStopsAReader(t *testing.T) {
	type R = bitstream.Reader
	for name, c := range map[string]struct {
		data []byte
		read func(*R)
		want error
	}{
		"above the range":     {[]byte{15}, func(r *R) { r.ReadRange(0, 10) }, bitstream.ErrRange},
		"endless varint":      {make([]byte, 40), func(r *R) { r.ReadUvarint() }, bitstream.ErrRange},
		"varint over 64 bits": {[]byte{8: 3, 16: 0}, func(r *R) { r.ReadUvarint() }, bitstream.ErrRange},
		"huge string":         {[]byte{255, 255, 255, 255}, func(r *R) { r.ReadString(1<<30 - 1) }, bitstream.ErrShort},
		"a byte too many":     {[]byte{1, 0}, func(r *R) { r.ReadBits(8) }, bitstream.ErrLong},
		"dirty padding":       {[]byte{0x81}, func(r *R) { r.ReadBool() }, bitstream.ErrLong},
		"dirty alignment":     {[]byte{0x81}, func(r *R) { r.ReadBool(); r.Align() }, bitstream.ErrRange},
		"negative width":      {make([]byte, 40), func(r *R) { r.ReadBits(-1) }, bitstream.ErrArgument},
		"negative skip":       {make([]byte, 40), func(r *R) { r.Skip(-1) }, bitstream.ErrArgument},
	} {
		r := bitstream.NewReader(c.data)
		c.read(r)
		assert.ErrorIs(t, r.Finish(), c.want, name)
	}
}

func TestNothingAllocates(t *testing.T) {
	code, err := bitstream.NewPrefixCode([]uint8{1, 2, 2})
	require.NoError(t, err)
	long := string(make([]byte, 100))
	var buf, text [200]byte
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		var lengths [3]uint8
		w := bitstream.NewWriter(buf[:])
		w.WriteBits(5, 60)
		w.WriteVarint(-9)
		w.WriteFloat(1, 0, 2, 0.5)
		w.WriteSymbol(code, 2)
		w.WriteString(long, 100)
		r := bitstream.NewReader(w.Bytes())
		r.ReadBits(60)
		r.ReadVarint()
		r.ReadFloat(0, 2, 0.5)
		r.ReadSymbol(code)
		r.AppendString(text[:0], 100)
		err = errors.Join(r.Finish(), bitstream.CodeLengths(lengths[:], []uint32{1, 2, 3}, 8))
	}))
	assert.NoError(t, err)
}

// These calls are a third slower when they do not inline, and a small change can tip them over the budget.
func TestTheHotCallsInline(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	cmd := exec.Command("go", "build", "-gcflags=-m", ".")
	cmd.Env = append(cmd.Environ(), "GOARCH=amd64", "GOFLAGS=")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, name := range []string{"(*Writer).WriteBits", "putWord", "(*Reader).ReadBits", "(*Reader).Peek", "(*Reader).Skip"} {
		assert.Contains(t, string(out), "can inline "+name+"\n")
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4, 5, 6, 7, 8}, []byte("some bits to read, and a few more to spare"))
	code, err := bitstream.NewPrefixCode([]uint8{1, 3, 12, 0, 15})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, calls, data []byte) {
		// Every coding is canonical, so whatever reads cleanly must write the same bits again.
		r, w := bitstream.NewReader(data), bitstream.NewWriter(make([]byte, len(data)))
		for _, call := range calls {
			switch n := int(call / 8); call % 8 {
			case 0:
				w.WriteBits(r.ReadBits(n*2+2), n*2+2)
			case 1:
				w.WriteUvarint(r.ReadUvarint())
			case 2:
				w.WriteVarint(r.ReadVarint())
			case 3:
				w.WriteRange(r.ReadRange(-5, int64(n)), -5, int64(n))
			case 4:
				w.WriteFloat(r.ReadFloat(-1, float64(n), 0.25), -1, float64(n), 0.25)
			case 5:
				w.WriteAngle(r.ReadAngle(n+1), n+1)
			case 6:
				w.WriteString(r.ReadString(n), n)
			case 7:
				w.WriteSymbol(code, r.ReadSymbol(code))
			}
		}
		if r.Err() == nil {
			require.NoError(t, w.Err())
			require.Equal(t, modelOf(data)[:r.Pos()].bytes(), w.Bytes())
		}
	})
}
