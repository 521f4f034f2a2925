package replica

import (
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
)

type predictor struct {
	stale bool // a snapshot has come since the last reconciliation
	// written lists, for each table, the lanes that Move has been seen to change. Only those are predictions:
	// that the server has changed another, such as health, is news and no mistake.
	written [][]int
	shots   []engine.Shot // fired in this update
	boxes   []engine.HitBox

	tracks, spare []track
}

// spawnRoom is how many rows a client's Move and Physics can add to a table in one step.
const spawnRoom = engine.MaxBirths + 1

func (r *Replica) initPrediction() {
	p := &r.predict
	p.written = make([][]int, len(r.Setup.Schema.Tables))
	p.shots, p.boxes = make([]engine.Shot, 0, 4), make([]engine.HitBox, 0, 128)
	seen := make([][]bool, len(p.written))
	for i := range seen {
		seen[i] = make([]bool, r.Setup.Schema.Tables[i].Row.Lanes)
	}
	// Most games' Move looks at the player's own rows alone. The others are left out until it first asks for one.
	r.Predicted.World.Self = r.Player
	for _, t := range r.Predicted.World.Tables {
		if !t.Shared {
			t.Fill = func() { r.fill(t) }
		}
	}
	r.Predicted.World.OnMoveWrite = func(t *engine.Table, place int, before []int32) {
		if engine.Provisional(t.ID(place)) {
			return
		}
		for lane, value := range t.Lanes(place) {
			if value != before[lane] && !seen[t.Index][lane] {
				seen[t.Index][lane] = true
				p.written[t.Index] = append(p.written[t.Index], lane)
			}
		}
	}
}

func (r *Replica) fill(t *engine.Table) {
	for _, e := range r.Mirror.Tables[t.Index].Entities {
		if _, lanes := e.Newest(); !e.Removed && ownerOf(lanes) != r.Player {
			t.Put(e.ID, lanes)
		}
	}
}

func ownerOf(lanes []int32) engine.Player { return engine.Player(lanes[len(lanes)-schema.OwnerLane]) }

// adopt puts the server's newest word on an entity into the predicted world.
func (r *Replica) adopt(table int, e *wire.Entity) {
	t := r.Predicted.World.Tables[table]
	_, lanes := e.Newest()
	owner := ownerOf(lanes)
	if (r.Avatars < 0 || table < r.Avatars) && len(t.Pos) > 0 && owner != 0 {
		r.Avatars = table
	}
	switch _, before := e.Sample(max(0, e.Len()-2)); {
	case !e.Removed && (t.Fill == nil || owner == r.Player):
		t.Put(e.ID, lanes)
	case t.Fill == nil || owner == r.Player || ownerOf(before) == r.Player || e.Len() == 1:
		r.restore(t, e.ID) // it has gone, or changed hands; but it may be back in view already
	}
}

// restore makes one row of the predicted world what the server last said it was.
func (r *Replica) restore(t *engine.Table, id schema.ID) {
	if e := r.Mirror.Tables[t.Index].Find(id); e != nil && !e.Removed {
		if _, lanes := e.Newest(); t.Fill == nil || ownerOf(lanes) == r.Player {
			t.Put(id, lanes)
			return
		}
	}
	if place := t.Place(id); place >= 0 {
		t.Remove(place)
	}
}

// reconcile goes back to the server's state, and runs the inputs after the last one that it applied.
func (r *Replica) reconcile() {
	r.predict.stale = false
	for _, t := range r.Predicted.World.Tables {
		for _, place := range t.Changed {
			if id := t.ID(int(place)); id != 0 {
				r.restore(t, id)
			}
		}
		for _, id := range t.Removed {
			r.restore(t, id)
		}
		t.ForgetChanges()
	}
	if !r.Options.NoReconciliation {
		for number := r.inputs.applied + 1; number != r.NewestInput+1; number++ {
			r.run(number)
		}
	}
	r.retrack(true)
}

// run steps the predicted world by one input. The shots and events of that step stay in it until the next.
func (r *Replica) run(number uint32) {
	s, in := r.Predicted, r.inputs.at(number)
	s.Tick, s.Fired = r.Mirror.Header.Tick.Add(int(number-r.inputs.applied)), s.Fired[:0]
	s.World.ClearEvents()
	for i, t := range s.World.Tables {
		room := min(spawnRoom, t.Capacity)
		if t.Fill != nil {
			room += len(r.Mirror.Tables[i].Entities) // so that filling it moves no row that the game holds
		}
		t.Reserve(room)
	}
	s.Move(r.Player, number, in.Lanes)
	s.Physics()

	in.outcome = in.outcome[:0]
	for i, t := range s.World.Tables {
		if len(r.predict.written[i]) == 0 {
			continue
		}
		for place := t.FirstOwned(r.Player); place >= 0; place = t.NextOwned(place) {
			in.outcome = append(append(in.outcome, int32(t.ID(place))), t.Lanes(place)...)
		}
	}
}

// makeInput makes the next input and predicts it. Only now, and not when it is run again, does it fire shots and events.
func (r *Replica) makeInput() {
	r.NewestInput++
	r.Counts.Inputs++
	in := r.inputs.at(r.NewestInput)
	if r.Mind != nil {
		r.Mind(in.Lanes)
	} else {
		r.inputs.take(in.Lanes)
	}
	in.View, in.Claims, in.shift = r.View, in.Claims[:0], r.pacer.shift
	r.run(r.NewestInput)
	r.retrack(false)

	p := &r.predict
	for _, shot := range r.Predicted.Fired {
		p.boxes = r.Drawn.JudgeAsDrawn(&shot, p.boxes)
		p.shots = append(p.shots, shot)
		if shot.Target != 0 && engine.HitMode(r.Welcome.HitMode) == engine.HitClaim {
			in.Claims = append(in.Claims, wire.Claim{Shot: shot.Index, Target: shot.Target, Part: shot.Part})
		}
	}
	r.predictEvents()
	r.Made = append(r.Made, in.Input)
}

// checkPrediction compares the newest snapshot with what was predicted for its input. Teleports are left out.
func (r *Replica) checkPrediction(number uint32) {
	if number == r.inputs.applied {
		return
	}
	for outcome := r.inputs.at(number).outcome; len(outcome) > 0; {
		id := schema.ID(outcome[0])
		table := id.Table()
		predicted := outcome[1:][:r.Setup.Schema.Tables[table].Row.Lanes]
		outcome = outcome[1+len(predicted):]
		e := r.Mirror.Tables[table].Find(id)
		if e == nil || e.Removed {
			continue
		}
		_, actual := e.Newest()
		if r.Setup.Blenders[table].Jumped(predicted, actual) {
			return
		}
		for _, lane := range r.predict.written[table] {
			if predicted[lane] != actual[lane] {
				r.Counts.Mispredicted++
				return
			}
		}
	}
}
