package wire

import "github.com/tickwire/tickwire/internal/schema"

// From one snapshot to the next a section mostly holds the same handles, with the same holes between them. It then
// says so in one bit: it repeats the layout of the snapshot that its Deltas are against.
const (
	layoutTicks   = 32 // a repeat reaches back fewer ticks than this
	layoutHandles = 64 // and only to a section whose rows all have a lower handle
	// No repeat reaches back across a multiple of layoutEpoch ticks, so a capture that lost its place finds it again.
	layoutEpoch = 256
)

// A Layout is the set of handles that have a row in a section, or 0 if one of them is too high to be repeated.
type Layout uint64

// mayRepeat reports whether the snapshot's baseline is recent enough for its layouts to be repeated.
func (h *Header) mayRepeat() bool {
	return h.BaseAge < layoutTicks && (h.Tick-schema.Tick(h.BaseAge))/layoutEpoch == h.Tick/layoutEpoch
}

// Layouts remembers the layout of each section of a Mirror's recent snapshots.
type Layouts struct {
	// For each tick, its number and then a set of handles for each table. An empty set cannot be repeated.
	words  []uint64
	stride int
}

// NewLayouts returns the Layouts of a client that was sent nothing yet.
func NewLayouts(s *schema.Schema) *Layouts {
	stride := 1 + len(s.Tables)
	return &Layouts{make([]uint64, layoutTicks*stride), stride}
}

func (l *Layouts) entry(t schema.Tick) []uint64 {
	return l.words[int(t%layoutTicks)*l.stride:][:l.stride]
}

// begin returns the sets of tick t, for the caller to fill.
func (l *Layouts) begin(t schema.Tick) []uint64 {
	e := l.entry(t)
	e[0] = uint64(t)
	return e[1:]
}

// base returns the sets that a snapshot may repeat, or nil.
func (l *Layouts) base(h *Header) []uint64 {
	t := h.Tick - schema.Tick(h.BaseAge)
	if e := l.entry(t); h.mayRepeat() && e[0] == uint64(t) {
		return e[1:]
	}
	return nil
}

// A layout gathers the handles that have a row in one section.
type layout struct {
	handles uint64
	wide    bool
}

func (l *layout) add(first, count int) {
	l.wide = l.wide || first+count > layoutHandles
	l.handles |= (1<<count - 1) << first
}

func (l *layout) set() uint64 {
	if l.wide {
		return 0
	}
	return l.handles
}
