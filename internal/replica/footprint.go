package replica

import "github.com/tickwire/tickwire/internal/prefetch"

// Footprint notes the memory that the next snapshot and update are likely to touch, roughly in the order of use.
func (r *Replica) Footprint(set *prefetch.Set) {
	prefetch.Value(set, r)
	r.Mirror.Footprint(set)
	prefetch.Slice(set, r.draw.moving)
	for _, moving := range r.draw.moving {
		prefetch.Slice(set, moving)
		for _, e := range moving[:min(len(moving), 128)] {
			e.Footprint(set)
		}
	}
	prefetch.Value(set, &r.clock.lags[r.clock.observed%len(r.clock.lags)])
	for number, n := r.inputs.applied+1, 0; number != r.NewestInput+2 && n < 16; number, n = number+1, n+1 {
		in := r.inputs.at(number)
		prefetch.Value(set, in)
		prefetch.Slice(set, in.Lanes)
		prefetch.Slice(set, in.outcome)
	}
	prefetch.Slice(set, r.predict.written)
	prefetch.Slice(set, r.predict.isWritten)
	for _, lanes := range r.predict.written {
		prefetch.Slice(set, lanes)
	}
	for _, tracks := range [...][]track{r.predict.tracks, r.predict.spare} {
		prefetch.Slice(set, tracks)
		for i := range tracks[:min(len(tracks), 8)] {
			prefetch.Slice(set, tracks[i].room)
		}
	}
	r.Predicted.Footprint(set)
	r.Drawn.Footprint(set)
	for i := range r.predict.tracks[:min(len(r.predict.tracks), 8)] {
		id := r.predict.tracks[i].id
		r.Mirror.Tables[id.Table()].FindFootprint(set, id)
		r.Predicted.World.Tables[id.Table()].RowFootprint(set, id)
		r.Drawn.World.Tables[id.Table()].RowFootprint(set, id)
	}
	prefetch.Slice(set, r.draw.putOff)
	for _, entities := range r.draw.putOff {
		prefetch.Slice(set, entities)
	}
	prefetch.Room(set, r.draw.room[0], 32)
	prefetch.Slice(set, r.draw.held.complete)
	prefetch.Slice(set, r.draw.predicted)
	prefetch.Value(set, r.inputs.codec)
	prefetch.Slice(set, r.inputs.packet.Inputs)
	prefetch.Slice(set, r.Made)
}
