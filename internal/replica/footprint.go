package replica

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// Footprint notes the memory that the next snapshot and update will touch, as far as it changes from frame to frame.
func (r *Replica) Footprint(set *prefetch.Set) {
	r.Mirror.Footprint(set)
	prefetch.Value(set, &r.clock.lags[r.clock.observed%len(r.clock.lags)])
	r.inputs.footprint(set, r.NewestInput)
}

// SteadyFootprint notes the rest, which changes only as entities come and go.
func (r *Replica) SteadyFootprint(set *prefetch.Set) {
	set.Add(prefetch.Over(r, unsafe.Offsetof(r.Welcome)))
	prefetch.Slice(set, r.tables)
	r.Mirror.SteadyFootprint(set)
	for i := range r.tables {
		moving := r.tables[i].moving
		prefetch.Slice(set, moving)
		for _, e := range moving[:min(len(moving), 128)] {
			prefetch.Value(set, e)
		}
	}
	r.Predicted.Footprint(set)
	r.Predicted.World.StepFootprint(set)
	r.Drawn.Footprint(set)
	for i := range r.tables {
		if own := &r.tables[i]; !own.still || len(own.moving) > 0 {
			r.tableFootprint(set, i)
		}
	}
	prefetch.Room(set, r.Made, 1)
	prefetch.Room(set, r.events.waiting.events, 1)
	set.Add(prefetch.Within(r.Mind, 0, 1), prefetch.Within(r.think, 0, 1))
}

func (r *Replica) tableFootprint(set *prefetch.Set, table int) {
	own, predicted, drawn := &r.tables[table], r.Predicted.World.Tables[table], r.Drawn.World.Tables[table]
	drawn.Footprint(set)
	prefetch.Slice(set, own.putOff)
	prefetch.Slice(set, own.drawnTracks)
	for _, tracks := range [...][]track{own.tracks, own.spare} {
		prefetch.Slice(set, tracks)
		for i := range tracks[:min(len(tracks), 8)] {
			prefetch.Slice(set, tracks[i].room)
		}
	}
	for _, id := range own.drawnTracks[:min(len(own.drawnTracks), 8)] {
		r.Mirror.Tables[table].FindFootprint(set, id)
		predicted.RowFootprint(set, id)
		drawn.RowFootprint(set, id)
	}
}

// footprint notes the outcomes that may be checked next, the inputs that the server lacks, and room for one more.
func (in *inputs) footprint(set *prefetch.Set, newest uint32) {
	for number := in.applied + 1; number != newest+2 && number != in.applied+16; number++ {
		next, checked := in.at(number), number-in.applied <= 2 || number == newest+1
		if checked || int32(number-in.received) >= 0 {
			prefetch.Value(set, next)
			prefetch.Slice(set, next.Lanes)
		}
		if checked {
			prefetch.Slice(set, next.outcome)
		}
	}
	prefetch.Value(set, in.at(newest+2)) // for the next call of this
}

// fetchPutOff asks for all that drawing the rest of a table will touch.
func (r *Replica) fetchPutOff(t *engine.Table) {
	t.PrefetchRows()
	for _, e := range r.tables[t.Index].putOff {
		if e != nil {
			e.Prefetch(r.View.Tick)
		}
	}
}
