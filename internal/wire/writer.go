package wire

import (
	"errors"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/schema"
)

// MaxSnapshot is the size of the largest snapshot, in bytes. It leaves room past any datagram, so that a caller
// can overshoot its budget, see by how much, and begin again.
const MaxSnapshot = 4096

var errOrder = errors.New("wire: a snapshot's parts were written out of order")

// A SnapshotWriter builds one snapshot at a time, for any client:
//
//	w.Begin(header, layouts)
//	w.BeginEvents(first); w.Event(...); w.EndEvents(more) // only if any are outstanding
//	// For each table that is not for the server only, in order, with handles rising:
//	w.Delta(handle, age); w.Rows.Splice(...)
//	w.Full(handle, id, access); codes.Encode(&w.Rows, All, ...); codes.Encode(&w.Private, Team, ...)
//	w.Remove(handle)
//	w.EndTable(complete)
//	data, err := w.Finish()
//
// Begin may be called at any point to start over. Nothing allocates.
type SnapshotWriter struct {
	// Rows takes the All section of each Full and Delta, in the order of the records. They follow all the framing
	// in the packet, so a run's length need not be known when it starts.
	Rows bitstream.Writer
	// Private takes the Team and Owner sections, in the same order. They go last, so that a capture which has
	// missed an entity's access level can still read every row's All section.
	Private bitstream.Writer

	head     bitstream.Writer
	tables   []sentTable
	header   Header
	eventsAt int      // where the flag for the event block is
	layouts  []uint64 // of this snapshot, by table
	base     []uint64 // those that it may repeat, or nil
	section

	headBuf, rowsBuf, privateBuf [MaxSnapshot]byte
}

// A sentTable is a table that is not for the server only.
type sentTable struct{ index, capacity int }

// A section is the state of the one being written.
type section struct {
	table     int // index into tables
	sectionAt int // where it starts, or 0 before its first record
	next      int // the lowest handle that a record may have
	open      run // the run of Deltas that is not yet written, if its count is not 0
	layout    layout
	mixed     bool // it has some record other than a Delta of the header's age
}

// NewSnapshotWriter returns a writer for a game's snapshots.
func NewSnapshotWriter(s *schema.Schema) *SnapshotWriter {
	w := new(SnapshotWriter)
	for i := range s.Tables {
		if t := &s.Tables[i]; t.Audience != schema.Server {
			w.tables = append(w.tables, sentTable{i, t.Capacity})
		}
	}
	return w
}

// Begin starts a snapshot for the client whose layouts those are, and drops any that was under way.
func (w *SnapshotWriter) Begin(h Header, layouts *Layouts) {
	w.head.ResetTo(w.headBuf[:])
	w.Rows.ResetTo(w.rowsBuf[:])
	w.Private.ResetTo(w.privateBuf[:])
	h.BaseAge = max(h.BaseAge, 1)
	w.header, w.section = h, section{}
	w.base, w.layouts = layouts.base(&h), layouts.begin(h.Tick)
	h.write(&w.head)
	w.eventsAt = w.head.Len()
	w.head.WriteBool(false)
}

// Delta records that the entity's sections come next, coded against its sample of age ticks ago (at least 1).
func (w *SnapshotWriter) Delta(handle int, age uint32) {
	if handle != w.next || age != w.open.age {
		w.openDeltas(handle, age)
	}
	w.open.count++
	w.next++
}

func (w *SnapshotWriter) openDeltas(handle int, age uint32) {
	w.open = run{op: opAged, gap: w.skipTo(handle), age: age}
	if age == w.header.BaseAge {
		w.open.op = opDeltas
	} else {
		w.mixed = true
	}
}

// Full records that the entity's sections come next, up to access, coded from nothing.
func (w *SnapshotWriter) Full(handle int, id schema.ID, access schema.Audience) {
	u := run{op: opFull, gap: w.skipTo(handle), slot: id.Slot(), generation: id.Generation(), access: min(access, schema.Owner)}
	if w.table < len(w.tables) {
		u.write(&w.head, w.tables[w.table].capacity)
	}
	w.layout.add(max(handle, 0), 1)
	w.next, w.mixed = handle+1, true
}

// Remove records that the entity is gone, or out of view.
func (w *SnapshotWriter) Remove(handle int) {
	u := run{op: opRemove, gap: w.skipTo(handle)}
	u.write(&w.head, 0)
	w.next, w.mixed = handle+1, true
}

// skipTo ends the open run and returns the gap up to handle.
func (w *SnapshotWriter) skipTo(handle int) int {
	w.closeRun()
	gap := handle - w.next
	if gap < 0 || handle >= MaxHandles || w.table >= len(w.tables) {
		w.head.Fail(errOrder)
	}
	w.next = handle
	return gap
}

// closeRun writes what the section has put off: its start, and the open run.
func (w *SnapshotWriter) closeRun() {
	if w.sectionAt == 0 {
		w.sectionAt = w.head.Len()
		w.head.WriteBool(false)
	}
	if n := w.open.count; n > 0 {
		w.layout.add(max(w.next-n, 0), n)
		w.open.write(&w.head, 0)
		w.open = run{}
	}
}

// EndTable ends a table's section. complete says that every entity which the client knows and the section leaves
// out is unchanged since its newest sample.
func (w *SnapshotWriter) EndTable(complete bool) {
	if w.table >= len(w.tables) {
		w.head.Fail(errOrder)
		return
	}
	w.closeRun()
	index, set := w.tables[w.table].index, w.layout.set()
	w.layouts[index] = set
	switch {
	case !complete:
		writeUnary(&w.head, int(opPartial), int(opPartial))
	case w.mixed || set == 0 || w.base == nil || w.base[index] != set:
		writeUnary(&w.head, int(opComplete), int(opPartial))
	default:
		w.head.Rewind(w.sectionAt)
		w.head.WriteBool(true)
	}
	w.section = section{table: w.table + 1}
}

// Len returns the size in bits that the snapshot has at most if no record is added, every table's end included.
// It is exact once all have ended. Within an event block, allow [EventsEndBits] more.
func (w *SnapshotWriter) Len() int {
	n := w.head.Len() + w.Rows.Len() + w.Private.Len() + (len(w.tables)-w.table)*emptyBits
	if w.sectionAt != 0 {
		n--
	}
	if u := &w.open; u.count > 0 {
		n += int(u.op) + 1 + golombLen(uint64(u.gap), 0) + golombLen(uint64(u.count-1), 0)
		if u.op == opAged {
			n += ageLen(u.age)
		}
	}
	return n
}

// HeaderLen returns the size of the snapshot's header in bits, with its flag for an event block.
func (w *SnapshotWriter) HeaderLen() int { return w.eventsAt + 1 }

// Finish returns the snapshot, which is valid until the next Begin. Call it once, after the last table's end.
func (w *SnapshotWriter) Finish() ([]byte, error) {
	if w.table != len(w.tables) {
		return nil, errOrder
	}
	w.head.Fail(w.Rows.Err())
	w.head.Fail(w.Private.Err())
	w.head.Splice(w.rowsBuf[:], 0, w.Rows.Len())
	w.head.Splice(w.privateBuf[:], 0, w.Private.Len())
	w.Rows.Reset()
	w.Private.Reset()
	return w.head.Bytes(), w.head.Err()
}
