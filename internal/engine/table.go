package engine

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/tickwire/tickwire/internal/grid"
	"github.com/tickwire/tickwire/internal/intmap"
	"github.com/tickwire/tickwire/internal/schema"
)

// A Table holds each row twice: as the author's struct, which the game reads and writes, and as lanes, which the
// engine works on. Editing a row marks it, and World.Settle brings its lanes up to date.
//
// A row lives at a place. On the server that is its id's slot. A client sees few of a table's rows, so it packs them
// into the lowest places and finds them through a map.
type Table struct {
	*schema.Table
	Index int
	// Changed lists each place that was added, edited or removed since the last ForgetChanges, once.
	Changed []int32
	// Removed lists, on a client, the ids that were removed since then.
	Removed []schema.ID
	// Fill, if set, says that a client has left out the rows which it does not predict, and puts them in.
	Fill func()
	// Refresh, if set, says that a client has put off drawing some rows, and draws the one at a place if it is such.
	Refresh func(place int)

	world *World
	rules *TableRules
	width int     // lanes in a row
	size  uintptr // bytes in a row

	// rows are the author's structs. They hold no pointers, so words stand in for them, and a row's address is
	// computed instead of reflected.
	rows        []uint64
	lanes       []int32
	slots       []slot
	used        []uint64 // a bit for each place that holds a row
	firstFree   int      // no word of used before this one has a free place
	end, count  int      // the place after the highest that was ever used; how many rows there are
	places      intmap.Map
	firstOwned  intmap.Map // on a client, the place of each player's first row
	firstOf     []int32    // on the server, that plus one: it goes through the players in order, which a hash would scatter
	edited      []int32
	near        *grid.Grid // made by the first call of Within
	unfiled     []int32
	searchStack []int32
	// held is a ring of the places last given to Edit. The game may yet write to them, so each search files them anew.
	// Doing that for every edited row would make a loop of edits and searches quadratic.
	held  [8]int32
	edits uint8
}

type slot struct {
	id         schema.ID // 0 if free
	nextOwned  int32     // the place of the owner's next row, or -1
	generation uint16    // of the next id here
	marks      uint8
}

// The marks say which of a table's lists a place is on.
const (
	markEdited = 1 << iota
	markChanged
	markUnfiled
)

func newTable(w *World, index int) *Table {
	rules := &w.Setup.Rules.Tables[index]
	t := &Table{
		Table: &w.Setup.Schema.Tables[index], Index: index,
		world: w, rules: rules, width: rules.Type.Lanes, size: rules.Go.Size(),
	}
	if w.Authoritative {
		t.grow(t.Capacity)
		t.firstOf = make([]int32, w.Setup.MaxPlayers+1)
	}
	return t
}

// grow moves the rows, so it must not run while the game holds a pointer to one.
func (t *Table) grow(places int) {
	t.rows = resized(t.rows, places*int(t.size)/8+1)
	t.lanes = resized(t.lanes, places*t.width)
	t.slots = resized(t.slots, places)
	t.used = resized(t.used, (places+63)/64)
	for _, list := range []*[]int32{&t.Changed, &t.edited} {
		*list = resized(*list, places)[:len(*list)]
	}
}

func resized[T any](old []T, n int) []T {
	s := make([]T, n)
	copy(s, old)
	return s
}

// Reserve makes room in a client's table for n more rows.
func (t *Table) Reserve(n int) {
	if t.count+n > len(t.slots) && !t.world.Authoritative {
		t.grow(2 * (t.count + n))
		t.places.Reserve(len(t.slots))
		t.firstOwned.Reserve(len(t.slots))
		t.Removed = slices.Grow(t.Removed, len(t.slots))
	}
}

// Whole makes sure that no row is left out, and returns the table.
func (t *Table) Whole() *Table {
	if fill := t.Fill; fill != nil {
		t.Fill = nil
		fill()
	}
	return t
}

// Seek is Place for the game, which may ask for a row that was left out.
func (t *Table) Seek(id schema.ID) int {
	place := t.Place(id)
	if place < 0 && t.Fill != nil && id.Table() == t.Index {
		return t.Whole().Place(id)
	}
	return place
}

// SeekOwned is FirstOwned for the game, which may ask for another player's rows.
func (t *Table) SeekOwned(p Player) int {
	if t.Fill != nil && p != t.world.Self {
		t.Whole()
	}
	return t.FirstOwned(p)
}

// Len returns how many rows there are.
func (t *Table) Len() int { return t.count }

// End returns a place that is past every row.
func (t *Table) End() int { return t.end }

// ID returns the id of the row at a place, or 0.
func (t *Table) ID(place int) schema.ID { return t.slots[place].id }

// Place returns where the row is, or -1.
func (t *Table) Place(id schema.ID) int {
	if !t.world.Authoritative {
		return t.places.Get(uint32(id))
	}
	if place := id.Slot(); place < len(t.slots) && t.slots[place].id == id && id != 0 {
		return place
	}
	return -1
}

// Struct returns the author's struct at a place, for reading.
func (t *Table) Struct(place int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.rows)), uintptr(place)*t.size)
}

// Read is Struct for the game, which may ask for a row whose drawing was put off.
func (t *Table) Read(place int) unsafe.Pointer {
	if t.Refresh != nil {
		t.Refresh(place)
	}
	return t.Struct(place)
}

// Lanes returns the row at a place as it last settled.
func (t *Table) Lanes(place int) []int32 {
	return t.lanes[place*t.width : (place+1)*t.width : (place+1)*t.width]
}

// Edit returns the author's struct at a place, for writing.
func (t *Table) Edit(place int) unsafe.Pointer {
	if s := &t.slots[place]; s.marks&markEdited == 0 {
		s.marks |= markEdited
		t.edited = append(t.edited, int32(place))
		t.world.unsettled |= 1 << t.Index
	}
	t.held[int(t.edits)%len(t.held)] = int32(place)
	t.edits++
	t.unfile(place)
	return t.Struct(place)
}

// Add makes a row, which the caller must fill through Edit, and returns its place, or -1 if the table is full.
func (t *Table) Add(owner Player) int {
	if t.count >= min(len(t.slots), t.Capacity) {
		return -1
	}
	place, born := t.freePlace(), t.world.nextBirth()
	s := &t.slots[place]
	id := schema.MakeID(t.Index, place, int(s.generation))
	if !t.world.Authoritative {
		// The server chooses the real id. Until then the row has one that the same spawn gets on every replay.
		for id = ProvisionalID(t.Index, born); t.Place(id) >= 0; {
			id--
		}
	}
	s.generation = (s.generation + 1) % (1 << schema.GenerationBits)
	t.occupy(place, id, owner)
	t.Lanes(place)[t.width-schema.BornLane] = born
	t.world.checkWrite(t, place, "a new row")
	return place
}

// ProvisionalID is the id that a client gives to the row of a predicted spawn.
func ProvisionalID(table int, born int32) schema.ID {
	return schema.MakeID(table, schema.MaxCapacity-1-int(born), -1)
}

// Provisional reports whether an id is one that a client made up.
func Provisional(id schema.ID) bool {
	return id.Generation() == 1<<schema.GenerationBits-1 && id.Slot() >= schema.MaxCapacity-1<<13
}

func (t *Table) freePlace() int {
	for t.used[t.firstFree] == 1<<64-1 {
		t.firstFree++
	}
	return t.firstFree*64 + bits.TrailingZeros64(^t.used[t.firstFree])
}

func (t *Table) occupy(place int, id schema.ID, owner Player) {
	t.slots[place].id = id
	t.used[place/64] |= 1 << (place % 64)
	t.end, t.count = max(t.end, place+1), t.count+1
	if !t.world.Authoritative {
		t.places.Set(uint32(id), place)
	}
	clear(t.Lanes(place))
	t.link(place, owner)
	t.markChanged(place)
}

// Put sets a row to lanes that came from elsewhere, adds it if need be, and returns its place.
// On the server the id's slot must be within the capacity, and free or its own.
func (t *Table) Put(id schema.ID, lanes []int32) int {
	owner := Player(lanes[t.width-schema.OwnerLane])
	place := t.Place(id)
	switch {
	case place >= 0 && !t.world.Authoritative && slices.Equal(t.Lanes(place), lanes):
		return place
	case place < 0 && t.world.Authoritative:
		place = id.Slot()
		t.occupy(place, id, owner)
	case place < 0:
		t.Reserve(1)
		place = t.freePlace()
		t.occupy(place, id, owner)
	}
	t.Overwrite(place, lanes)
	if t.world.Authoritative {
		t.markChanged(place)
	}
	return place
}

// Overwrite is Put for a row whose place is known.
func (t *Table) Overwrite(place int, lanes []int32) {
	if owner := Player(lanes[t.width-schema.OwnerLane]); t.Owner(place) != owner {
		t.unlink(place)
		t.link(place, owner)
	}
	copy(t.Lanes(place), lanes)
	t.rules.Unpack(lanes, t.Struct(place))
	t.unfile(place)
}

// Remove deletes the row at a place.
func (t *Table) Remove(place int) {
	t.world.checkWrite(t, place, "the row's removal")
	t.unlink(place)
	if !t.world.Authoritative {
		t.places.Delete(uint32(t.slots[place].id))
		t.Removed = append(t.Removed, t.slots[place].id)
	}
	t.slots[place].id = 0
	t.used[place/64] &^= 1 << (place % 64)
	t.firstFree = min(t.firstFree, place/64)
	t.count--
	t.markChanged(place)
	if t.near != nil {
		t.near.Remove(place)
	}
}

// Teleport says that the row has jumped, so that nobody draws it on its way.
func (t *Table) Teleport(place int) {
	t.world.checkWrite(t, place, "a teleport")
	warp := &t.Lanes(place)[t.width-schema.WarpLane]
	*warp = (*warp + 1) % 16
	t.markChanged(place)
}

func (t *Table) markChanged(place int) {
	if s := &t.slots[place]; s.marks&markChanged == 0 {
		s.marks |= markChanged
		t.Changed = append(t.Changed, int32(place))
	}
}

// ForgetChanges empties Changed and Removed.
func (t *Table) ForgetChanges() {
	for _, place := range t.Changed {
		t.slots[place].marks &^= markChanged
	}
	t.Changed, t.Removed = t.Changed[:0], t.Removed[:0]
}

// settle packs the edited rows, which also rounds and clamps the author's structs.
func (t *Table) settle() {
	w := t.world
	for _, place := range t.edited {
		place := int(place)
		t.slots[place].marks &^= markEdited
		if t.slots[place].id == 0 {
			continue
		}
		lanes := t.Lanes(place)
		var before []int32
		if w.OnMoveWrite != nil && w.mover != 0 {
			before = append(w.scratch[:0], lanes...)
		}
		if field := t.rules.Pack(t.Struct(place), lanes); field >= 0 && w.OnClamp != nil {
			w.OnClamp(t.Name, t.Row.Fields[field].Name)
		}
		if before != nil {
			w.OnMoveWrite(t, place, before)
		}
		t.markChanged(place)
		t.unfile(place) // it may have been written again since a search filed it
	}
	t.edited = t.edited[:0]
}
