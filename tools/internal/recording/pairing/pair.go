package pairing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/tools/internal/recording/format"
	"github.com/tickwire/tickwire/tools/internal/recording/playback"
)

var (
	// ErrOtherMatch is for two recordings that are not of the same match.
	ErrOtherMatch = errors.New("the recordings are not of the same match")
	// ErrNoShots is for a client's recording that is older than the shots in such files, and is played without its rules.
	ErrNoShots = errors.New("the client's recording is of an earlier release, so its shots need the rules that it was made with")
)

// Pair returns the shots of the inputs that a client made between two times of its recording, in order, each with the server's
// verdict. It leaves out those whose fate the server's recording does not have, as in a clip or after damage.
//
// The client must be played with the options that it was recorded with. Neither playback needs the game's rules, but without
// them the server's tells only of some deaths, and gives the next cause in their place. Both playbacks are used up.
func Pair(ctx context.Context, ofClient, ofServer playback.Playback, from, to time.Duration) ([]Shot, error) {
	screen, isClient := ofClient.(*playback.Client)
	truth, isServer := ofServer.(*playback.Server)
	if !isClient || !isServer {
		return nil, errors.New("shots are paired from a client's recording, and then the server's")
	}
	p := &pairer{truth: truth, replayed: !screen.Recording.Header.HasScreens}
	if screen.Restart(); p.replayed && !screen.HasGame() {
		return nil, ErrNoShots
	}
	stints, err := readClient(ctx, screen, truth.Header, to)
	if err != nil {
		return nil, err
	}
	if err := p.readServer(ctx, slices.Clone(stints)); err != nil {
		return nil, err
	}

	shots, met := []Shot{}, false
	for _, s := range stints {
		if s.met && (s.proven || s.lastRan == 0) {
			shots, met = append(shots, s.settled...), true
		}
	}
	if !met {
		return nil, fmt.Errorf("%w, or not of the same part of it", ErrOtherMatch)
	}
	shots = slices.DeleteFunc(shots, func(s Shot) bool { return s.Screen.Time < from || s.Server.Time < truth.Recording.Start })
	slices.SortStableFunc(shots, func(a, b Shot) int { return cmp.Compare(a.Screen.Time, b.Screen.Time) })
	return shots, nil
}

// A pairer follows the client's stints through the server's ticks.
type pairer struct {
	truth *playback.Server
	// replayed says that the client's shots come from running its inputs again, and not from its file.
	replayed bool
}

// progress is how far the server has come with a stint.
type progress struct {
	settled []Shot
	// met says that the server's recording has reached it, and over that it has passed it.
	met, over bool
	// proven says that the inputs which the server ran were made on this client's pictures. Two matches may share a seed.
	proven bool
	// followed says that no tick has been missed since the server ran the input lastRan, or since the welcome.
	followed bool
	lastRan  uint32
	// dropped is the tick on which the server took the connection for lost, if it has.
	dropped *Side
	// mortal says that the player has been seen to have a hit box, so that having none is being dead.
	mortal bool
	// lapse is the last time that the server did not run the player's inputs one after another.
	lapse lapse
}

// A lapse is a run of inputs that the server discarded, and of those that it made up in their place.
type lapse struct {
	discarded, madeUp int
	until             time.Duration
}

// lapseMemory is for how long a lapse is named as the likely reason for a misprediction.
const lapseMemory = 2 * time.Second

func (l *lapse) add(now time.Duration, discarded, madeUp int) {
	if now-l.until > lapseMemory {
		*l = lapse{}
	}
	l.discarded, l.madeUp, l.until = l.discarded+discarded, l.madeUp+madeUp, now
}

func (p *pairer) readServer(ctx context.Context, stints []*stint) error {
	t := p.truth
	t.Watch(0)
	for t.Rewind(0); len(stints) > 0 && t.Read(); {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, s := range stints {
			p.follow(s)
		}
		stints = slices.DeleteFunc(stints, func(s *stint) bool { return s.over })
	}
	for _, s := range stints {
		if s.dropped != nil {
			p.abandon(s, ConnectionLost)
		}
	}
	return nil
}

// now returns the server's side of a shot that it has not fired on its newest tick.
func (p *pairer) now() Side {
	t := p.truth
	return Side{Time: format.TimeAt(t.Position, t.TickRate), Tick: t.Now(), View: world.Moment{Tick: t.Now()}}
}

// follow takes a stint through the server's newest tick.
func (p *pairer) follow(s *stint) {
	t := p.truth
	inLevel, begun := t.Level.LevelIndex == s.level && t.Level.LevelSeed == s.seed, t.Now().Sub(s.welcomed) > 0
	if t.Record.Key || !begun {
		s.followed = !begun
	}
	switch {
	case !begun || !inLevel && !s.met:
		return
	case !inLevel:
		p.abandon(s, LevelEnded)
		return
	}
	s.met = true
	if int(s.player) > t.MaxPlayers { // a spectator
		s.over = true
		return
	}
	if s.dropped == nil && slices.Contains(t.Record.Links, engine.LinkChange{Player: s.player, Link: engine.Link{Dropped: true}}) {
		s.dropped = new(p.now())
	}
	if slices.Contains(t.Record.Leaves, s.player) || s.dropped != nil && !t.Seats[s.player].Dropped {
		p.abandon(s, PlayerLeft)
		return
	}
	if !s.mortal {
		s.mortal = t.CanBeShot(s.player, t.Now())
	}
	for i := 0; i < len(t.Record.Inputs) && !s.over && !t.Record.Crashed; i++ {
		if in := &t.Record.Inputs[i]; in.Player == s.player && in.MadeUp {
			p.madeUp(s, i)
		} else if in.Player == s.player {
			p.ran(s, i)
		}
	}
}

// abandon ends a stint, whose remaining inputs the server will never run. If its connection was lost first, that is the cause.
func (p *pairer) abandon(s *stint, cause Cause) {
	when := p.now()
	if s.dropped != nil {
		cause, when = ConnectionLost, *s.dropped
	}
	s.over = true
	for i := 0; i < len(s.waiting) && s.followed; i++ {
		s.waiting[i].Server = when
		p.settle(s, s.waiting[i], facts{unfired: cause})
	}
}

// ran settles the shots of one of the tick's inputs, and of those that the server has passed over for it.
func (p *pairer) ran(s *stint, index int) {
	in, now := &p.truth.Record.Inputs[index], p.now()
	made := in.Number > 0 && int64(in.Number) <= int64(len(s.inputs))
	sameView := made && s.inputs[in.Number-1].view == in.View
	if !s.followed && !sameView {
		return // the seat may have had another connection since
	}
	if in.Number <= s.lastRan { // the player has come back, which version 1 does not record
		p.abandon(s, ConnectionLost)
		return
	}
	skipped := int(in.Number - s.lastRan - 1)
	if skipped > 0 && s.followed {
		s.lapse.add(now.Time, skipped, 0)
	}
	for ; len(s.waiting) > 0 && s.waiting[0].Input < in.Number; s.waiting = s.waiting[1:] {
		if shot := s.waiting[0]; s.followed {
			shot.Server = now
			p.settle(s, shot, facts{unfired: InputDiscarded, skipped: skipped})
		}
	}
	s.lastRan, s.followed, s.proven = in.Number, true, s.proven || sameView
	if !made {
		s.over = true // the client's recording, or the part of it that was asked for, has ended
		return
	}
	var shots []Shot
	for ; len(s.waiting) > 0 && s.waiting[0].Input == in.Number; s.waiting = s.waiting[1:] {
		shots = append(shots, s.waiting[0])
	}
	switch {
	case sameView:
	case p.replayed:
		return // this build draws that frame otherwise than the client did
	case len(shots) > 0:
		s.proven, s.over = false, true
		return
	}
	p.pairInput(s, index, shots)
}

// pairInput settles all the shots of one of the tick's inputs, given those that it fired on the screen.
func (p *pairer) pairInput(s *stint, index int, onScreen []Shot) {
	in := &p.truth.Record.Inputs[index]
	for verdict := range p.verdicts(index) {
		shot, f := s.onScreen(in.Number, verdict.Index), facts{unfired: NotPredicted}
		if i := slices.IndexFunc(onScreen, func(s Shot) bool { return s.Index == verdict.Index }); i >= 0 {
			shot, f.unfired = onScreen[i], ""
			onScreen = slices.Delete(onScreen, i, i+1)
		}
		f.verdict = verdict
		f.claimed = slices.ContainsFunc(in.Claims, func(c engine.Claim) bool { return c.Shot == verdict.Index })
		p.settle(s, shot, f)
	}
	for _, shot := range onScreen {
		shot.Server = p.now()
		p.settle(s, shot, facts{unfired: NotFired})
	}
}

// madeUp settles the shots of an input that the server made up. On the screen they are put at the last input that it had.
func (p *pairer) madeUp(s *stint, index int) {
	if s.lastRan == 0 || !s.followed || !s.whole && int64(s.lastRan) == int64(len(s.inputs)) {
		return // the player is loading the level, or the client's recording has ended
	}
	s.lapse.add(p.now().Time, 0, 1)
	for verdict := range p.verdicts(index) {
		shot := s.onScreen(s.lastRan, verdict.Index)
		shot.Input = 0
		p.settle(s, shot, facts{unfired: InputMadeUp, verdict: verdict})
	}
}

// verdicts yields the shots that the server fired on one of the tick's inputs.
func (p *pairer) verdicts(input int) iter.Seq[*format.Shot] {
	return func(yield func(*format.Shot) bool) {
		for i := range p.truth.Record.Shots {
			if shot := &p.truth.Record.Shots[i]; shot.In == input && !yield(shot) {
				return
			}
		}
	}
}

// settle gives a shot the server's side, if that fired it, and its verdict.
func (p *pairer) settle(s *stint, shot Shot, f facts) {
	t, now := p.truth, p.now()
	if v := f.verdict; v != nil {
		shot.Server = sideOf(&v.Shot, func(id schema.ID) world.Player { return world.Player(t.Owner(id)) })
		shot.Server.Time, shot.Server.Tick, shot.Server.View = now.Time, now.Tick, t.Judged(v)
		if seen := shot.Screen.Target; seen.Provisional() && v.Target != 0 && seen.Table() == v.Target.Table() && (shot.Screen.End == v.End || f.claimed && !v.Unseen) {
			shot.Screen.rename(seen, v.Target) // the client had spawned it, and did not yet know its id
		}
		f.scoredDead = t.WasDead(v.Target, v)
	}
	if !s.over {
		f.targetDead = t.WasDead(shot.Screen.Target, f.verdict)
		f.shooterDead = s.mortal && t.Position > t.Since && !t.CanBeShot(s.player, t.Now().Add(-1))
	}
	if now.Time-s.lapse.until <= lapseMemory {
		f.lapse = s.lapse
	}
	f.hitMode, f.tickRate, f.perMetre = t.HitMode, t.TickRate, float64(t.Recording.UnitsPerMetre())
	f.judge(&shot)
	s.settled = append(s.settled, shot)
}
