package pairing

import (
	"context"
	"time"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/tools/internal/recording/format"
	"github.com/tickwire/tickwire/tools/internal/recording/playback"
)

// A stint is the client's time in one level on one connection, in which its inputs count from 1.
type stint struct {
	player   world.Player
	level    int
	seed     uint64
	welcomed schema.Tick
	// inputs has every one that the client made, and waiting the shots whose inputs the server has not reached.
	inputs  []input
	waiting []Shot
	// whole says that the client's recording goes on past the stint's end.
	whole bool

	progress
}

// An input is when the client made one, and on what.
type input struct {
	made, aimed time.Duration
	view        world.Moment
}

// onScreen returns a shot of one of the stint's inputs, with only the screen's times.
func (s *stint) onScreen(number uint32, index uint8) Shot {
	in := s.inputs[number-1]
	return Shot{Input: number, Index: index, Aimed: in.aimed, Screen: Side{Time: in.made, Tick: in.view.Tick, View: in.view}}
}

// readClient plays a client's recording up to a time, and returns its stints in the matches that are like the server's.
func readClient(ctx context.Context, c *playback.Client, server *format.Header, to time.Duration) (stints []*stint, err error) {
	var (
		of     *replica.Replica
		s      *stint // nil in a match of another kind
		before time.Duration
	)
	for c.Restart(); ctx.Err() == nil && c.Advance(to, false); before = c.At {
		if r := c.Replica; r != of {
			if s != nil {
				s.whole = true
			}
			of, s, r.KeepBoxes = r, nil, true
			if server.CouldServe(r.Setup) {
				s = &stint{player: r.Player, level: r.Setup.LevelIndex, seed: r.Setup.LevelSeed, welcomed: r.Welcome.Tick}
				stints = append(stints, s)
			}
		}
		if s != nil && len(of.Made) > 0 {
			s.addUpdate(c, before)
		}
	}
	if err = ctx.Err(); err != nil {
		return nil, err
	}
	return stints, c.Err()
}

// addUpdate takes the inputs and the shots of the client's last update, which were aimed at the frame of the given time.
func (s *stint) addUpdate(c *playback.Client, aimed time.Duration) {
	r, call := c.Replica, &c.Calls.Call
	view, fired := world.Moment{Tick: r.Made[0].View.Tick, Frac: r.Made[0].View.Frac}, call.Shots
	if len(fired) > 0 {
		view = call.View
	}
	for range r.Made {
		s.inputs = append(s.inputs, input{c.At, aimed, view})
	}
	if !c.Recording.Header.HasScreens {
		for _, shot := range r.Drawn.Fired {
			shot.Boxes = engine.NearBoxes(nil, &shot, r.Setup.Schema)
			fired = append(fired, shot)
		}
	}
	for i := range fired {
		if number := fired[i].Input; number > 0 && int64(number) <= int64(len(s.inputs)) {
			shot := s.onScreen(number, fired[i].Index)
			side := sideOf(&fired[i], func(id schema.ID) world.Player { return world.Player(c.Owner(id)) })
			side.Time, side.Tick, side.View = c.At, view.Tick, view
			shot.Screen = side
			s.waiting = append(s.waiting, shot)
		}
	}
}
