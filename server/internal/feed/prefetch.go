package feed

import (
	"math/bits"
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
)

const entry = unsafe.Sizeof(snapshot{})

// Span returns the part of the feed itself that a steady tick touches.
func (f *Feed) Span() prefetch.Span { return prefetch.Over(f, unsafe.Offsetof(f.greeted)) }

// FetchForAck asks for what the next input packet is likely to touch.
func (f *Feed) FetchForAck() {
	prefetch.All(prefetch.Of(f.snapshot(f.resolved)), prefetch.Over(f.snapshot(f.resolved+1), 2*entry))
}

// FetchForSnapshot asks for what the next snapshot is likely to touch.
func (f *Feed) FetchForSnapshot() {
	var room [12]prefetch.Span
	spans := append(room[:0],
		prefetch.Over(f.snapshot(f.applied+1), 2*entry), prefetch.Over(f.snapshot(f.next), 2*entry),
		prefetch.Over(f.word(f.carriedApplied), 64), prefetch.Over(f.word(f.carriedEnd), 32))
	mail := &f.hub.mail
	box := mail.boxes[f.player]
	if box.first != 0 || f.events.len() > 0 {
		spans = append(spans, prefetch.Next(f.events.waiting, 1), prefetch.Next(f.events.data, 1))
	}
	tables := f.awake | f.wasAwake[0] | f.wasAwake[1] | box.stirred | box.noted | mail.stirredAll
	for ; tables != 0 && len(spans) < len(room); tables &= tables - 1 {
		i := bits.TrailingZeros32(tables)
		t, ids := &f.tables[i], 4*uintptr(f.reach[i%len(f.reach)])
		spans = append(spans, prefetch.Over(t, unsafe.Offsetof(t.first)+unsafe.Offsetof(t.first.ids)+ids+4))
	}
	prefetch.All(spans...)
}
