package replica

import (
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/wire"
)

// DrawOnDemand puts off blending each row until the game reads it, which gives the same values. A bot looks at few
// of the rows in most frames. The drawn world must then be read only through package game, and on the goroutine
// that drives the replica.
func (r *Replica) DrawOnDemand() {
	r.draw.putOff = make([][]*wire.Entity, len(r.Mirror.Tables))
	for _, t := range r.Drawn.World.Tables {
		t.Refresh = func(place int) { r.drawNow(t, place) }
	}
}

// putOff reports whether an entity's drawing can wait. It can in the usual case: the row is in the drawn world, and
// lies between two samples, which no later snapshot can change.
func (r *Replica) putOff(table int, e *wire.Entity, at engine.Moment) bool {
	if r.draw.putOff == nil || e.User < onScreen || e.Removed || r.View.Fade != 0 {
		return false
	}
	tick, newest := e.Newest()
	if tick.Sub(at.Tick) <= 0 {
		return false
	}
	waiting, place := &r.draw.putOff[table], int(e.User-onScreen)
	if place >= len(*waiting) {
		*waiting = append(*waiting, make([]*wire.Entity, place+1-len(*waiting))...)
	}
	(*waiting)[place] = e
	if table == r.Avatars && ownerOf(newest) != 0 && ownerOf(newest) != r.Player {
		r.Counts.Draws++
	}
	return true
}

func (r *Replica) drawNow(t *engine.Table, place int) {
	waiting := r.draw.putOff[t.Index]
	if place >= len(waiting) || waiting[place] == nil {
		return
	}
	e, at := waiting[place], engine.Moment{Tick: r.View.Tick, Frac: r.View.Frac}
	waiting[place] = nil
	i := e.Search(at.Tick)
	if i < 0 || i == e.Len()-1 {
		return // so many snapshots have come without an update that its samples are gone
	}
	tick, from := e.Sample(i)
	next, to := e.Sample(i + 1)
	row := r.draw.room[1][:len(from)]
	r.Setup.Blenders[t.Index].Between(row, from, to, at.Since(tick), int64(next.Sub(tick))*engine.SubTicks)
	t.Put(e.ID, row)
}
