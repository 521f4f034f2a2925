package feed

import (
	"math/bits"
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// Footprint notes the memory that the next input packet will touch, and that the next snapshot will.
func (f *Feed) Footprint(in, out *prefetch.Set) {
	prefetch.Value(in, &f.next)
	prefetch.Value(in, f.snapshot(f.resolved+1))

	out.Bytes(unsafe.Pointer(f), unsafe.Offsetof(f.greeted))
	acked := f.snapshot(f.applied + 1)
	prefetch.Value(out, acked)
	prefetch.Value(out, f.word(acked.carried))
	prefetch.Value(out, f.snapshot(f.next))
	prefetch.Value(out, f.snapshot(f.next+1))
	prefetch.Value(out, f.word(f.carriedEnd+1))
	for awake := f.awake; awake != 0; awake &= awake - 1 {
		t := &f.tables[bits.TrailingZeros32(awake)]
		out.Bytes(unsafe.Pointer(t), unsafe.Offsetof(t.first)+unsafe.Offsetof(t.first.ids)+4*uintptr(bits.Len64(t.first.taken)))
	}
	f.events.footprint(out)
}

func (q *eventQueue) footprint(set *prefetch.Set) {
	prefetch.Room(set, q.waiting[len(q.waiting):], 1)
	prefetch.Room(set, q.data[len(q.data):], 1)
}
