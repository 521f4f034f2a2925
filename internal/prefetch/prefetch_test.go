package prefetch

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

func TestSetCoversEveryLineOfWhatItIsGivenAndStaysInItsRoom(t *testing.T) {
	memory := make([]byte, 1<<16)
	aligned := memory[-uintptr(unsafe.Pointer(&memory[0]))%64:]
	base := Span(unsafe.Pointer(&aligned[0]))
	set := NewSet(3)
	for _, piece := range [][]byte{aligned[:64], nil, aligned[63:65], aligned[128:20_000], aligned[:1]} {
		Slice(&set, piece)
	}
	set.Add(Of(&aligned[0]))
	assert.Equal(t, []Span{base, base + 1, base + 128 + 63}, set.spans)
}

func TestFetchOfAStaleOrNilAddressIsHarmless(t *testing.T) {
	s := new(NewSet(2))
	Value(s, (*[4096]byte)(nil))
	s.spans = append(s.spans, ^Span(0))
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		s.Fetch()
		All(Within(nil, 0, 1))
		Now([]int{1, 2, 3})
	}))
}
