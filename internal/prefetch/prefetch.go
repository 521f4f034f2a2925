// Package prefetch asks the CPU for memory before it is needed.
//
// A thousand connections do not fit the cache, so each one's state has left it by the next tick. Code that then
// follows its pointers waits for one line after another, each for as long as twenty take when asked for together.
// So the server asks for the [Span]s of a few dozen players in one burst, and then serves them. A bot's state has too
// many parts for that: while it is still warm they note in a [Set] what they will touch next time, and the Set is
// fetched as its turn begins. BenchmarkTick in package server and BenchmarkBotFrame in package botclient show what that
// is worth.
//
// This is unsafe only in name. A prefetch is a hint that cannot fault or change anything, so addresses are kept as
// plain numbers, and one that has gone stale costs a little time and nothing else.
package prefetch

import "unsafe"

const (
	lineBits  = 6
	lineSize  = 1 << lineBits
	mostLines = lineSize // in one Span
)

// A Span is up to 4 KiB of memory: its first line's address, with the number of lines less one in the bits that
// alignment leaves free. Of anything longer it covers the start.
type Span uintptr

func spanAt(at, size uintptr) Span {
	return Span(at&^(lineSize-1) | min((at&(lineSize-1)+size-1)>>lineBits, mostLines-1))
}

// Over returns the span of the size bytes at p, which must be at least one.
func Over[T any](p *T, size uintptr) Span { return spanAt(uintptr(unsafe.Pointer(p)), size) }

// Of returns the span of what p points to.
func Of[T any](p *T) Span { return Over(p, unsafe.Sizeof(*p)) }

// Items returns the span of a slice's elements, of which there must be some.
func Items[T any](items []T) Span { return Over(unsafe.SliceData(items), sizeOf(items)) }

// Next returns the span of the size bytes that follow a slice's elements.
func Next[T any](items []T, size uintptr) Span {
	return spanAt(uintptr(unsafe.Pointer(unsafe.SliceData(items)))+sizeOf(items), size)
}

func sizeOf[T any](items []T) uintptr { return uintptr(len(items)) * unsafe.Sizeof(items[0]) }

// Within returns the span of size bytes, from an offset on, of whatever an interface points to.
func Within(pointer any, offset, size uintptr) Span {
	return spanAt((*[2]uintptr)(unsafe.Pointer(&pointer))[1]+offset, size) // an interface's second word is the pointer
}

// All asks for some spans at once.
func All(spans ...Span) { fetch(spans) }

// Now asks for the elements of a slice, if it has any.
func Now[T any](items []T) {
	if len(items) > 0 {
		All(Items(items))
	}
}
