package replay

import (
	"fmt"
	"math"
	"runtime/debug"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/tools/replay/internal/tape"
)

// A clientReel makes a recording's calls again, on a real replica.
type clientReel struct {
	p       *Playback
	setup   *engine.Setup
	options *replica.Options // in place of the recorded ones
	// onCall, if set, is shown each call once it has been made.
	onCall func(*tape.Call)

	replica *replica.Replica
	calls   *tape.CallReader
	waiting bool // the reader's call has not been made yet
	frames  int64
	at      time.Duration // of the last frame
	failure error
}

func newClientReel(p *Playback, setup *engine.Setup, options PlayOptions) (*clientReel, error) {
	mode, known := map[string]schema.Extrapolation{"slow": schema.Slow, "fly": schema.Fly, "stay": schema.Stay}[options.Extrapolation]
	if !known && options.Extrapolation != "" {
		return nil, fmt.Errorf("there is no extrapolation %q: use slow, fly or stay", options.Extrapolation)
	}
	own, rules := *setup, *setup.Rules // others may share the originals
	own.Rules, rules.InterpDelay = &rules, p.recording.header.InterpDelay
	if known {
		own.Blenders = nil
		for _, t := range own.Schema.Tables {
			t.Extrapolation = mode
			own.Blenders = append(own.Blenders, engine.NewBlender(&t, own.TickRate))
		}
	}
	r := &clientReel{p: p, setup: &own, options: (*replica.Options)(options.Client)}
	r.restart()
	return r, nil
}

func (r *clientReel) restart() {
	h, file := r.p.recording.header, r.p.recording.file
	r.replica = replica.From(r.setup, wire.Welcome{
		Player: int(h.Player), TickRate: h.TickRate, SnapshotRate: h.SnapshotRate, MaxPlayers: h.MaxPlayers,
		Tick: h.FirstTick, HitMode: uint8(h.HitMode),
	}, replica.Options{})
	r.replica.Mirror.Memory = int(min(*tape.NewBudget(file.Size), wire.DefaultMemory))
	r.replica.Ahead, r.replica.Mind = h.Ahead, func(lanes []int32) {
		copy(lanes, r.calls.Call.Inputs[len(r.replica.Made)])
	}
	r.calls = tape.NewCallReader(file, h, file.Start, 0)
	r.waiting, r.frames, r.at, r.failure = false, 0, r.p.recording.info.Start, nil
}

// advance makes the calls up to the next update, and that too if it is not after the limit.
func (r *clientReel) advance(limit time.Duration, gather bool) (ok bool) {
	defer func() {
		if p := recover(); p != nil {
			ok, r.failure = false, &Crash{Tick: game.Tick(r.replica.Predicted.Tick), Value: fmt.Sprint(p), Stack: debug.Stack()}
		}
	}()
	for r.failure == nil && (r.waiting || r.calls.Next()) {
		call := &r.calls.Call
		at := max(r.at, r.p.recording.clientTime(call.At))
		if r.waiting = call.Kind == replica.CallUpdate && at > limit; r.waiting {
			break
		}
		if r.failure = r.make(call); r.onCall != nil && r.failure == nil {
			r.onCall(call)
		}
		if call.Kind == replica.CallUpdate {
			r.frames, r.at = r.frames+1, at
			r.p.beginFrame(gather)
			r.gather()
			return true
		}
	}
	return false
}

func (r *clientReel) make(call *tape.Call) error {
	switch call.Kind {
	case replica.CallSnapshot:
		return r.replica.AddSnapshot(call.At, call.Data)
	case replica.CallCodes:
		return r.replica.AddCodes(call.Data)
	case replica.CallOptions:
		options := call.Options
		if r.options != nil {
			options = *r.options
		}
		options.NoPrediction = options.NoPrediction || !r.p.hasGame
		r.replica.SetOptions(options)
	default:
		r.replica.Redo(call.At, len(call.Inputs))
	}
	return nil
}

func (r *clientReel) gather() {
	for _, e := range r.replica.Drawn.World.Events {
		kind := &r.setup.Schema.Events[e.Kind]
		event := Event{Tick: game.Tick(r.tick()), Name: kind.Name, Value: valueOf(&kind.Type, e.Lanes, schema.Owner), index: e.Kind}
		if e.Withdrawn {
			event.Kind = Withdrawn
		}
		r.p.events = append(r.p.events, event)
	}
}

func (r *clientReel) moveTo(t time.Duration, gather bool) time.Duration {
	if t < r.at {
		r.restart()
		gather = false
	} else if !gather {
		r.gather()
	}
	for r.advance(t, gather) {
	}
	return t
}

func (r *clientReel) next() (time.Duration, bool) {
	ok := r.advance(math.MaxInt64, false)
	return r.at, ok
}

func (r *clientReel) back(frames int) time.Duration {
	target := max(r.frames-int64(frames), 1)
	for r.restart(); r.frames < target && r.advance(math.MaxInt64, false); {
	}
	return r.at
}

func (r *clientReel) watch(engine.Player) {}

func (r *clientReel) drawn() *engine.Step { return r.replica.Drawn }

// access cannot tell a team's rows from others, so it shows team fields for all. Those not sent are zero.
func (r *clientReel) access(owner engine.Player) schema.Audience {
	if owner == r.replica.Player {
		return schema.Owner
	}
	return schema.Team
}

func (r *clientReel) tick() schema.Tick {
	if r.replica.View.Held == 0 {
		return r.replica.Welcome.Tick
	}
	return r.replica.View.Tick
}

func (r *clientReel) players() []Player { return []Player{{Number: game.Player(r.replica.Player)}} }

func (r *clientReel) inputs() (inputs []Input) {
	for i, in := range r.replica.Made {
		inputs = append(inputs, Input{
			Player: game.Player(r.replica.Player), Number: r.replica.NewestInput - uint32(len(r.replica.Made)-1-i),
			View: ticksOf(engine.Moment{Tick: in.View.Tick, Frac: in.View.Frac}), Value: valueOf(&r.setup.Schema.Input, in.Lanes, schema.Owner),
		})
	}
	return inputs
}

func (r *clientReel) shots(yield func(Shot) bool) {
	for i := range r.replica.Drawn.Fired {
		shot := shotOf(&r.replica.Drawn.Fired[i])
		view := r.replica.Made[0].View // all the inputs of one update are made on one picture
		shot.View = ticksOf(engine.Moment{Tick: view.Tick, Frac: view.Frac})
		if shot.Judged = shot.View; !yield(shot) {
			return
		}
	}
}

func (r *clientReel) err() error { return r.failure }
