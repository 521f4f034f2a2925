// Package prefetch asks the CPU for memory before it is needed.
//
// With hundreds of bots in a process, each one's state has left the cache by the next tick. A loop that reads scattered rows
// then waits for one cache line after another, each for as long as twenty take when they are asked for together.
// BenchmarkPrefetch in package botclient shows what asking ahead gains.
//
// A prefetch is a hint that cannot fault or change anything, so addresses are passed as plain numbers, and may be nil.
package prefetch

import "unsafe"

// Off makes every call do nothing. Only the benchmark sets it.
var Off bool

const lineSize = 64

// Value asks for what p points to.
func Value[T any](p *T) { bytes(uintptr(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

// Slice asks for the elements of a slice.
func Slice[T any](items []T) {
	first := unsafe.SliceData(items)
	bytes(uintptr(unsafe.Pointer(first)), uintptr(len(items))*unsafe.Sizeof(*first))
}

func bytes(at, size uintptr) {
	if !Off {
		fetch(at&^(lineSize-1), at+size)
	}
}
