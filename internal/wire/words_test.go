package wire

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/bitstream"
)

func TestWordsPackAsAWriterWrites(t *testing.T) {
	random, noise := rand.New(rand.NewPCG(1, 0)), rand.NewChaCha8([32]byte{})
	var words Words
	var got packet
	src, buf := make([]byte, 100), make([]byte, 2*MaxSnapshot)
	for range 3000 {
		// Whatever the packet held after its head must not show.
		_, _ = noise.Read(got[:])
		head, want := bitstream.NewWriter(got[:MaxSnapshot]), bitstream.NewWriter(buf)
		for range 1 + random.IntN(3) {
			v, n := random.Uint64(), random.IntN(65)
			head.WriteBits(v, n)
			want.WriteBits(v, n)
		}
		words.reset()
		for end := []int{0, 100, 3000, 8*MaxSnapshot - 20 + random.IntN(30)}[random.IntN(4)]; want.Len() < end; {
			if v, n := random.Uint64(), min(random.IntN(WordBits+1), end-want.Len()); random.IntN(4) > 0 {
				words.Add(n, WordOf(v, n))
				want.WriteBits(v, n)
			} else {
				_, _ = noise.Read(src)
				n = min(random.IntN(8*(len(src)-8)), end-want.Len())
				words.Splice(src[:(n+7)/8+8], n)
				want.Splice(src, 0, n)
			}
		}
		require.Equal(t, want.Len(), head.Len()+words.Len())

		size, err := words.packInto(&got, uint(head.Len()))
		if want.Len() >= 8*MaxSnapshot {
			require.ErrorIs(t, err, bitstream.ErrFull)
			continue
		}
		require.NoError(t, err)
		require.EqualValues(t, want.Len(), size)
		require.Equal(t, want.Bytes(), got[:(size+7)/8])
	}
}

func TestOnlyAWordHasAWordsLength(t *testing.T) {
	for n := range WordBits + 1 {
		require.Equal(t, n, WordOf(0, n).Len())
		require.Equal(t, n, WordOf(1<<64-1, n).Len())
	}
	require.Greater(t, Word(0).Len(), WordBits)
}
