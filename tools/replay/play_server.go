package replay

import (
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/tools/replay/internal/tape"
)

// A serverReel plays a server's recording from its states, and runs no rules.
type serverReel struct {
	*tape.Cursor
	p      *Playback
	step   *engine.Step
	stale  bool  // the step's world is not that of the present time and view
	early  int64 // how many SubTicks the present time is before the cursor's tick
	viewer engine.Player
	lags   []int64 // by player: how many SubTicks their newest input's view was behind its tick
	names  []string
	room   []int32
}

func newServerReel(p *Playback, setup *engine.Setup) *serverReel {
	h := p.recording.header
	return &serverReel{
		Cursor: tape.NewCursor(p.recording.file, h), p: p, step: engine.NewStep(setup, engine.NewWorld(setup, false)),
		lags: make([]int64, h.MaxPlayers+1), names: make([]string, h.MaxPlayers+1), room: make([]int32, schema.MaxLanes),
	}
}

// nearSeconds is the furthest that reading on beats starting again from a keyframe.
const nearSeconds = 8

func (r *serverReel) moveTo(t time.Duration, gather bool) time.Duration {
	target := positionAt(t, r.TickRate)
	if !r.Sound || target < r.Position || target > r.Position+int64(nearSeconds*r.TickRate) || !gather && target == r.Position {
		r.Rewind(target - r.Depth() - 1)
		gather = false
	}
	for (!r.Sound || r.Position < target) && r.read() {
		if gather || r.Position >= target {
			r.p.beginFrame(gather)
			r.gather()
		}
	}
	r.early, r.stale = 0, true
	if r.Position != target {
		return timeAt(r.Position, r.TickRate) // that tick is lost
	}
	r.early = target*engine.SubTicks - subTicksAt(t, r.TickRate)
	return t
}

func (r *serverReel) next() (time.Duration, bool) {
	if r.early == 0 && !r.read() {
		return 0, false
	}
	r.gather()
	r.early, r.stale = 0, true
	return timeAt(r.Position, r.TickRate), true
}

func (r *serverReel) back(frames int) time.Duration {
	return r.moveTo(max(timeAt(r.Position-int64(frames), r.TickRate), r.p.recording.info.Start), false)
}

// read moves the cursor to the next tick, past a keyframe that only repeats the last.
func (r *serverReel) read() bool {
	for r.Next() {
		t := &r.Record
		if t.Key && !r.Fresh {
			continue
		}
		for _, j := range t.Joins {
			r.names[j.Player] = j.Name
		}
		for i := range t.Inputs {
			if in := &t.Inputs[i]; !in.MadeUp {
				r.lags[in.Player] = -in.View.Since(r.Now())
			}
		}
		return true
	}
	return false
}

func (r *serverReel) gather() {
	t, p := &r.Record, r.p
	add := func(kind EventKind, name string, player engine.Player, value Value, index int) {
		p.events = append(p.events, Event{kind, game.Tick(r.Now()), name, game.Player(player), value, index})
	}
	for _, player := range t.Leaves {
		add(Left, r.names[player], player, Value{}, 0)
	}
	for i := 0; i < len(t.Joins) && !t.Key; i++ {
		add(Joined, t.Joins[i].Name, t.Joins[i].Player, Value{}, 0)
	}
	for _, c := range t.Commands {
		if typ := &r.Schema.Commands[c.Kind].Request; r.viewer == 0 || r.viewer == c.Player {
			add(Commanded, typ.Name, c.Player, valueOf(typ, c.Lanes, schema.Server), 0)
		}
	}
	if len(t.Events) == 0 {
		return
	}
	eye := r.eye()
	for _, e := range t.Events {
		if kind := &r.Schema.Events[e.Kind]; r.inView(&kind.Scope, e.Owner, e.Lanes, eye) {
			add(Emitted, kind.Name, e.Owner, valueOf(&kind.Type, e.Lanes, max(r.access(e.Owner), schema.Owner)), e.Kind)
		}
	}
}

func (r *serverReel) watch(player engine.Player) { r.viewer, r.stale = player, true }

func (r *serverReel) access(owner engine.Player) schema.Audience {
	switch team := r.Seats[r.viewer].Team; {
	case r.viewer == 0:
		return schema.Server
	case r.viewer == owner:
		return schema.Owner
	case team != 0 && int(owner) < len(r.Seats) && r.Seats[owner].Team == team:
		return schema.Team
	}
	return schema.All
}

// An eye is where a player sees from. The zero value is nowhere.
type eye struct {
	x, y int32
	open bool
}

// eye finds the entity that the viewer watches, or else their first row that has a position.
func (r *serverReel) eye() eye {
	if r.viewer == 0 {
		return eye{}
	}
	watched := r.Seats[r.viewer].Watch
	if lanes := r.At(watched, r.Now()); lanes != nil && len(r.Schema.Tables[watched.Table()].Pos) > 0 {
		at := tape.Position(&r.Schema.Tables[watched.Table()].Scope, lanes)
		return eye{at.X, at.Y, true}
	}
	for i := range r.Schema.Tables {
		for _, lanes := range r.Rows(i, r.Now()) {
			if scope := &r.Schema.Tables[i].Scope; len(scope.Pos) > 0 && ownerOf(lanes) == r.viewer {
				at := tape.Position(scope, lanes)
				return eye{at.X, at.Y, true}
			}
		}
	}
	return eye{}
}

func (r *serverReel) inView(scope *schema.Scope, owner engine.Player, lanes []int32, e eye) bool {
	switch access := r.access(owner); {
	case access < scope.Audience:
		return false
	case scope.Near == 0 || access >= schema.Owner || access == schema.Team && scope.Allies:
		return true
	}
	at := tape.Position(scope, lanes)
	dx, dy, near := float64(at.X)-float64(e.x), float64(at.Y)-float64(e.y), float64(scope.Near)
	return e.open && dx*dx+dy*dy <= near*near
}

// before returns the moment that many SubTicks before the cursor's tick, or the oldest that is known.
func (r *serverReel) before(subTicks int64) engine.Moment {
	back := min(max(subTicks, 0), min(r.Depth(), r.Position-r.Since)*engine.SubTicks)
	return engine.Moment{Tick: r.Now().Add(int(-back >> 8)), Frac: uint8(-back)}
}

// blend returns an entity's lanes at a moment, valid until the next call, or nil.
func (r *serverReel) blend(id schema.ID, at engine.Moment) []int32 {
	from := r.At(id, at.Tick)
	if from == nil {
		return nil
	}
	row, to := r.room[:len(from)], r.At(id, at.Tick+1)
	if to == nil {
		to = from
	}
	r.step.Setup.Blenders[id.Table()].Between(row, from, to, int64(at.Frac), engine.SubTicks)
	return row
}

func (r *serverReel) drawn() *engine.Step {
	if !r.stale {
		return r.step
	}
	r.stale = false
	w, eye := r.step.World, r.eye()
	present, past := r.before(r.early), r.before(r.early+r.lags[r.viewer])
	for _, t := range w.Tables {
		for place := range t.End() {
			if t.ID(place) != 0 {
				t.Remove(place)
			}
		}
		r.drawRows(t, present, eye, true)
		r.drawRows(t, past, eye, false)
		t.ForgetChanges()
	}
	w.ClearEvents()
	for _, e := range r.p.events {
		if e.Kind == Emitted {
			w.PutEvent(engine.Event{Kind: e.index, Owner: engine.Player(e.Player), Lanes: e.Value.lanes})
		}
	}
	r.step.Tick, r.step.Fired = past.Tick, r.step.Fired[:0]
	for i := range r.Record.Shots {
		if shot := r.Record.Shots[i].Shot; shot.Shooter == r.viewer {
			r.step.Fired = append(r.step.Fired, shot)
		}
	}
	return r.step
}

// drawRows draws either the rows that the viewer predicts, or all the others.
func (r *serverReel) drawRows(t *engine.Table, at engine.Moment, e eye, predicted bool) {
	for id, lanes := range r.Rows(t.Index, at.Tick) {
		owner := ownerOf(lanes)
		if (r.viewer != 0 && (t.Shared || owner == r.viewer)) != predicted || !r.inView(&t.Scope, owner, lanes, e) {
			continue
		}
		row, access := r.blend(id, at), r.access(owner)
		for i := range t.Row.Fields {
			if f := &t.Row.Fields[i]; f.Audience > access {
				f.Zero(row)
			}
		}
		if int(owner) > r.MaxPlayers {
			row[len(row)-schema.OwnerLane] = 0
		}
		t.Put(id, row)
	}
}

func (r *serverReel) tick() schema.Tick { return r.Now() }

func (r *serverReel) players() (players []Player) {
	for p := range r.Seats {
		if seat := &r.Seats[p]; seat.Present {
			players = append(players, Player{game.Player(p), seat.Name, seat.Team})
		}
	}
	return players
}

func (r *serverReel) inputs() (inputs []Input) {
	for _, in := range r.Record.Inputs {
		if in.MadeUp {
			in.Number = 0
		}
		if r.viewer == 0 || r.viewer == in.Player {
			inputs = append(inputs, Input{game.Player(in.Player), in.Number, ticksOf(in.View), valueOf(&r.Schema.Input, in.Lanes, schema.Server)})
		}
	}
	return inputs
}

func (r *serverReel) err() error { return nil }
