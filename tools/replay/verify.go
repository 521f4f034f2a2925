package replay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/tools/replay/internal/tape"
)

// VerifyOptions say what Verify covers. The zero value is the whole recording.
type VerifyOptions struct {
	Span
	// Progress, if set, is told the time in the match after each second of it.
	Progress func(time.Duration)
}

// A Verification says how a recording came out when it was run again.
type Verification struct {
	// Ticks counts those that came out as they were recorded or, for a client, the updates that did.
	Ticks int64
	// Verified says that there was no Divergence, and that no part was lost to damage.
	Verified bool
	// Divergence is the first difference, or nil.
	Divergence *Divergence
	// StateHash digests the last state that came out the same. It is a server's StateHash, or the digest of a client's frame.
	StateHash uint64
	// Crash is the panic that the game's code raised this time, or nil. If the recording ends in one on the same tick,
	// that is no Divergence.
	Crash *Crash
}

// A Divergence is where running a recording again first gave something else. Its texts are safe on a terminal.
type Divergence struct {
	Tick game.Tick
	// Table and Entity name the row, if it is a row that differs.
	Table  string
	Entity game.ID
	// Field is the row's field, or else says what differs.
	Field              string
	Recorded, Replayed string
}

func (d *Divergence) String() string {
	what := d.Field
	if d.Entity != 0 {
		what = fmt.Sprintf("%s of %s %v", d.Field, d.Table, schema.ID(d.Entity))
	}
	return fmt.Sprintf("on tick %d, %s was %s, and is now %s", d.Tick, what, d.Recorded, d.Replayed)
}

// A Crash is a panic in the game's code.
type Crash struct {
	Tick  game.Tick
	Value string
	Stack []byte
}

func (c *Crash) Error() string {
	return fmt.Sprintf("the game panicked on tick %d: %q", c.Tick, c.Value)
}

// Verify runs the recording through the game's rules again, and compares every tick or frame. It fails with
// [ErrOtherGame] if they are not the recording's rules, by their name, version, types or level.
func (r *Recording) Verify(ctx context.Context, rules game.Rules, options VerifyOptions) (*Verification, error) {
	setup, err := r.setup(rules)
	if err != nil {
		return nil, err
	}
	if options.Span, err = options.within(r.info); err != nil {
		return nil, err
	}
	v := &verifier{ctx: ctx, options: options, setup: setup}
	if r.header.Player == 0 {
		v.server(r)
	} else {
		err = v.client(r)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	v.Verified = v.Divergence == nil && !slices.ContainsFunc(r.Damage(), func(d Damage) bool { return !d.Repaired })
	return &v.Verification, nil
}

type verifier struct {
	Verification
	ctx     context.Context
	options VerifyOptions
	told    time.Duration

	setup   *engine.Setup
	cursor  *tape.Cursor
	match   *engine.Match
	changes []engine.Change
	looked  int // of the tick's Looks
}

// goesOn reports progress, and whether there is reason to go on.
func (v *verifier) goesOn(now time.Duration) bool {
	if now-v.told >= time.Second {
		if v.told = now; v.options.Progress != nil {
			v.options.Progress(now)
		}
		if v.ctx.Err() != nil {
			return false
		}
	}
	return v.Divergence == nil && v.Crash == nil
}

func (v *verifier) server(r *Recording) {
	c := tape.NewCursor(r.file, r.header)
	v.cursor = c
	first, last := v.options.positions(c.TickRate)
	c.Rewind(first - c.Depth() - 1)
	var restored int64 // up to here the match is given its states, until it has all the history that a tick can ask for
	for (!c.Sound || c.Position < last) && v.goesOn(timeAt(c.Position, c.TickRate)) && c.Next() {
		t := &c.Record
		if c.Fresh {
			if restored = max(first-1, t.Position+c.Depth()); t.Position == 0 && first <= c.Depth() {
				restored = -1
			} else {
				v.match = engine.ResumeMatch(v.setup, c.MatchSettings())
			}
		}
		switch {
		case t.Position <= restored:
			v.restore(t)
		case t.Key && !c.Fresh:
			v.Divergence = v.compareState()
		case t.Position <= last && v.run(t) && t.Position >= max(first, 1):
			v.Ticks++
		}
	}
}

func (v *verifier) restore(t *tape.Tick) {
	m, c := v.match, v.cursor
	if t.Key && !c.Fresh {
		return
	}
	m.Restore(c.Now(), t.Changes)
	m.JoinsClosed, m.Players = c.JoinsClosed, 0
	for p, seat := range c.Seats {
		if m.Seats[p] = seat; seat.Present {
			m.Players++
		}
	}
}

// run runs the game's Start, or a tick, and reports whether that came out as it was recorded.
func (v *verifier) run(t *tape.Tick) (same bool) {
	now := game.Tick(v.cursor.Now())
	defer func() {
		if p := recover(); p != nil {
			if v.Crash = (&Crash{Tick: now, Value: fmt.Sprint(p), Stack: debug.Stack()}); !t.Crashed {
				v.Divergence = &Divergence{Tick: now, Field: "the game's code", Recorded: "sound", Replayed: fmt.Sprintf("panicking with %q", v.Crash.Value)}
			}
		}
	}()
	if v.looked = 0; t.Key {
		v.match = engine.NewMatch(v.setup, v.cursor.MatchSettings())
	} else {
		v.match.Step(&t.Frame, v)
	}
	if t.Crashed {
		return false // the panic has been mended, and nothing was recorded to compare with
	}
	if v.Divergence = v.compare(t); v.Divergence == nil {
		v.StateHash = t.Hash
	}
	return v.Divergence == nil
}

// Look gives the match what the server worked out. It mostly asks in the recorded order.
func (v *verifier) Look(l *engine.Look) {
	looks := v.cursor.Record.Looks
	for i := range looks {
		at := (v.looked + i) % len(looks)
		if recorded := &looks[at]; recorded.Input == l.Input && recorded.Table == l.Table {
			l.At, l.Fade, l.Samples = recorded.At, recorded.Fade, append(l.Samples, recorded.Samples...)
			v.looked = at + 1
			return
		}
	}
}

func (v *verifier) compare(t *tape.Tick) *Divergence {
	m := v.match
	v.changes = v.changes[:0]
	for table := range m.World.Tables {
		v.changes = m.Changes(v.changes, table)
	}
	sameChanges := slices.EqualFunc(v.changes, t.Changes, func(a, b engine.Change) bool {
		return a.ID == b.ID && a.Free == b.Free && slices.Equal(a.Lanes, b.Lanes)
	})
	if sameChanges && m.Hash() == t.Hash {
		return v.compareSeats()
	}
	if d := v.compareState(); d != nil {
		return d
	}
	for i := range max(len(t.Events), len(m.World.Events)) {
		if recorded, replayed := v.describe(t.Events, i), v.describe(m.World.Events, i); recorded != replayed {
			return v.differs(fmt.Sprintf("event %d", i+1), recorded, replayed)
		}
	}
	if !sameChanges {
		return v.differs("the number of slots used", len(t.Changes), len(v.changes))
	}
	return v.differs("the state's hash", fmt.Sprintf("%016x", t.Hash), fmt.Sprintf("%016x", m.Hash()))
}

func (v *verifier) differs(what string, recorded, replayed any) *Divergence {
	return &Divergence{Tick: game.Tick(v.cursor.Now()), Field: what, Recorded: fmt.Sprint(recorded), Replayed: fmt.Sprint(replayed)}
}

func (v *verifier) describe(events []engine.Event, i int) string {
	if i >= len(events) {
		return "absent"
	}
	kind := &v.setup.Schema.Events[events[i].Kind]
	return fmt.Sprintf("%s for player %d {%v}", kind.Name, events[i].Owner, Value{&kind.Type, events[i].Lanes, schema.Server})
}

// compareState finds the first row, and in it the first field, that is not as recorded.
func (v *verifier) compareState() *Divergence {
	for _, t := range v.match.World.Tables {
		for place := range max(t.End(), v.cursor.Places(t.Index)) {
			recorded, id := v.cursor.Slot(t.Index, place), t.ID(place)
			if recorded.Free {
				recorded.ID = 0
			}
			var d *Divergence
			if id != recorded.ID {
				d = v.differs("the row in the slot", recorded.ID, id)
			}
			for i := 0; d == nil && id != 0 && i < len(t.Row.Fields); i++ {
				f, lanes := &t.Row.Fields[i], t.Lanes(place)
				if !slices.Equal(lanes[f.Lane:][:f.Lanes], recorded.Lanes[f.Lane:][:f.Lanes]) {
					d = v.differs(f.Name, f.Format(recorded.Lanes), f.Format(lanes))
				}
			}
			if d != nil {
				d.Table, d.Entity = t.Name, game.ID(max(recorded.ID, id))
				return d
			}
		}
	}
	return v.compareSeats()
}

func (v *verifier) compareSeats() *Divergence {
	if v.match.JoinsClosed != v.cursor.JoinsClosed {
		return v.differs("whether joins are allowed", !v.cursor.JoinsClosed, !v.match.JoinsClosed)
	}
	for p := range v.match.Seats {
		switch recorded, replayed := &v.cursor.Seats[p], &v.match.Seats[p]; {
		case recorded.Team != replayed.Team:
			return v.differs(fmt.Sprintf("the team of player %d", p), recorded.Team, replayed.Team)
		case recorded.Watch != replayed.Watch:
			return v.differs(fmt.Sprintf("what player %d watches", p), recorded.Watch, replayed.Watch)
		}
	}
	return nil
}

func (v *verifier) client(r *Recording) error {
	reel, err := newClientReel(&Playback{recording: r, hasGame: true}, v.setup, PlayOptions{})
	if err != nil {
		return err
	}
	for v.goesOn(reel.at) && reel.advance(math.MaxInt64, false) && reel.at <= v.options.To {
		recorded, replayed := reel.calls.Call.Digest, digest(reel.replica)
		switch {
		case reel.at < v.options.From:
		case recorded == replayed:
			v.Ticks, v.StateHash = v.Ticks+1, uint64(replayed)
		default:
			v.Divergence = &Divergence{
				Tick: game.Tick(reel.tick()), Field: fmt.Sprintf("the digest of update %d", reel.frames-1),
				Recorded: fmt.Sprintf("%08x", recorded), Replayed: fmt.Sprintf("%08x", replayed),
			}
		}
	}
	// The client met its error with the last call that it recorded. An earlier one is new.
	if errors.As(reel.failure, &v.Crash); reel.failure != nil && (v.Crash != nil || reel.calls.Next()) {
		v.Divergence = &Divergence{Tick: game.Tick(reel.tick()), Field: "the client", Recorded: "sound", Replayed: fmt.Sprintf("failing: %v", reel.failure)}
	}
	return nil
}
