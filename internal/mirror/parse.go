package mirror

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
)

// A Record is what a parsed snapshot says of one handle.
type Record struct {
	Entity    *Entity // nil for the Remove of a handle that is not known, and for a row that a watcher cannot know
	wire.Base         // of a Delta
	Handle    uint16
	Table     uint8
	Kind      wire.RecordKind
	Access    schema.Audience
	base      uint16                  // the entity's base after the commit
	reach     uint8                   // how many rows of its trail are read
	earlier   [codec.TrailRows]uint16 // which of the entity's samples those are
	// The baseline's sample and the new one, in the entity's ring. A Full has no baseline.
	from, to []int32
}

// Rows returns a Delta's baseline, and the new row of a Delta or a Full. They are valid until Commit.
func (rec *Record) Rows() (base, row []int32) {
	switch {
	case rec.Entity == nil || rec.Kind == wire.Remove:
		return nil, nil
	case rec.Kind == wire.Delta:
		return rec.from[1:], rec.to[1:]
	}
	return nil, rec.to[1:]
}

// Parsed returns all that the snapshot which Parse last accepted holds, events already taken included.
func (m *Mirror) Parsed() (wire.Header, []wire.Event, []Record) {
	return m.parsed, m.block.Events, m.records
}

// ParsedSpawns returns the ids that that snapshot gives for the client's spawns.
func (m *Mirror) ParsedSpawns() []wire.Spawn { return m.block.Spawns }

// ParsedTrailer returns that snapshot's trailer.
func (m *Mirror) ParsedTrailer() wire.Trailer { return m.trailer }

// Parse is the first half of Apply, for a tool that looks at a snapshot before it calls Commit.
func (m *Mirror) Parse(data []byte, newestInput uint32) error {
	m.discard()
	m.sweep()
	r := &m.r
	r.ResetTo(data)
	if len(data) > wire.MaxSnapshot {
		return bitstream.ErrLong
	}
	h := &m.parsed
	m.headers.Read(r, h, &m.Header, newestInput, m.trace)
	if r.Err() != nil {
		return r.Err()
	}
	var codes *codec.Codes
	switch {
	case m.watch != nil:
		codes = m.watchHeader()
	case m.Stale():
		return ErrStale
	default:
		codes = m.codesFor(uint64(h.Codes))
	}
	if codes != nil {
		h.Codes = codes.Version
	} else if m.watch == nil {
		return ErrCodes
	}
	m.pending = true
	m.block.Read(r, m.schema, h, m.nextEvent, m.trace)
	base, placed := m.layouts.base(h), math.MaxInt // how many records' rows can be found
	omitted := h.Omitted
	for i := range m.Tables {
		t := &m.Tables[i]
		if t.def.Audience == schema.Server {
			continue
		}
		if omitted&1 != 0 {
			t.complete, t.layout = true, 0
		} else if !m.readFraming(i, base) {
			placed = min(placed, len(m.records))
		}
		m.trace.NoteField(r, wire.PartFraming, i, -1)
		omitted >>= 1
	}
	switch {
	case m.watch != nil:
		m.watchRows(codes, placed)
	case placed != math.MaxInt:
		r.Fail(ErrBaseline)
	default:
		m.readRows(codes)
	}
	m.Block.Read(r, m.floatTables, m.trace)
	m.trailer.Read(r, m.trace)
	err := m.trace.Finish(r)
	if err != nil {
		m.discard()
	}
	return err
}

func (m *Mirror) hasTrails() bool { return !bool(wire.IsVersion1(m.schema)) }

// Stale reports whether the snapshot or part last parsed is no newer than the one last committed.
func (m *Mirror) Stale() bool {
	h := &m.parsed
	return int32(h.Number-m.Header.Number) <= 0 || m.started && h.Tick.Sub(m.Header.Tick) < 0
}

// discard forgets what the last commit touched, and gives back the new entities of a snapshot never committed.
func (m *Mirror) discard() {
	if m.pending {
		for _, rec := range m.records {
			if rec.Kind == wire.Full && rec.Entity != nil && rec.Entity.count == 0 {
				m.Tables[rec.Table].recycle(rec.Entity)
			}
		}
	}
	for i := range m.Tables {
		m.Tables[i].Touched = m.Tables[i].Touched[:0]
	}
	m.Late = m.Late[:0]
	m.records, m.Events, m.Spawns, m.pending = m.records[:0], nil, nil, false
}

// readFraming reports whether the section's records are known.
func (m *Mirror) readFraming(table int, base []wire.Layout) bool {
	r, t := &m.r, &m.Tables[table]
	var s wire.SectionReader
	if s.Begin(r) {
		t.complete, t.layout = true, 0
		if base != nil {
			t.layout = base[table]
		}
		m.addDeltas(table, 0, uint64(t.layout), m.parsed.Base())
		return t.layout != 0
	}
	for s.Next(r, t.def.Capacity, m.parsed.Base(), m.hasTrails()) {
		// Each record takes at least a bit.
		if len(m.records)+s.Count > r.Pos()+r.Remaining() {
			r.Fail(bitstream.ErrRange)
			break
		}
		if s.Kind == wire.Delta {
			for i := 0; i < s.Count; i += 64 {
				m.addDeltas(table, s.Handle+i, 1<<(s.Count-i)-1, s.Base)
			}
			continue
		}
		rec := Record{Entity: t.at(s.Handle), Handle: uint16(s.Handle), Table: uint8(table), Kind: s.Kind}
		if s.Kind == wire.Full {
			rec.Access = s.Access
			if id := schema.MakeID(table, s.Slot, s.Generation); rec.Entity == nil || rec.Entity.ID != id {
				rec.Entity = m.newEntity(t, id, s.Handle)
			}
		}
		m.records = append(m.records, rec)
	}
	t.complete, t.layout = s.Complete, s.Layout()
	return true
}

// addDeltas adds a record for each handle of a set, whose lowest bit is the handle first.
func (m *Mirror) addDeltas(table, first int, set uint64, base wire.Base) {
	t, before, n := &m.Tables[table], len(m.records), bits.OnesCount64(set)
	m.records = slices.Grow(m.records, n)[:before+n]
	added := m.records[before:]
	for i := range added {
		rec, handle := &added[i], first+bits.TrailingZeros64(set)
		rec.Entity, rec.Base, rec.Handle, rec.Table, rec.Kind, rec.Access = t.at(handle), base, uint16(handle), uint8(table), wire.Delta, 0
		set &= set - 1
		prefetch.Value(rec.Entity)
		if rec.Entity == nil && m.watch == nil {
			m.r.Fail(ErrBaseline)
		}
	}
}

// What counts against a Mirror's Memory beside the rings, in bytes.
const (
	entityCost = 144 // with its share of a Table's slices and map
	handleCost = 8
)

func (m *Mirror) newEntity(t *Table, id schema.ID, handle int) (e *Entity) {
	if n := handle + 1 - len(t.byHandle); n > 0 {
		if !m.spend(n * handleCost) {
			return nil
		}
		t.byHandle = append(t.byHandle, make([]*Entity, n)...)
	}
	if n := len(t.free) - 1; n >= 0 {
		e, t.free = t.free[n], t.free[:n]
	} else if m.spend(entityCost) {
		e = &Entity{stride: uint16(t.def.Row.Lanes + 1)}
	} else {
		return nil
	}
	e.ID, e.handle = id, uint16(handle)
	return e
}

func (m *Mirror) spend(bytes int) bool {
	if m.Used()+bytes > m.Memory {
		m.r.Fail(ErrMemory)
		return false
	}
	m.used += bytes
	return true
}

// reserve gives an entity's ring its spare room.
func (m *Mirror) reserve(e *Entity) bool { return e.hasRoom() || m.grow(e) }

func (m *Mirror) grow(e *Entity) bool {
	words := max(2*len(e.ring), 2*spareSamples*int(e.stride))
	if !m.spend(4 * (words - len(e.ring))) {
		return false
	}
	e.resize(words)
	return true
}

// readRows decodes each row into the spare room of its entity's ring. It finds all their places first.
func (m *Mirror) readRows(codes *codec.Codes) {
	r, records := &m.r, m.records
	if r.Err() != nil {
		return
	}
	private := len(records)
	for i := range records {
		rec := &records[i]
		if rec.Entity != nil && !m.reserve(rec.Entity) {
			return
		}
		if rec.Kind == wire.Remove {
			continue
		}
		if !m.place(rec, codes) {
			r.Fail(ErrBaseline)
			return
		}
		rec.prefetch()
		if rec.Access != schema.All || m.Lists != nil {
			private = min(private, i)
		}
	}
	for i := 0; i < len(records) && r.Err() == nil; i++ {
		if rec := &records[i]; rec.Kind != wire.Remove {
			rec.start()
			rec.read(r, codes, schema.All, nil)
		}
	}
	for i := private; i < len(records) && r.Err() == nil; i++ {
		for a := schema.Team; a <= records[i].Access; a++ {
			records[i].read(r, codes, a, nil)
		}
		if m.Lists != nil && records[i].Kind != wire.Remove {
			m.readLists(&records[i], nil)
		}
	}
}

// place finds a record's baseline, its trail and the room for its row, and reports whether the first two are there.
func (m *Mirror) place(rec *Record, codes *codec.Codes) bool {
	e, now := rec.Entity, m.parsed.Tick
	sample := e.Len()
	if sample > 0 && e.newest == now {
		return false // another part of this snapshot has had it
	}
	if m.Tables[rec.Table].rested(e, now) {
		sample++
	}
	rec.base, rec.to = e.base, e.place(sample)
	if rec.Kind == wire.Full {
		return true
	}
	baseline := now - schema.Tick(rec.Age)
	i := e.sampleAt(baseline)
	if i < int(e.base) {
		return false
	}
	rec.reach = min(rec.Trail.Rows, uint8(codes.Reach(int(rec.Table), int(rec.Age))))
	for n := range int(rec.reach) {
		earlier := e.sampleAt(baseline.Add(-rec.Trail.Before(n)))
		if earlier < 0 {
			return false
		}
		rec.earlier[n] = uint16(earlier)
	}
	rec.base, rec.from, rec.Access = uint16(i), e.place(i), e.Access
	return true
}

// prefetch asks for the samples that reading a placed record will touch. In a swarm they have left the cache.
func (rec *Record) prefetch() {
	prefetch.Slice(rec.to)
	if rec.Kind == wire.Delta {
		prefetch.Slice(rec.from)
		for _, i := range rec.earlier[:rec.reach] {
			prefetch.Slice(rec.Entity.place(int(i)))
		}
	}
}

// start makes the new sample a copy of the baseline, or zeros.
func (rec *Record) start() {
	if rec.Kind == wire.Delta {
		copy(rec.to, rec.from)
	} else {
		clear(rec.to)
	}
}

// read reads one audience's lanes of a row that has been started.
func (rec *Record) read(r *bitstream.Reader, codes *codec.Codes, a schema.Audience, note func(field int)) {
	var from codec.Baseline
	if rec.Kind == wire.Full {
		codes.Explain(r, int(rec.Table), a, &from, rec.to[1:], note)
		return
	}
	from.Row, from.Age, from.Trail = rec.from[1:], int(rec.Age), rec.Trail
	for n, i := range rec.earlier[:rec.reach] {
		from.Earlier[n] = rec.Entity.place(int(i))[1:]
	}
	codes.Patch(r, int(rec.Table), a, &from, rec.to[1:], note)
}
