package replica

import (
	"iter"
	"slices"

	"github.com/tickwire/tickwire/internal/mirror"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/internal/world"
)

type predictor struct {
	from  wire.Header    // of the snapshot that the prediction starts from
	stale bool           // a snapshot has come since the last reconciliation
	shots []world.Shot   // fired in this update
	boxes []world.HitBox // theirs, under KeepBoxes

	running uint32 // the input whose step is being run
	replay  int    // counts the reconciliations

	floats bool // the game has some that are predicted
	late   []lateRow

	others, spareOthers []otherPlayer // in order of player
	trackedFrom         schema.Tick   // of the snapshot that the tracks were predicted from
}

type laneSet [schema.MaxLanes / 64]uint64

// add takes in the lanes in which two rows differ, and reports whether there were any.
func (s *laneSet) add(a, b []int32) (differ bool) {
	for lane := range a {
		if a[lane] != b[lane] {
			s[lane/64], differ = s[lane/64]|1<<(lane%64), true
		}
	}
	return differ
}

// differ reports whether two rows differ in any lane of the set.
func (s *laneSet) differ(a, b []int32) bool {
	for lane := range a {
		if a[lane] != b[lane] && s[lane/64]>>(lane%64)&1 != 0 {
			return true
		}
	}
	return false
}

// spawnRoom is how many rows a client's Move and Physics can add to a table in one step.
const spawnRoom = schema.MaxBirths + 1

func (r *Replica) initPrediction() {
	r.predict.from.Tick, r.predict.floats = r.Welcome.Tick, r.Predicted.World.PredictsFloats()
	r.spawns.inputRefs = r.Setup.Schema.Input.HasRefs()
	r.predict.shots = make([]world.Shot, 0, 4)
	// Most games' Move looks at the player's own rows alone. The others are left out until it first asks for one.
	for _, t := range r.Predicted.Tables {
		r.Drawn.Tables[t.Index].predicted, t.name = t, r.nameSpawn
		if !t.Shared && !t.Prediction.Others {
			t.self, t.fill = r.Player, func() { r.fill(t) }
		}
	}
	r.Predicted.World.OnMoveWrite = func(t *world.Table, place int, before []int32) {
		if own := &r.tables[t.Index]; !t.ID(place).Provisional() && own.written.add(t.Lanes(place), before) {
			own.anyWritten = true
		}
	}
}

func (r *Replica) fill(t *Table) {
	for _, e := range r.Mirror.Tables[t.Index].Entities {
		if !e.Removed && !r.owns(e) {
			r.put(t, e)
		}
	}
}

func (r *Replica) owns(e *mirror.Entity) bool { return world.Player(e.Owner) == r.Player }

// adopt puts the server's newest word on an entity into the predicted world.
func (r *Replica) adopt(table int, e *mirror.Entity) {
	t := r.Predicted.Tables[table]
	switch wanted := t.fill == nil || r.owns(e); {
	case wanted && !e.Removed:
		r.put(t, e)
	case wanted || e.Handed:
		r.restore(t, e.ID) // if it has gone, it may be back in view already
	}
}

// restore makes one row of the predicted world what the server last said it was.
func (r *Replica) restore(t *Table, id schema.ID) {
	if e := r.Mirror.Tables[t.Index].Find(id); e != nil && !e.Removed && (t.fill == nil || r.owns(e)) {
		r.put(t, e)
		return
	}
	if place := t.Place(id); place >= 0 {
		t.Remove(place)
	}
}

// reconcile goes back to the server's state, and runs the inputs after the last one that it applied.
func (r *Replica) reconcile() {
	r.predict.stale = false
	r.catchUp()
	r.beginReplay()
	for _, t := range r.Predicted.Tables {
		for _, place := range t.Changed {
			if id := t.ID(int(place)); id != 0 {
				r.restore(t, id)
			}
		}
		for _, id := range t.removed {
			r.restore(t, id)
		}
		t.ForgetChanges()
	}
	r.doubtStandIns()
	if r.Setup.Relays != nil {
		r.chooseOthers()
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
	r.beginStep(number)
	r.moveAll(number, r.forMove(in.Lanes))
	s.Physics()
	r.foreseeEvents()
	s.World.ClearServerData()
	if r.predict.floats {
		r.noteFloats(&in.floats)
	}

	r.noteStandIns(in)
	in.outcome, in.compared = in.outcome[:0], 0
	for i, t := range s.Tables {
		if !r.tables[i].anyWritten {
			continue
		}
		in.compared |= 1 << i
		for place := t.FirstOwned(r.Player); place >= 0; place = t.NextOwned(place) {
			in.outcome = append(append(in.outcome, int32(t.ID(place))), t.Lanes(place)...)
		}
	}
}

// beginStep readies the predicted world for an input.
func (r *Replica) beginStep(number uint32) {
	s := r.Predicted
	s.Tick, s.Fired = r.predict.from.Tick.Add(int(number-r.inputs.applied)), s.Fired[:0]
	r.predict.running = number
	s.World.ClearEvents()
	s.World.Clock++
	for i, t := range s.Tables {
		room := min(spawnRoom, t.Capacity)
		if t.fill != nil {
			room += len(r.Mirror.Tables[i].Entities) // so that filling it moves no row that the game holds
		}
		t.reserve(room)
	}
}

// outcome yields the player's rows as they were predicted to be after an input.
func (r *Replica) outcome(number uint32) iter.Seq2[schema.ID, []int32] {
	return r.rowsIn(r.inputs.at(number).outcome)
}

// rowsIn yields rows that lie one after another, each as its id and then its lanes.
func (r *Replica) rowsIn(words []int32) iter.Seq2[schema.ID, []int32] {
	return func(yield func(schema.ID, []int32) bool) {
		for rest := words; len(rest) > 0; {
			id := schema.ID(rest[0])
			lanes := rest[1:][:r.Setup.Schema.Tables[id.Table()].Row.Lanes]
			if !yield(id, lanes) {
				return
			}
			rest = rest[1+len(lanes):]
		}
	}
}

// makeInput makes the next input and predicts it. Only now, and not when it is run again, does it fire shots and events.
func (r *Replica) makeInput() {
	r.NewestInput++
	in := r.inputs.add(r.NewestInput)
	if r.Mind != nil {
		r.Mind(in.Lanes)
	} else {
		r.controls.take(in.Lanes)
	}
	if r.spawns.inputRefs {
		r.ForServer(&r.Setup.Schema.Input, in.Lanes)
	}
	r.Counts.Inputs++
	in.View, in.Claims, in.shift = r.View, in.Claims[:0], r.dilation.shift
	r.run(r.NewestInput)
	if r.predict.floats {
		in.Check, in.checked.rows = in.floats.check, append(in.checked.rows[:0], in.floats.rows...)
	}
	r.retrack(false)
	r.noteBehind(in.Lanes)

	for _, shot := range r.Predicted.Fired {
		shot.Aim(r.Setup, r.Drawn.World.LanesOf)
		r.scratch.boxes = r.Drawn.JudgeAsDrawn(&shot, r.scratch.boxes)
		if first := len(r.predict.boxes); r.KeepBoxes {
			r.predict.boxes = append(r.predict.boxes, r.scratch.boxes...)
			shot.Boxes = r.predict.boxes[first:]
		}
		r.predict.shots = append(r.predict.shots, shot)
		if target := r.nameForServer(shot.Target); target != 0 && world.HitMode(r.Welcome.HitMode) == world.HitClaim {
			in.Claims = append(in.Claims, wire.Claim{Shot: shot.Index, Target: target, Part: shot.Part})
		}
	}
	r.predictEvents()
	r.Made = append(r.Made, in.Input)
}

// checkPrediction compares the newest snapshot with what was predicted for its input, and reports whether all those
// rows are exactly as foreseen. A teleport is no misprediction.
func (r *Replica) checkPrediction(number uint32) (exact bool) {
	if number == r.inputs.applied {
		return false
	}
	exact = true
	for id, predicted := range r.outcome(number) {
		table := id.Table()
		e := r.Mirror.Tables[table].Find(id)
		if e == nil || e.Removed || r.Mirror.Trailer.More && e.NewestTick() != r.Mirror.Header.Tick || r.heldBack(e) {
			exact = false
			continue
		}
		_, actual := e.Newest()
		if slices.Equal(predicted, actual) {
			continue
		}
		exact = false
		if r.Setup.Blenders[table].Jumped(predicted, actual) {
			break
		}
		if r.differs(table, predicted, actual) {
			r.Counts.Mispredicted++
			break
		}
	}
	return exact
}

// needsNoReplay reports whether a snapshot whose predicted rows were exact holds nothing else that Move could see.
// Going back and replaying would then give the very world that there is.
func (r *Replica) needsNoReplay(before *wire.Header) bool {
	h, p := &r.Mirror.Header, &r.predict
	if p.stale || r.Options.NoReconciliation || r.Setup.Rules.Physics != nil || r.Setup.Relays != nil ||
		h.Tick.Sub(before.Tick) != int(h.LastInput-before.LastInput) {
		return false
	}
	for i, t := range r.Predicted.Tables {
		touched, compared := r.Mirror.Tables[i].Touched, r.inputs.at(h.LastInput).compared>>i&1 != 0
		if len(t.removed) > 0 || len(t.Changed) > 0 && (!compared || t.fill == nil) || len(touched) > 0 && t.fill == nil {
			return false
		}
		for _, e := range touched {
			if e.Handed || r.owns(e) && (!compared || e.Removed || e.First == h.Tick) {
				return false
			}
		}
	}
	return true
}
