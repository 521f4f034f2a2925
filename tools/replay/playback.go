package replay

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
)

// PlayOptions say how a recording is played. The zero value plays it as it was, with none of the game's code.
type PlayOptions struct {
	// Rules, if they are still those of the recording, give [Playback.World] its types, and let a client's recording
	// predict. Without them a client draws the player's own rows like everyone else's, and the rest just as it did.
	Rules game.Rules
	// Client, if set, replaces the options that a client's recording was made with.
	Client *client.Options
	// Extrapolation, if set, replaces that of every table in a client's recording: "slow", "fly" or "stay".
	Extrapolation string
}

// A Playback is a place in a recording, and what is to be seen there. Its frames are a server's ticks, or a client's
// updates. One goroutine at a time may use it.
type Playback struct {
	recording *Recording
	reel      reel
	hasGame   bool
	now       time.Duration
	speed     float64
	events    []Event
}

// A reel is the server's or the client's half of a Playback. It adds to the Playback's events as it goes.
type reel interface {
	// moveTo goes to a time, and returns it, or the nearest that there is. If gather is false it keeps only the
	// events of the frame there.
	moveTo(t time.Duration, gather bool) time.Duration
	// next goes to the next frame, and back to an earlier one. They return its time.
	next() (time.Duration, bool)
	back(frames int) time.Duration
	watch(engine.Player)
	drawn() *engine.Step
	access(owner engine.Player) schema.Audience
	tick() schema.Tick
	players() []Player
	inputs() []Input
	shots(yield func(Shot) bool)
	err() error
}

// Play returns a playback at the recording's first frame, at normal speed.
func (r *Recording) Play(options PlayOptions) (*Playback, error) {
	p := &Playback{recording: r, speed: 1}
	setup, err := r.playSetup(options.Rules)
	if err != nil {
		return nil, err
	}
	if p.hasGame = setup != nil; !p.hasGame {
		setup = engine.BareSetup(r.header.Schema, r.header.Settings)
	}
	switch {
	case r.header.Player != 0:
		p.reel, err = newClientReel(p, setup, options)
	case options.Client != nil || options.Extrapolation != "":
		err = errors.New("interpolation and extrapolation settings are for a client's recording, and this is a server's")
	default:
		p.reel = newServerReel(p, setup)
	}
	if err != nil {
		return nil, err
	}
	p.Seek(r.info.Start)
	return p, nil
}

// playSetup returns nil if the rules are not those of the recording.
func (r *Recording) playSetup(rules game.Rules) (*engine.Setup, error) {
	if rules == nil {
		return nil, nil
	}
	setup, err := r.setup(rules)
	if errors.Is(err, ErrOtherGame) {
		return nil, nil
	}
	return setup, err
}

// HasGame reports whether the rules that Play was given are those of the recording.
func (p *Playback) HasGame() bool { return p.hasGame }

// Time returns where the playback is.
func (p *Playback) Time() time.Duration { return p.now }

// Tick returns the server's tick at that time or, between two, the later. For a client it is the tick that was drawn.
func (p *Playback) Tick() game.Tick { return game.Tick(p.reel.tick()) }

// Seek goes to a time, or to the nearer end. A server's recording gets anywhere at once. A client's has no keyframes,
// so it is run up to there, and from the start if that is back.
func (p *Playback) Seek(t time.Duration) { p.move(t, false) }

func (p *Playback) move(t time.Duration, gather bool) {
	info := &p.recording.info
	p.events = p.events[:0]
	p.now = p.reel.moveTo(min(max(t, info.Start), info.End), gather)
}

// SetSpeed sets how fast Advance goes: 1 is real time, 0 a pause, and below 0 backwards.
func (p *Playback) SetSpeed(speed float64) {
	if !math.IsNaN(speed) {
		p.speed = min(max(speed, -1e6), 1e6)
	}
}

// Advance lets real time pass, at the speed that is set. Call it for each frame that is drawn. In a server's
// recording it stops between ticks, and blends.
func (p *Playback) Advance(elapsed time.Duration) {
	by := min(max(float64(elapsed)*p.speed, -float64(p.now)), float64(p.recording.info.End-p.now))
	p.move(p.now+time.Duration(by), by >= 0)
}

// Next goes to the next frame, and reports false if there is none.
func (p *Playback) Next() bool {
	p.events = p.events[:0]
	t, ok := p.reel.next()
	if ok {
		p.now = t
	}
	return ok
}

// Step goes some frames forward, or back if that is negative. It stops at either end.
func (p *Playback) Step(frames int) {
	if frames < 0 {
		p.events = p.events[:0]
		p.now = p.reel.back(-max(frames, -math.MaxInt32))
	}
	for ; frames > 0 && p.Next(); frames-- {
	}
}

// Watch shows a server's recording as a player had it: others at the time that was on that screen, and only the rows,
// fields and events that the game's tags give that player. [game.Nobody] is the free view, which shows all.
// A client's recording has just the one view.
func (p *Playback) Watch(player game.Player) error {
	switch info := &p.recording.info; {
	case int(player) > info.MaxPlayers:
		return fmt.Errorf("there is no player %d: the match has room for %d", player, info.MaxPlayers)
	case info.Player != game.Nobody && player != game.Nobody && player != info.Player:
		return fmt.Errorf("the recording has only the view of player %d, whose client made it", info.Player)
	}
	p.reel.watch(engine.Player(player))
	return nil
}

// Entities yields what is in view, by table and then by slot.
func (p *Playback) Entities() iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		step := p.reel.drawn()
		for _, t := range step.World.Tables {
			var places []int
			for place := range t.End() {
				if t.ID(place) != 0 {
					places = append(places, place)
				}
			}
			slices.SortFunc(places, func(a, b int) int { return t.ID(a).Slot() - t.ID(b).Slot() })
			for _, place := range places {
				if !yield(entityOf(step.Setup.Schema, t.ID(place), t.Lanes(place), p.reel.access(t.Owner(place)))) {
					return
				}
			}
		}
	}
}

// World returns a pointer to the game's world struct with what is in view, or nil without [Playback.HasGame].
// It is for reading, until the playback moves.
func (p *Playback) World() any { return p.reel.drawn().World.Value }

// Drawn is World for tickwire's own packages.
func (p *Playback) Drawn() *engine.Step { return p.reel.drawn() }

// mostEvents bounds the events that one long Advance gathers. Past it the older ones are dropped.
const mostEvents = 1 << 14

// beginFrame makes room for a frame's events.
func (p *Playback) beginFrame(gather bool) {
	if !gather || len(p.events) > mostEvents {
		p.events = p.events[:0]
	}
}

// Events returns what happened in the frames that the last Advance passed or, after any other move, in this frame.
func (p *Playback) Events() []Event { return slices.Clone(p.events) }

// Players returns who is in the match. A client's recording knows only its own player.
func (p *Playback) Players() []Player { return p.reel.players() }

// Inputs returns those that the server ran on this tick, or that the client made in this update.
func (p *Playback) Inputs() []Input { return p.reel.inputs() }

// Shots yields those that the server judged on this tick, or that the client fired in this update.
func (p *Playback) Shots() iter.Seq[Shot] { return p.reel.shots }

// Err returns why a client's recording cannot go on: the client met the same error, or the game's code panicked.
// Damage to the file is in [Recording.Damage].
func (p *Playback) Err() error { return p.reel.err() }
