package engine

import (
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
)

// HistorySeconds is how far back the server can rewind, and can code against a baseline that has since changed.
const HistorySeconds = 2

// A History remembers one table's past. It holds each slot's newest version, and for each of the last Depth ticks
// the versions that the tick replaced. So a resting row costs nothing and stays a valid baseline, and one tick's
// versions lie side by side, in the order in which they are written and read.
type History struct {
	// Depth is how many ticks back At is sure to reach.
	Depth int
	// ChangedAt holds the tick of each slot's newest version.
	ChangedAt []schema.Tick
	// Changed lists the slots that got a version on the newest tick, in order.
	Changed []int32

	changedBefore []schema.Tick // the tick of the version before each slot's newest
	fleeting      []int32       // the free slots in which a row came and went on the newest tick
	sorted        []int32       // room for Match.Changes

	now        schema.Tick
	stillTicks int     // since the last change, up to Depth
	stride     int     // words in a version
	newest     []int32 // a version for each slot
	hashes     []uint64
	sum        uint64        // of those
	unhashed   []uint64      // a bit for each slot whose hash is out of date
	touched    []uint64      // room for Commit: a bit for each slot
	replaced   []replacement // by tick; the length is a power of two
	archive    archive
	lists      listHistory

	// exact is the table, if the hash covers its exact floats.
	exact *world.Table
}

// A version is its tick, its row's id (0 once removed), and then the lanes.
type version []int32

const versionHeader = 2

func (v version) tick() schema.Tick { return schema.Tick(v[0]) }
func (v version) id() schema.ID     { return schema.ID(v[1]) }
func (v version) lanes() []int32    { return v[versionHeader:] }

// A replacement is what one tick replaced.
type replacement struct {
	tick   schema.Tick
	groups []group // by 64 slots, as far as the table had been filled
}

// A group has a version for each of its slots in the set, in order.
type group struct {
	set   uint64
	words []int32
}

// NewHistory returns an empty history for a table. If exact, its hash covers what rounding leaves out of the lanes.
func NewHistory(t *world.Table, slots, tickRate, players int, exact bool) *History {
	h := &History{Depth: HistorySeconds * tickRate, stride: versionHeader + t.Row.Lanes, ChangedAt: make([]schema.Tick, slots)}
	h.replaced = make([]replacement, 1<<bits.Len(uint(h.Depth-1)))
	h.archive = newArchive(min(t.Capacity, 64)*h.stride, min(t.Capacity, players)*h.stride, h.Depth)
	h.cover(t.Capacity)
	if t.HasFloats && exact {
		h.exact = t
	}
	h.lists.fields = t.Row.Lists(schema.Server)
	h.lists.changedAt = make([]schema.Tick, len(h.ChangedAt)*len(h.lists.fields))
	return h
}

// Slots returns how many the table can come to have.
func (h *History) Slots() int { return len(h.ChangedAt) }

// cover makes room for so many slots. A table's spare ones get theirs only if it comes to use them, as few ever do.
func (h *History) cover(slots int) {
	words, covered := (slots+63)/64, len(h.hashes)
	h.newest, h.hashes, h.changedBefore = lengthen(h.newest, slots*h.stride), lengthen(h.hashes, slots), lengthen(h.changedBefore, slots)
	for slot := covered; slot < slots; slot++ {
		h.newestOf(slot)[0] = int32(h.ChangedAt[slot])
	}
	h.touched, h.unhashed, h.Changed = lengthen(h.touched, words), lengthen(h.unhashed, words), slices.Grow(h.Changed, slots)
	groups := make([]group, words*len(h.replaced))
	for i := range h.replaced {
		h.replaced[i].groups = append(groups[i*words:i*words:(i+1)*words], h.replaced[i].groups...)
	}
}

func lengthen[T any](s []T, n int) []T { return append(make([]T, 0, n), s...)[:n] }

// covers reports whether there is room for a slot. If not, it has never been used.
func (h *History) covers(slot int) bool { return slot < len(h.hashes) }

// HistoryBytes returns what a table's versions take if it is full, and every row changes on every tick.
func HistoryBytes(t *schema.Table, tickRate int) int64 {
	return int64(t.Capacity) * 4 * int64(versionHeader+t.Row.Lanes) * int64(HistorySeconds*tickRate+1)
}

func (h *History) newestOf(slot int) version { return h.newest[slot*h.stride:][:h.stride] }

// replacedAt returns the version of a slot that the tick replaced, or nil if it replaced none or that is forgotten.
func (h *History) replacedAt(slot int, tick schema.Tick) version {
	u := &h.replaced[int(tick)&(len(h.replaced)-1)]
	if u.tick != tick || uint32(h.now-tick) >= uint32(h.Depth) || uint(slot>>6) >= uint(len(u.groups)) {
		return nil
	}
	g, bit := &u.groups[slot>>6], uint64(1)<<(slot&63)
	if g.set&bit == 0 {
		return nil
	}
	return g.words[bits.OnesCount64(g.set&(bit-1))*h.stride:][:h.stride]
}

// At returns the entity's lanes as they were after the given tick, or nil if it did not exist then or that is forgotten.
func (h *History) At(id schema.ID, tick schema.Tick) []int32 {
	slot := id.Slot()
	v := h.replacedAt(slot, tick+1) // the answer for a row that never rests
	if v == nil {
		v = h.search(slot, tick)
	}
	if v == nil || v.id() != id || id == 0 {
		return nil
	}
	return v.lanes()
}

// Holder returns the entity that a slot held after the given tick, or 0 if it held none or that is forgotten.
func (h *History) Holder(slot int, tick schema.Tick) schema.ID {
	v := h.replacedAt(slot, tick+1)
	if v == nil {
		v = h.search(slot, tick)
	}
	if v == nil {
		return 0
	}
	return v.id()
}

// Still reports whether no row has changed on any tick that the history remembers.
func (h *History) Still() bool { return h.stillTicks == h.Depth }

// search returns what a slot held after a tick, which is what its next change replaced.
func (h *History) search(slot int, tick schema.Tick) version {
	if !h.covers(slot) {
		return nil
	}
	last := h.ChangedAt[slot]
	if last.Sub(tick) <= 0 {
		return h.newestOf(slot)
	}
	next := h.now.Add(1 - min(h.now.Sub(tick), h.Depth))
	if h.changedBefore[slot].Sub(tick) <= 0 {
		next = last // it has just woken
	}
	for range min(last.Sub(next)+1, h.Depth) {
		if v := h.replacedAt(slot, next); v == nil {
			next++
		} else if v.tick().Sub(tick) <= 0 {
			return v
		} else {
			break // the next change is forgotten
		}
	}
	return nil
}

// Commit records what has changed in the settled table as of the given tick, and makes the table forget its changes.
func (h *History) Commit(tick schema.Tick, table *world.Table) {
	h.now, h.Changed, h.fleeting = tick, h.Changed[:0], h.fleeting[:0]
	words := 0
	for _, slot := range table.Changed {
		if !h.covers(int(slot)) {
			h.cover(h.Slots())
		}
		h.touched[slot/64] |= 1 << (slot & 63)
		words = max(words, int(slot/64)+1)
	}
	table.ForgetChanges()
	u := &h.replaced[int(tick)&(len(h.replaced)-1)]
	u.tick, u.groups = tick, u.groups[:words]
	for word, touched := range h.touched[:words] {
		u.groups[word], h.touched[word] = group{}, 0
		if touched != 0 {
			u.groups[word] = h.commitGroup(table, 64*word, touched)
		}
		if h.exact != nil {
			h.unhashed[word] |= touched
		}
	}
	if h.lists.fields != nil {
		h.commitLists()
	}
	if h.stillTicks = min(h.stillTicks+1, h.Depth); len(h.Changed) > 0 {
		h.stillTicks = 0
	}
	h.keepStampsRecent()
}

func (h *History) commitGroup(table *world.Table, first int, touched uint64) group {
	g := group{words: h.archive.reserve(bits.OnesCount64(touched)*h.stride, h.now)}
	room := g.words
	for ; touched != 0; touched &= touched - 1 {
		slot := first + bits.TrailingZeros64(touched)
		v, id, lanes := h.newestOf(slot), table.ID(slot), table.Lanes(slot)
		if v.id() == id {
			if id == 0 {
				h.fleeting = append(h.fleeting, int32(slot))
			}
			if id == 0 || slices.Equal(v.lanes(), lanes) {
				continue
			}
		}
		room = room[copy(room, v):]
		g.set |= touched & -touched
		v[0], v[1] = int32(h.now), int32(id)
		copy(v.lanes(), lanes)
		h.changedBefore[slot], h.ChangedAt[slot] = h.ChangedAt[slot], h.now
		h.Changed = append(h.Changed, int32(slot))
	}
	h.archive.giveBack(len(room))
	h.unhashed[first/64] |= g.set
	return g
}

// markDifferences marks as changed each of the table's rows that is not its newest version.
func (h *History) markDifferences(table *world.Table) {
	for slot := range table.End() {
		if id := table.ID(slot); h.Holder(slot, h.now) != id || id != 0 && !slices.Equal(h.At(id, h.now), table.Lanes(slot)) {
			table.MarkChanged(slot)
		}
	}
}

// hash returns the sum of the hashes of the live rows. It costs what has changed since the last call.
func (h *History) hash() uint64 {
	for word, set := range h.unhashed {
		for h.unhashed[word] = 0; set != 0; set &= set - 1 {
			slot := 64*word + bits.TrailingZeros64(set)
			h.sum -= h.hashes[slot]
			if v := h.newestOf(slot); v.id() != 0 {
				h.hashes[slot] = hashLanes(uint64(v.id())+h.digest(slot), v.lanes())
			} else {
				h.hashes[slot] = 0
			}
			h.sum += h.hashes[slot]
		}
	}
	return h.sum
}

func (h *History) digest(slot int) uint64 {
	if h.exact == nil {
		return 0
	}
	return h.exact.Rules.Digest(h.exact.Struct(slot), schema.Server)
}

// keepStampsRecent visits one slot a tick and forgets its distant past. Otherwise, once tick numbers had wrapped,
// a row that rested for a year would seem to have changed in the future.
func (h *History) keepStampsRecent() {
	const distant = 1 << 29
	slot := int(uint32(h.now) % uint32(len(h.ChangedAt)))
	if uint32(h.now-h.ChangedAt[slot]) >= 2*distant {
		h.ChangedAt[slot] = h.now.Add(-distant)
		if h.covers(slot) {
			h.newestOf(slot)[0] = int32(h.ChangedAt[slot])
		}
	}
}
