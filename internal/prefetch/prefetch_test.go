package prefetch

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

func TestSetCoversEveryLineOfWhatItIsGivenAndStaysInItsRoom(t *testing.T) {
	memory := make([]byte, 1<<16)
	aligned := memory[-uintptr(unsafe.Pointer(&memory[0]))%64:]
	base := uintptr(unsafe.Pointer(&aligned[0]))
	sets := NewSets(2, 3)
	for _, piece := range [][]byte{aligned[:64], nil, aligned[63:65], aligned[128:20_000], aligned[:1]} {
		Slice(&sets[0], piece)
	}
	assert.Equal(t, []uintptr{base, base + 1, base + 128 + 63}, sets[0].spans)
	assert.Zero(t, sets[1].spans[:1][0])
}

func TestFetchOfAStaleOrNilAddressIsHarmless(t *testing.T) {
	s := &NewSets(1, 2)[0]
	Value(s, (*[4096]byte)(nil))
	s.spans = append(s.spans, ^uintptr(0))
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		s.Fetch()
		Bytes(nil, 0)
		Now([]int{1, 2, 3})
	}))
}
