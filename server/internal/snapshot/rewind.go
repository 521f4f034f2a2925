package snapshot

import (
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/internal/world"
)

// A Standing is how far a view that a client names can be believed.
type Standing uint8

// The standings of a view.
const (
	Sound  Standing = iota // the client can have drawn it, and it is recent enough
	Late                   // it is older than the rewind limit, and is judged at that limit
	Forged                 // no honest client could have drawn it, and it is judged at the present
)

// Check judges a view, as it arrives, against what the client was sent and has acked. It may yet become late.
func (c *Client) Check(v wire.View) Standing {
	m, at := c.sender.match, world.Moment{Tick: v.Tick, Frac: v.Frac}
	switch {
	case v.Held == 0:
		return Sound // nothing was drawn, so a shot is judged at the present
	case v.Held > c.resolved || v.FadeFrom > v.Held:
		return Forged
	case v.Held < c.first:
		return Late
	}
	held := c.snapshot(v.Held)
	ahead := at.Since(held.tick) * 1000 / int64(world.SubTicks*m.Setup.TickRate)
	switch {
	case ahead > world.MaxExtrapolationMillis || ahead < -world.MaxDelayMillis:
		return Forged
	case !held.acked && c.resolved-v.Held <= 64:
		return Forged // its own ack says that it never had that snapshot
	case !held.acked:
		return Late
	}
	return Sound
}

// Recalls reports whether Look could still rebuild a view, if it were taken to be sound.
func (c *Client) Recalls(v wire.View) bool {
	return v.Held != 0 && c.Check(v) == Sound && c.snapshot(c.first).tick.Sub(v.Tick) <= 0
}

// Look rebuilds which samples the client blended each entity from, when it drew a view of that standing.
// A client commits snapshots in order, so what it held then is the acked ones up to the view's Held.
func (c *Client) Look(l *engine.Look, v wire.View, standing Standing, limit int) {
	if v.Held == 0 {
		return
	}
	if standing != Sound || v.Held < c.first {
		c.lookAt(l, standing, limit)
		return
	}
	r := recall{client: c, view: v, before: v.Held, longestGap: c.sender.match.Setup.Blenders[l.Table].LongestGap()}
	for r.before >= c.first && (!c.snapshot(r.before).acked || c.snapshot(r.before).tick.Sub(v.Tick) > 0) {
		r.before--
	}
	l.At, l.Told, l.Fade = world.Moment{Tick: v.Tick, Frac: v.Frac}, v.Tick, v.Fade
	if r.before >= c.first {
		l.Told = c.snapshot(r.before).tick
	}
	s := c.sender.byTable[l.Table]
	if s == nil {
		return // nobody is sent the table
	}
	t := &c.Tables[s.Section]
	r.table, r.told = s.Section, r.before
	if s.Shared {
		r.told, l.Told = v.Held, c.snapshot(v.Held).tick
	}
	// The client fades from the samples that it has up to a tick, whichever of that tick's parts it had at the time.
	for from := &r.view.FadeFrom; v.Fade != 0 && *from >= c.first && *from < v.Held && c.snapshot(*from+1).follows; {
		*from++
	}
	usual, hasUsual := r.usual()
	r.source = s
	for number := range t.pages() {
		p, old := t.page(number), handleSet(0)
		if hasUsual && p.since <= r.before {
			old = p.based
		}
		for i := range p.taken.all {
			if old.has(i) {
				usual.ID = p.ids[i]
				l.Samples = append(l.Samples, usual)
				if s.Attaches {
					r.findChanges(&l.Samples[len(l.Samples)-1], stay{p.ids[i], int32(number*pageSize + i), p.entries[i].born, c.next})
				}
			} else if e := &p.entries[i]; e.state == live {
				l.Samples = r.sample(l.Samples, stay{p.ids[i], int32(number*pageSize + i), e.born, c.next})
			}
		}
	}
	for i := len(t.departed) - 1; i >= 0 && t.departed[i].gone > r.told; i-- {
		l.Samples = r.sample(l.Samples, t.departed[i])
	}
}

// lookAt stands in for a view that cannot be believed: all that the client knows of, as it truly was at one tick.
func (c *Client) lookAt(l *engine.Look, standing Standing, limit int) {
	tick := c.sender.match.Tick.Add(-1)
	if standing != Forged {
		tick = c.sender.match.Tick.Add(-limit)
	}
	l.At, l.Told = world.Moment{Tick: tick}, tick
	s := c.sender.byTable[l.Table]
	if s == nil {
		return
	}
	t := &c.Tables[s.Section]
	for handle, id := range t.All {
		if p, i := t.at(handle); p.based.has(i) {
			l.Samples = append(l.Samples, engine.Sample{ID: id, From: tick, To: tick})
		}
	}
}

// A recall searches the snapshots that a client held for one view.
type recall struct {
	client     *Client
	source     *Source
	table      int
	view       wire.View
	before     wire.SnapshotNumber // the newest that is not after the drawn time
	told       wire.SnapshotNumber // the one that says which rows are there: before or, as shared rows are drawn ahead, the newest held
	longestGap int                 // of use to extrapolation
}

// usual returns the sample that every entity has which was in view by the drawn time, if they all have the same: when
// the snapshots on both sides of that time were complete.
func (r *recall) usual() (s engine.Sample, ok bool) {
	c := r.client
	complete := func(number wire.SnapshotNumber) bool {
		return c.snapshot(number).intact && c.snapshot(number).complete.has(r.table)
	}
	if r.view.Fade != 0 || r.before < c.first || !complete(r.before) {
		return s, false
	}
	for number := r.before + 1; number <= r.view.Held && (number == r.before+1 || c.snapshot(number).follows); number++ {
		if complete(number) {
			return engine.Sample{From: c.snapshot(r.before).tick, To: c.snapshot(number).tick}, true
		}
	}
	return s, false
}

// sample appends the entity's sample, if it was on the screen.
func (r *recall) sample(samples []engine.Sample, stay stay) []engine.Sample {
	from, ok := r.latest(stay, r.before)
	if !ok && r.told != r.before {
		if from, ok = r.latest(stay, r.told); ok {
			return append(samples, engine.Sample{ID: stay.id, From: from, To: from})
		}
	}
	if !ok {
		return samples
	}
	s := engine.Sample{ID: stay.id, From: from, To: from}
	for number := r.before + 1; number <= min(r.view.Held, stay.gone-1); number++ {
		if r.tells(stay, number) {
			s.To = r.client.snapshot(number).tick
			break
		}
	}
	if s.To == s.From {
		s.Gaps = r.gaps(stay, r.before, from)
	}
	if r.view.Fade != 0 {
		faded := min(r.view.FadeFrom, r.before)
		s.FadeFrom, s.Fades = r.latest(stay, faded)
		s.FadeGaps = r.gaps(stay, faded, s.FadeFrom)
	}
	if r.source.Attaches {
		r.findChanges(&s, stay)
	}
	return append(samples, s)
}

// gaps leads from a tick to the two times before it that snapshots up to the given one told the client of the entity.
func (r *recall) gaps(stay stay, number wire.SnapshotNumber, tick schema.Tick) (gaps world.Gaps) {
	found := 0
	for first := max(stay.born, r.client.first); number >= first && r.longestGap > 0; number-- {
		gap := tick.Sub(r.client.snapshot(number).tick)
		if gap > r.longestGap {
			break
		}
		if gap > 0 && r.tells(stay, number) {
			gaps[found], tick = uint8(gap), tick.Add(-gap)
			found++
		}
		if found == len(gaps) {
			return gaps
		}
	}
	return world.Gaps{}
}

// latest returns the tick of the newest snapshot up to the given one that told the client of the entity.
func (r *recall) latest(stay stay, number wire.SnapshotNumber) (schema.Tick, bool) {
	for first := max(stay.born, r.client.first); number >= first; number-- {
		if r.tells(stay, number) {
			return r.client.snapshot(number).tick, true
		}
	}
	// A resting entity is in no snapshot, and under a short budget none may have been complete for a long time.
	if stay.born < r.client.first && r.before >= r.client.first {
		return r.client.snapshot(r.client.first).tick, true
	}
	return 0, false
}

// tells reports whether a snapshot gave the client the entity's state: by a record, or by being complete without one.
func (r *recall) tells(stay stay, number wire.SnapshotNumber) bool {
	s := r.client.snapshot(number)
	return s.intact && s.complete.has(r.table) || s.acked && r.client.carries(s, r.table, int(stay.handle))
}
