package playback

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/tools/internal/recording/container"
	"github.com/tickwire/tickwire/tools/internal/recording/format"
)

// ErrOtherGame is for rules that are not those which a recording was made with.
var ErrOtherGame = errors.New("the recording is not of this game")

// A Recording is an open recording. It is read as it is needed, and is safe for concurrent use.
type Recording struct {
	File   *container.File
	Header *format.Header
	// Start and End are the times of the first and the last frame.
	Start, End time.Duration
}

// longestMatch keeps every time within a Duration.
const longestMatch = 100 * 365 * 24 * time.Hour

// Open reads a recording's header, and finds its two ends.
func Open(from io.ReaderAt, size int64) (*Recording, error) {
	file, err := container.Open(from, size)
	if err != nil {
		return nil, err
	}
	h, err := format.ParseHeader(file.Header)
	if err != nil {
		return nil, err
	}
	r, last := &Recording{File: file, Header: h}, file.Last.Position+int64(file.Last.Count)-1
	switch {
	case file.Last.Kind == 0:
		return nil, errors.New("the recording is cut short before its first frame")
	case h.Player != 0 && h.WireVersion > wire.Version:
		return nil, fmt.Errorf("%w: its snapshots have version %d, and this build reads version %d", container.ErrNewer, h.WireVersion, wire.Version)
	case h.Player != 0:
		r.findClientTimes()
	case last < 0 || last > format.PositionAt(longestMatch, h.TickRate):
		return nil, errors.New("the recording's last chunk makes no sense")
	default:
		r.Start, r.End = format.TimeAt(min(h.From, last), h.TickRate), format.TimeAt(last, h.TickRate)
	}
	return r, nil
}

func (r *Recording) findClientTimes() {
	f, h := r.File, r.Header
	r.Start = r.clientTime(h.Welcomed)
	for calls := format.NewCallReader(f, h, f.Start, 0); calls.Next(); {
		if calls.Call.Kind == replica.CallUpdate {
			r.Start = r.clientTime(calls.Call.At)
			break
		}
	}
	r.End = r.Start
	// If the last chunk is damaged, the end is as far as can be read from the start.
	for _, from := range [...]container.Head{f.Last, {Offset: f.Start}} {
		for calls := format.NewCallReader(f, h, from.Offset, from.Position); calls.Next(); {
			r.End = max(r.End, r.clientTime(calls.Call.At))
		}
		if r.End > r.Start {
			break
		}
	}
}

// Truncated reports whether it ends before its recorder was closed.
func (r *Recording) Truncated() bool { return !r.File.Ended || r.File.Ending.Stopped != "" }

// UnitsPerMetre is the scale of the game's positions.
func (r *Recording) UnitsPerMetre() int { return max(r.Header.Schema.UnitsPerMetre, 1) }

// Setup makes the game ready for the recording's first level, if it is the game that was recorded.
func (r *Recording) Setup(g game.Rules) (*world.Setup, error) {
	if g == nil {
		return nil, fmt.Errorf("%w: it is of %s, and no rules were given", ErrOtherGame, r.Header.Schema.Game)
	}
	h, rules := r.Header, new(world.Rules)
	if err := g.Compile(rules); err != nil {
		return nil, err
	}
	differs := func(text string, args ...any) (*world.Setup, error) {
		return nil, fmt.Errorf("%w: %s", ErrOtherGame, fmt.Sprintf(text, args...))
	}
	if own, _ := rules.TypesHash(); h.Build != 0 && h.Build == own {
		if bound, err := rules.BoundTo(h.Marshalled, h.MaxPlayers); err == nil {
			rules = bound
		}
	}
	described, err := rules.Schema(h.MaxPlayers)
	if err == nil {
		described.OldFormat = h.OldFormat
	}
	switch {
	case rules.Name != h.Schema.Game:
		return differs("it is of %s, not %s", h.Schema.Game, rules.Name)
	case rules.Version != h.Schema.Version:
		return differs("it has version %q of the rules of %s, and this build version %q", h.Schema.Version, rules.Name, rules.Version)
	case err != nil || !bytes.Equal(described.Marshal(), h.Marshalled) || h.Build != 0 && rules == rules.Own():
		return differs("this build of %s has other tables, fields or tags", rules.Name)
	case h.Player == 0 && !bytes.Equal(rules.ServerData.Marshal(), h.ServerData.Marshal()):
		return differs("this build of %s has other server fields", rules.Name)
	case !slices.EqualFunc(rules.Params[:min(len(rules.Params), len(h.ParamNames))], h.ParamNames, func(p world.Param, name string) bool { return p.Name == name }):
		return differs("this build of %s has other params", rules.Name)
	}
	if err := rules.CheckParams(rules.WithLaterParams(h.Params)); err != nil && h.Player == 0 {
		return differs("%v", err)
	}
	return LevelSetup(rules, h.FirstLevel())
}

// clientTime turns a client's clock into time in the match, by the tick at which it was welcomed.
func (r *Recording) clientTime(at time.Duration) time.Duration {
	return format.TimeAt(int64(r.Header.FirstTick), r.Header.TickRate) + min(max(at-r.Header.Welcomed, 0), longestMatch)
}

// Damage lists what has been met so far.
func (r *Recording) Damage() (list []error) {
	for _, d := range r.File.Damage() {
		switch {
		case d.Position < 0 || d.Offset < r.File.Start || d.Offset >= r.File.Last.Next():
		case r.Header.Player == 0:
			d.Where = fmt.Sprintf(", in the chunk from tick %d", r.Header.Tick(d.Position))
		default:
			d.Where = fmt.Sprintf(", in the chunk from update %d", d.Position)
		}
		list = append(list, d)
	}
	return list
}
