package prefetch

import "unsafe"

// A Span is up to 4 KiB of memory: its first line's address, with the number of lines less one in the bits that
// alignment leaves free.
type Span uintptr

// Over returns the span of the size bytes at p, which must be from 1 to 4,000.
func Over[T any](p *T, size uintptr) Span { return overAddress(uintptr(unsafe.Pointer(p)), size) }

// Of returns the span of what p points to.
func Of[T any](p *T) Span { return Over(p, unsafe.Sizeof(*p)) }

// Items returns the span of a slice's elements, which must take from 1 to 4,000 bytes.
func Items[T any](items []T) Span {
	return Over(unsafe.SliceData(items), uintptr(len(items))*unsafe.Sizeof(items[0]))
}

// Next returns the span of the size bytes that follow a slice's elements.
func Next[T any](items []T, size uintptr) Span {
	return overAddress(uintptr(unsafe.Pointer(unsafe.SliceData(items)))+uintptr(len(items))*unsafe.Sizeof(items[0]), size)
}

// Within returns the span of size bytes, from an offset on, of whatever an interface points to.
func Within(pointer any, offset, size uintptr) Span {
	return overAddress(uintptr(target(pointer))+offset, size)
}

func overAddress(at, size uintptr) Span {
	return Span(at&^(lineSize-1) | (at&(lineSize-1)+size-1)>>lineBits&(mostLines-1))
}

// All asks for some spans at once.
func All(spans ...Span) { fetch(unsafe.Slice((*uintptr)(unsafe.SliceData(spans)), len(spans))) }
