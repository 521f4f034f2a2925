// Package compare measures what a player saw against what the server had, from the two ends' recordings.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/geom"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/tools/internal/recording/format"
	"github.com/tickwire/tickwire/tools/internal/recording/pairing"
	"github.com/tickwire/tickwire/tools/internal/recording/playback"
)

// ErrOtherMatch is for two recordings that are not of the same match.
var ErrOtherMatch = pairing.ErrOtherMatch

// Run plays a stretch of a client's recording beside the server's, and measures how far the screen was from the truth.
// It looks at the table that holds the players. The player's own error needs a client that has the game's rules.
// Both playbacks are used up.
func Run(ctx context.Context, ofClient, ofServer playback.Playback, from, to time.Duration) (*Report, error) {
	screen, isClient := ofClient.(*playback.Client)
	truth, isServer := ofServer.(*playback.Server)
	if !isClient || !isServer {
		return nil, errors.New("a comparison takes a client's recording, and then the server's")
	}
	stays, err := staysIn(ctx, truth)
	if err != nil {
		return nil, err
	}
	var foreign error
	for {
		c := &comparer{tally: newTally(from, to), screen: screen, truth: truth, stays: stays, moves: -1, perMetre: float64(screen.Recording.UnitsPerMetre())}
		switch err := c.play(ctx, from, to); {
		case errors.Is(err, ErrOtherMatch): // what was measured of that stay is wrong, so start again without it
			stays.foreign[c.moves], foreign = true, err
		case err != nil:
			return nil, err
		case c.Frames > 0:
			c.blame(Stall)
			return c.finish(), nil
		case foreign != nil:
			return nil, foreign
		case !stays.met:
			return nil, fmt.Errorf("%w: their games, seeds or settings differ, or they have no level in common", ErrOtherMatch)
		default:
			return nil, fmt.Errorf("the server's recording, from %v to %v, covers none of the client's frames, from %v to %v",
				truth.Recording.Start.Round(time.Second), truth.Recording.End.Round(time.Second), from.Round(time.Second), to.Round(time.Second))
		}
	}
}

func (c *comparer) play(ctx context.Context, from, to time.Duration) (err error) {
	c.truth.Rewind(0)
	c.screen.Restart()
	c.screen.OnCall = c.followLink
	for err == nil && c.screen.Advance(to, false) {
		r := c.screen.Replica
		if err = ctx.Err(); err != nil || !c.stays.include(r) {
			continue
		}
		if r.Moves != c.moves {
			c.moves, c.player, c.welcomed, c.lastRan, c.ran = r.Moves, r.Player, r.Welcome.Tick, 0, nil
		}
		if r.View.Held != 0 && !r.Changing() && c.screen.At >= from {
			err = c.frame(r)
		}
	}
	return cmp.Or(err, c.screen.Err())
}

type comparer struct {
	*tally
	screen   *playback.Client
	truth    *playback.Server
	stays    *stays
	moves    int // how often the client had moved when it last came to the server's match
	player   world.Player
	welcomed schema.Tick
	perMetre float64

	last          world.Moment // what the frame before drew
	counts        replica.Counts
	arrived, drew time.Duration // by the client's clock: the last snapshot, and the last update
	rtt           time.Duration
	starved       bool // the last frame was due to show more than had come
	trouble       Cause
	troubleAt     time.Duration

	predictions []prediction
	ran         []ranInput
	irregular   int64 // the position at which the server last ran the player on other than their next input
	lastRan     uint32
}

// A prediction is where the client predicted its player to be after an input.
type prediction struct {
	input uint32
	at    time.Duration
	id    schema.ID
	pos   geom.Vec
	warp  int32
}

// A ranInput is the last of the player's inputs that the server ran on one tick.
type ranInput struct {
	input uint32
	tick  schema.Tick
}

const (
	// stallTime is how long a gap between snapshots, or between frames, must be to count as a stall. It is where
	// extrapolation ends.
	stallTime = world.MaxExtrapolationMillis * time.Millisecond
	// aftermath is how long after a trouble has passed on the screen an error is still put down to it.
	aftermath = 300 * time.Millisecond
	// mostWaiting bounds the inputs that only one of the two recordings has reached.
	mostWaiting = 1024
)

// followLink finds loss, delay and stalls in the client's calls.
func (c *comparer) followLink(call *format.Call) {
	r := c.screen.Replica
	interval := time.Second / time.Duration(r.Welcome.SnapshotRate)
	var cause Cause
	switch {
	case call.Kind == replica.CallWelcome || call.Kind == replica.CallMove: // each replica counts from the start
		c.counts, c.predictions, c.starved = replica.Counts{}, nil, false
	case !c.stays.include(r):
		c.drew = call.At
	case call.Kind == replica.CallUpdate:
		if c.screen.Frames > 0 && call.At-c.drew > stallTime+interval {
			cause = Stall
		}
		c.drew, c.rtt = call.At, call.RTT
	case r.Counts.Snapshots > c.counts.Snapshots:
		switch {
		case c.counts.Snapshots > 0 && call.At-c.arrived > stallTime+interval:
			cause = Stall
		case r.Counts.Lost > c.counts.Lost:
			cause = Loss
		case c.starved:
			cause = Delay
		}
		c.arrived, c.starved, c.counts.Snapshots, c.counts.Lost = call.At, false, r.Counts.Snapshots, r.Counts.Lost
	}
	// The snapshots that a stall held back come late, but that is still the stall.
	if c.trouble == Stall && cause != "" && call.At-c.troubleAt < aftermath {
		cause = Stall
	}
	if cause != "" {
		c.trouble, c.troubleAt = cause, call.At
		c.blame(cause)
	}
}

func (c *comparer) frame(r *replica.Replica) error {
	drawn, due := world.Moment{Tick: r.View.Tick, Frac: r.View.Frac}, r.Due()
	present := format.Later(due, format.SubTicksAt(min(max(r.Delay()+c.rtt/2, 0), time.Second), c.truth.TickRate))
	if drawn.Since(due.Tick) > int64(due.Frac) {
		due = drawn
	}
	counts, frozen := c.counts, drawn == c.last
	c.starved, c.last = due.Since(r.Mirror.Header.Tick) > 0, drawn
	c.counts.Draws, c.counts.Extrapolated, c.counts.Mispredicted = r.Counts.Draws, r.Counts.Extrapolated, r.Counts.Mispredicted
	c.readTo(max(c.position(present.Tick), c.position(due.Tick)) + 1)
	if !c.knows(due.Tick) || c.truth.Level.LevelIndex != r.Setup.LevelIndex {
		return nil
	}
	c.Frames++
	if c.Frames > 1 {
		c.draws, c.extrapolated = c.draws+r.Counts.Draws-counts.Draws, c.extrapolated+r.Counts.Extrapolated-counts.Extrapolated
		c.mispredicted += r.Counts.Mispredicted - counts.Mispredicted
	}
	c.delays += r.Delay()
	if r.Options.NoInterpolation {
		c.delays -= r.Delay()
	}
	if frozen {
		c.frozen++
	}
	if r.Avatars < 0 {
		return nil
	}
	c.others(r, due, present)
	c.own(r)
	return c.checkSameMatch(r)
}

func (c *comparer) position(tick schema.Tick) int64 {
	return c.truth.Position + int64(tick.Sub(c.truth.Now()))
}

// knows reports whether the server's state is at hand from a tick to the next.
func (c *comparer) knows(tick schema.Tick) bool {
	t, at := c.truth, c.position(tick)
	return t.Sound && at < t.Position && at >= max(t.Since, t.Position-t.Depth())
}

func (c *comparer) readTo(position int64) {
	t := c.truth
	if c.Frames == 0 && position > t.Position+int64(playback.NearSeconds*t.TickRate) && position <= format.PositionAt(t.Recording.End, t.TickRate) {
		t.Rewind(position - t.Depth())
	}
	for (!t.Sound || t.Position < position) && t.Read() {
		if t.Record.Opens() || slices.ContainsFunc(t.Record.Links, c.isRejoin) {
			c.lastRan, c.ran = 0, nil
		}
		before := c.lastRan
		for i := range t.Record.Inputs {
			// Before the welcome, the seat may have been someone else's.
			if in := &t.Record.Inputs[i]; in.Player == c.player && t.Now().Sub(c.welcomed) > 0 {
				if in.MadeUp || in.Number != c.lastRan+1 && c.lastRan != 0 {
					c.irregular = t.Position
				}
				if !in.MadeUp {
					c.lastRan = in.Number
				}
			}
		}
		if c.lastRan != before {
			c.ran = append(c.ran[max(len(c.ran)-mostWaiting, 0):], ranInput{c.lastRan, t.Now()})
		}
	}
}

// isRejoin reports whether the player has come back, and so numbers their inputs afresh.
func (c *comparer) isRejoin(l engine.LinkChange) bool {
	return l.Player == c.player && l.Link == engine.Link{}
}

func (c *comparer) metres(a, b geom.Vec) float64 { return playback.Distance(a, b) / c.perMetre }

// truePosition reads a client table's position from the server's row, which has other lanes if it has fields of its own.
func (c *comparer) truePosition(t *world.Table, truth []int32) geom.Vec {
	return format.Position(&schema.Scope{Pos: t.PosIn(&t.Row, &c.truth.Schema.Tables[t.Index].Row)}, truth)
}

func warpOf(lanes []int32) int32 { return lanes[len(lanes)-schema.WarpLane] }

// others measures each other player on the screen. One who has since teleported, or gone, has no distance.
func (c *comparer) others(r *replica.Replica, due, present world.Moment) {
	t := r.Drawn.World.Tables[r.Avatars]
	var cause Cause // not known until the next snapshot comes
	switch {
	case c.starved:
	case c.trouble != "" && c.drew-c.troubleAt < r.Delay()+aftermath:
		cause = c.trouble
	default:
		cause = Sampling
	}
	for place := range t.End() {
		id, lanes := t.ID(place), t.Lanes(place)
		if id == 0 || t.Owner(place) == 0 || t.Owner(place) == c.player {
			continue
		}
		pos := format.Position(&t.Scope, lanes)
		if truth := c.truth.InWorld(id, due); truth != nil && warpOf(truth) == warpOf(lanes) {
			c.add(Deviation{
				at: c.screen.At, Tick: game.Tick(due.Tick), Player: game.Player(t.Owner(place)),
				Metres: c.metres(pos, c.truePosition(t, truth)), Cause: cause,
			})
		}
		if truth := c.truth.InWorld(id, present); truth != nil && warpOf(truth) == warpOf(lanes) && c.knows(present.Tick) {
			c.behind.add(c.metres(pos, c.truePosition(t, truth)))
		}
	}
}

// own measures each first prediction of the player's row against what the server made of the same input.
func (c *comparer) own(r *replica.Replica) {
	t := r.Predicted.World.Tables[r.Avatars]
	if place := t.FirstOwned(c.player); place >= 0 && len(r.Made) > 0 && !r.Options.NoPrediction {
		lanes := t.InWorld(nil, place)
		c.predictions = append(c.predictions[max(len(c.predictions)-mostWaiting, 0):],
			prediction{r.NewestInput, c.screen.At, t.ID(place), format.Position(&t.Scope, lanes), warpOf(lanes)})
	}
	for ; len(c.predictions) > 0 && int32(c.predictions[0].input-c.lastRan) <= 0; c.predictions = c.predictions[1:] {
		g := c.predictions[0]
		i := slices.IndexFunc(c.ran, func(in ranInput) bool { return in.input == g.input })
		if i < 0 {
			continue
		}
		tick, cause := c.ran[i].tick, Rules
		c.ran = c.ran[i+1:]
		if c.irregular != 0 && c.position(tick)-c.irregular < c.truth.Depth() {
			cause = Stall
		}
		if truth := c.truth.InWorld(g.id, world.Moment{Tick: tick}); truth != nil && warpOf(truth) == g.warp {
			c.add(Deviation{
				at: g.at, Tick: game.Tick(tick), Player: game.Player(c.player), Own: true,
				Metres: c.metres(g.pos, c.truePosition(t, truth)), Cause: cause,
			})
		}
	}
}

// checkSameMatch tells two runs with one seed apart: what a client was sent is exactly what its server had.
func (c *comparer) checkSameMatch(r *replica.Replica) error {
	entities, t := r.Mirror.Tables[r.Avatars].Entities, r.Drawn.World.Tables[r.Avatars]
	if len(entities) == 0 {
		return nil
	}
	e := entities[int(c.Frames)%len(entities)]
	tick, sent := e.Newest()
	if truth := c.truth.At(e.ID, tick); c.knows(tick) && (truth == nil || c.truePosition(t, truth) != format.Position(&t.Scope, sent)) {
		return fmt.Errorf("%w: on tick %d the client was sent a position that this server never had", ErrOtherMatch, tick)
	}
	return nil
}
