package prefetch

// A Set lists spans to ask for later. It holds as many as the room that it was made with, and ignores any more.
type Set struct{ spans []Span }

// NewSet returns a set with room for so many spans.
func NewSet(room int) Set { return Set{make([]Span, 0, room)} }

// Len returns how many spans the set lists.
func (s *Set) Len() int { return len(s.spans) }

// Truncate forgets all but the first n spans.
func (s *Set) Truncate(n int) { s.spans = s.spans[:n] }

// Add adds some spans.
func (s *Set) Add(spans ...Span) {
	for _, span := range spans {
		s.add(span)
	}
}

func (s *Set) add(span Span) {
	if n := len(s.spans); n < cap(s.spans) {
		s.spans = s.spans[:n+1]
		s.spans[n] = span
	}
}

// Value adds what p points to.
func Value[T any](s *Set, p *T) { s.add(Of(p)) }

// Slice adds the elements of a slice, if it has any.
func Slice[T any](s *Set, items []T) {
	if len(items) > 0 {
		s.add(Items(items))
	}
}

// Room adds the first n elements that a slice has room for, or as many as it has.
func Room[T any](s *Set, items []T, n int) { Slice(s, items[:min(n, cap(items))]) }

// Conn adds what a client's *transport.Conn will touch next. Package transport sets it, and so need not export that.
var Conn func(s *Set, conn any)

// Fetch asks for all that the set lists.
func (s *Set) Fetch() { fetch(s.spans) }

// FetchList asks for the set's own list, which Fetch will have to read.
func (s *Set) FetchList() { Now(s.spans) }
