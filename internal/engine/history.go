package engine

import (
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
)

// HistorySeconds is how far back the server can rewind, and can code against a baseline that has since changed.
const HistorySeconds = 2

// A History remembers one table's past. It keeps a version of a row for each tick on which the row changed,
// until Depth ticks after the next one, so a resting row costs nothing and stays a valid baseline.
type History struct {
	// Depth is how many ticks back At is sure to reach.
	Depth int
	// ChangedAt holds the tick of each slot's newest version.
	ChangedAt []schema.Tick
	// Changed lists the slots that got a version on the newest tick, in no useful order.
	Changed []int32

	fleeting []int32 // the free slots in which a row came and went on the newest tick
	sorted   []int32 // room for Match.Changes

	stride int // words in a version: its tick, its id (0 once removed), then the lanes
	trails []trail
	pool   []int32 // room for trails, taken in large pieces
	pooled int     // words taken so far
	sum    uint64  // of the hashes of the live rows
}

// A trail is a ring of one slot's versions.
type trail struct {
	words             []int32
	head, count, size int32 // head is the newest
	hash              uint64
}

const versionHeader = 2

// NewHistory returns an empty history for a table.
func NewHistory(t *schema.Table, tickRate int) *History {
	return &History{
		Depth: HistorySeconds * tickRate, stride: versionHeader + t.Row.Lanes,
		ChangedAt: make([]schema.Tick, t.Capacity), Changed: make([]int32, 0, t.Capacity),
		trails: make([]trail, t.Capacity),
	}
}

// version returns the trail's version that is back steps older than its newest.
func (h *History) version(t *trail, back int32) []int32 {
	i := t.head - back
	if i < 0 {
		i += t.size
	}
	return t.words[int(i)*h.stride:][:h.stride]
}

// At returns the entity's lanes as they were after the given tick, or nil if it did not exist then or that is forgotten.
func (h *History) At(id schema.ID, tick schema.Tick) []int32 {
	t := &h.trails[id.Slot()]
	if t.count == 0 {
		return nil
	}
	// There is at most one version a tick, so this is the answer for a row that never rests, and otherwise too old.
	back := int32(min(max(0, h.ChangedAt[id.Slot()].Sub(tick)), int(t.count)-1))
	v := h.version(t, back)
	for back > 0 && schema.Tick(v[0]) != tick {
		newer := h.version(t, back-1)
		if schema.Tick(newer[0]).Sub(tick) > 0 {
			break
		}
		v, back = newer, back-1
	}
	if schema.ID(v[1]) != id || schema.Tick(v[0]).Sub(tick) > 0 {
		return nil
	}
	return v[versionHeader:]
}

// Previous returns what a slot in Changed held before the newest tick. The id is 0 if it was free.
func (h *History) Previous(slot int) (schema.ID, []int32) {
	t := &h.trails[slot]
	if t.count < 2 {
		return 0, nil
	}
	v := h.version(t, 1)
	return schema.ID(v[1]), v[versionHeader:]
}

// Commit records what has changed in the settled table as of the given tick, and makes the table forget its changes.
func (h *History) Commit(tick schema.Tick, table *Table) {
	h.Changed, h.fleeting = h.Changed[:0], h.fleeting[:0]
	const ahead = 8
	for i, slot := range table.Changed {
		if i+ahead < len(table.Changed) {
			h.prefetchHead(table.Changed[i+ahead])
		}
		h.put(tick, int(slot), table.ID(int(slot)), table.Lanes(int(slot)))
	}
	table.ForgetChanges()
	h.keepStampsRecent(tick)
}

func (h *History) put(tick schema.Tick, slot int, id schema.ID, lanes []int32) {
	t := &h.trails[slot]
	if id == 0 && (t.count == 0 || h.version(t, 0)[1] == 0) {
		h.fleeting = append(h.fleeting, int32(slot))
		return
	}
	if t.count > 0 {
		if v := h.version(t, 0); schema.ID(v[1]) == id && slices.Equal(v[versionHeader:], lanes) {
			return
		}
	}
	if t.count == t.size && int(t.size) < h.Depth+2 &&
		(t.count == 0 || tick.Sub(schema.Tick(h.version(t, t.count-2)[0])) < h.Depth) {
		h.grow(t)
	}
	if t.head++; t.head == t.size {
		t.head = 0
	}
	t.count = min(t.count+1, t.size)
	v := h.version(t, 0)
	v[0], v[1] = int32(tick), int32(id)
	copy(v[versionHeader:], lanes)

	h.sum -= t.hash
	if t.hash = 0; id != 0 {
		t.hash = hashLanes(uint64(id), lanes)
	}
	h.sum += t.hash
	h.ChangedAt[slot] = tick
	h.Changed = append(h.Changed, int32(slot))
}

// grow gives a full trail the next size: two versions for a row that rests, a few for one that seldom changes,
// and then one for every tick.
func (h *History) grow(t *trail) {
	size := int32(h.Depth + 2)
	if t.size < 8 {
		size = min(size, max(2, 4*t.size))
	}
	need := int(size) * h.stride
	if need > len(h.pool) {
		h.pool = make([]int32, max(need, h.pooled/2, 1<<16))
	}
	words := h.pool[:need:need]
	h.pool, h.pooled = h.pool[need:], h.pooled+need
	for i := range t.count {
		copy(words[int(i)*h.stride:], h.version(t, t.count-1-i))
	}
	t.words, t.size, t.head = words, size, t.count-1
}

// keepStampsRecent visits one slot a tick and forgets its distant past. Otherwise, once tick numbers had wrapped,
// a row that rested for a year would seem to have changed in the future.
func (h *History) keepStampsRecent(tick schema.Tick) {
	const distant = 1 << 29
	slot := int(uint32(tick) % uint32(len(h.trails)))
	t := &h.trails[slot]
	for t.count > 0 {
		oldest := h.version(t, t.count-1)
		if tick.Sub(schema.Tick(oldest[0])) < 2*distant {
			return
		}
		if t.count > 1 && tick.Sub(schema.Tick(h.version(t, t.count-2)[0])) >= distant {
			t.count--
			continue
		}
		oldest[0] = int32(tick.Add(-distant))
		h.ChangedAt[slot] = schema.Tick(h.version(t, 0)[0])
	}
}
