// Package prefetch asks the CPU for memory before it is needed.
//
// A thousand connections do not fit the cache, so each one's state has left it by the next tick. Code that then
// follows its pointers waits for one line after another, some 180 ns each on the machine of docs/performance.md,
// where the same lines asked for together take 8 ns each. So the server asks for each player's Spans a few turns ahead.
// A bot's state has too many parts for that: while it is still warm they note in a Set what they will touch next
// time, and the Set is fetched as its turn begins. BenchmarkTick in package server and BenchmarkBotFrame in package
// botclient show what that is worth.
//
// This is unsafe only in name. A prefetch is a hint that cannot fault or change anything, so a Set keeps addresses as
// plain numbers, and one that has gone stale costs a little time and nothing else.
package prefetch

import (
	"unsafe"
)

const (
	lineBits = 6
	lineSize = 1 << lineBits
	// A span is its first line's address, with the number of lines less one in the bits that alignment leaves free.
	mostLines = 1 << lineBits
)

// A Set lists pieces of memory. It holds as many as the room that it was made with, and ignores any more.
type Set struct{ spans []uintptr }

// NewSet returns a set with room for so many pieces.
func NewSet(room int) Set { return Set{make([]uintptr, 0, room)} }

// Len returns how many pieces the set lists.
func (s *Set) Len() int { return len(s.spans) }

// Truncate forgets all but the first n pieces.
func (s *Set) Truncate(n int) { s.spans = s.spans[:n] }

// Bytes adds the size bytes at p, or the first 4 KiB of them.
func (s *Set) Bytes(p unsafe.Pointer, size uintptr) {
	if n := len(s.spans); n < cap(s.spans) && size > 0 {
		s.spans = s.spans[:n+1]
		s.spans[n] = span(p, size)
	}
}

func span(p unsafe.Pointer, size uintptr) uintptr {
	first, last := uintptr(p)>>lineBits, (uintptr(p)+size-1)>>lineBits
	return first<<lineBits | min(last-first, mostLines-1)
}

// Add adds some spans.
func (s *Set) Add(spans ...Span) {
	for _, span := range spans[:min(len(spans), cap(s.spans)-len(s.spans))] {
		s.spans = append(s.spans, uintptr(span))
	}
}

// Behind adds the first size bytes of whatever an interface points to.
func (s *Set) Behind(pointer any, size uintptr) {
	s.Bytes(target(pointer), size)
}

// target returns an interface's second word, which for a pointer is the pointer.
func target(pointer any) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&pointer))[1] }

// Value adds what p points to.
func Value[T any](s *Set, p *T) { s.Bytes(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// Slice adds the elements of a slice.
func Slice[T any](s *Set, items []T) {
	s.Bytes(unsafe.Pointer(unsafe.SliceData(items)), uintptr(len(items))*unsafe.Sizeof(items[0]))
}

// Room adds the first n elements that a slice has room for, or as many as it has.
func Room[T any](s *Set, items []T, n int) { Slice(s, items[:min(n, cap(items))]) }

// Conn adds what a client's *transport.Conn will touch next. Package transport sets it, and so need not export that.
var Conn func(s *Set, conn any)

// Fetch asks for all that the set lists.
func (s *Set) Fetch() { fetch(s.spans) }

// FetchList asks for the set's own list, which Fetch will have to read.
func (s *Set) FetchList() { Now(s.spans) }

// Now asks for the elements of a slice, or the first 4 KiB of them.
func Now[T any](items []T) {
	if len(items) > 0 {
		one := [1]uintptr{span(unsafe.Pointer(unsafe.SliceData(items)), uintptr(len(items))*unsafe.Sizeof(items[0]))}
		fetch(one[:])
	}
}
