package bitstream_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tickwire/tickwire/bitstream"
)

// huffmanCost returns the bits that an unlimited Huffman code spends on all the counted symbols.
func huffmanCost(counts []uint32) (cost uint64) {
	var weights []uint64
	for _, n := range counts {
		if n > 0 {
			weights = append(weights, uint64(n))
		}
	}
	if len(weights) == 1 {
		return weights[0]
	}
	for len(weights) > 1 {
		slices.Sort(weights)
		weights[1] += weights[0]
		cost += weights[1]
		weights = weights[1:]
	}
	return cost
}

func TestCodeLengthsAreOptimalWithinTheLimitAndDecode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := rapid.SliceOfN(rapid.Uint32(), 0, 1<<rapid.IntRange(1, 9).Draw(t, "size")).Draw(t, "counts")
		limit := rapid.IntRange(9, bitstream.MaxCodeLength).Draw(t, "limit")
		lengths := make([]uint8, len(counts))
		require.NoError(t, bitstream.CodeLengths(lengths, counts, limit))
		code, err := bitstream.NewPrefixCode(lengths)
		require.NoError(t, err)

		w := bitstream.NewWriter(make([]byte, 2*len(counts)))
		cost, longest := uint64(0), 0
		for symbol, n := range counts {
			require.Equal(t, n == 0, lengths[symbol] == 0)
			if n > 0 {
				w.WriteSymbol(code, symbol)
			}
			cost += uint64(n) * uint64(lengths[symbol])
			longest = max(longest, int(lengths[symbol]))
		}
		require.LessOrEqual(t, longest, limit)
		if longest < limit {
			require.Equal(t, huffmanCost(counts), cost)
		}
		r := bitstream.NewReader(w.Bytes())
		for symbol, n := range counts {
			if n > 0 {
				require.Equal(t, symbol, r.ReadSymbol(code))
			}
		}
		require.NoError(t, r.Finish())
	})
}

func TestImpossibleCodesAreRefused(t *testing.T) {
	for _, lengths := range [][]uint8{{1, 1, 1}, {16}, make([]uint8, bitstream.MaxSymbols+1)} {
		_, err := bitstream.NewPrefixCode(lengths)
		assert.ErrorIs(t, err, bitstream.ErrCode)
	}
	assert.ErrorIs(t, bitstream.CodeLengths(make([]uint8, 3), []uint32{1, 1, 1}, 1), bitstream.ErrCode)
}

func TestASymbolWithNoCodeIsAnError(t *testing.T) {
	code, err := bitstream.NewPrefixCode([]uint8{1, 0})
	require.NoError(t, err)
	for _, symbol := range []int{-1, 1, 2} {
		w := bitstream.NewWriter(make([]byte, 8))
		w.WriteSymbol(code, symbol)
		assert.ErrorIs(t, w.Err(), bitstream.ErrRange)
	}
	r := bitstream.NewReader([]byte{1, 0, 0})
	r.ReadSymbol(code)
	assert.ErrorIs(t, r.Err(), bitstream.ErrRange)
}
