package replay

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/tools/replay/internal/chunk"
	"github.com/tickwire/tickwire/tools/replay/internal/tape"
)

// The refusals of Open and NewRecording.
var (
	// ErrNotRecording is for an empty file, or some other kind of file.
	ErrNotRecording = chunk.ErrNotRecording
	// ErrNewer is for a recording that only a later build can read.
	ErrNewer = chunk.ErrNewer
)

// ErrOtherGame is for rules that are not those which a recording was made with. The error says what differs.
var ErrOtherGame = errors.New("the recording is not of this game")

// A Recording is a file that a server or a client recorded. It is read as it is needed, and is safe for concurrent use.
type Recording struct {
	file   *chunk.File
	header *tape.Header
	info   Info
	closer io.Closer
}

// Info describes a recording.
type Info struct {
	// Game and Version name the rules.
	Game, Version string
	// Player is the one whose client recorded it, or [game.Nobody] if the server did.
	Player                              game.Player
	TickRate, MaxPlayers, UnitsPerMetre int
	Params                              map[string]int
	// Start and End are the times of the first and the last frame. Times count from the start of the match, and a
	// server's tick n is at n / TickRate.
	Start, End time.Duration
	// Truncated says that it ends before the recorder was closed: the process was killed, or the disk failed.
	Truncated bool
	// Stopped is the recorder's own word on why it ends early, if it could leave one.
	Stopped string
	// Panic is what the game's code panicked with, if that ended the match. Like Stopped, it may hold any bytes.
	Panic string
}

// TimeOf returns the time of a tick.
func (i Info) TimeOf(tick game.Tick) time.Duration {
	first := positionAt(i.Start, i.TickRate)
	position := first + int64(int32(uint32(tick)-uint32(first)))
	if position < 0 {
		position += 1 << 32
	}
	return timeAt(position, i.TickRate)
}

// Open opens a recording's file.
func Open(path string) (*Recording, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var r *Recording
	switch stat, statErr := f.Stat(); {
	case statErr != nil:
		err = statErr
	case !stat.Mode().IsRegular():
		err = fmt.Errorf("%w: it is a folder, a pipe or a device, and not a file", ErrNotRecording)
	default:
		r, err = NewRecording(f, stat.Size())
	}
	if err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r.closer = f
	return r, nil
}

// longestMatch keeps every time within a Duration.
const longestMatch = 100 * 365 * 24 * time.Hour

// NewRecording reads a recording of the given size from anywhere.
func NewRecording(source io.ReaderAt, size int64) (*Recording, error) {
	file, err := chunk.Open(source, size)
	if err != nil {
		return nil, err
	}
	h, err := tape.ParseHeader(file.Header)
	if err != nil {
		return nil, err
	}
	last := file.Last.Position + int64(file.Last.Count) - 1
	switch {
	case file.Last.Kind == 0:
		return nil, errors.New("the recording is cut short before its first frame")
	case h.Player != 0 && h.WireVersion != wire.Version:
		return nil, fmt.Errorf("%w: its snapshots have version %d, and this build reads version %d", ErrNewer, h.WireVersion, wire.Version)
	case h.Player == 0 && (last < 0 || last > positionAt(longestMatch, h.TickRate)):
		return nil, errors.New("the recording's last chunk makes no sense")
	}
	r := &Recording{file: file, header: h, info: Info{
		Game: h.Schema.Game, Version: h.Schema.Version, Player: game.Player(h.Player),
		TickRate: h.TickRate, MaxPlayers: h.MaxPlayers, UnitsPerMetre: max(h.Schema.UnitsPerMetre, 1),
		Truncated: !file.Ended || file.Ending.Stopped != "", Stopped: file.Ending.Stopped, Panic: file.Ending.Panic,
	}}
	if h.Player == 0 {
		r.info.Start, r.info.End = timeAt(min(h.From, last), h.TickRate), timeAt(last, h.TickRate)
		return r, nil
	}
	r.findClientTimes()
	return r, nil
}

func (r *Recording) findClientTimes() {
	f, h := r.file, r.header
	r.info.Start = r.clientTime(h.Welcomed)
	for calls := tape.NewCallReader(f, h, f.Start, 0); calls.Next(); {
		if calls.Call.Kind == replica.CallUpdate {
			r.info.Start = r.clientTime(calls.Call.At)
			break
		}
	}
	r.info.End = r.info.Start
	for calls := tape.NewCallReader(f, h, f.Last.Offset, f.Last.Position); calls.Next(); {
		r.info.End = max(r.info.End, r.clientTime(calls.Call.At))
	}
}

// Close closes the file, if Open opened one.
func (r *Recording) Close() error {
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}

// Info describes the recording.
func (r *Recording) Info() Info {
	info := r.info
	info.Params = make(map[string]int, len(r.header.Params))
	for i, name := range r.header.ParamNames {
		info.Params[name] = r.header.Params[i]
	}
	return info
}

// A Damage is a part of a file that is not as it was written.
type Damage struct {
	// Offset and Size are in bytes.
	Offset, Size int64
	// Repaired says that a single bit was flipped, which the checksum sets right, so nothing is lost. Otherwise
	// a server's recording goes on at the next keyframe, and a client's ends.
	Repaired bool

	cause, near string
}

// String gives the place and the cause, and is safe on a terminal.
func (d Damage) String() string {
	if d.Repaired {
		return fmt.Sprintf("byte %d%s: %s, and has been set right", d.Offset, d.near, d.cause)
	}
	return fmt.Sprintf("bytes %d to %d%s: %s", d.Offset, d.Offset+d.Size-1, d.near, d.cause)
}

// Damage lists the first 100 damaged places in the parts that have been read so far.
func (r *Recording) Damage() (list []Damage) {
	for _, d := range r.file.Damage() {
		var near string
		if d.Position >= 0 && d.Offset >= r.file.Start && d.Offset < r.file.Last.Next() {
			if near = fmt.Sprintf(", in the chunk from update %d", d.Position); r.header.Player == 0 {
				near = fmt.Sprintf(", in the chunk from tick %d", r.header.Tick(d.Position))
			}
		}
		list = append(list, Damage{Offset: d.Offset, Size: d.Size, Repaired: d.Repaired, cause: d.Cause, near: near})
	}
	return list
}

// setup makes the game ready for the recorded match, if it is the game that was recorded.
func (r *Recording) setup(g game.Rules) (*engine.Setup, error) {
	h, rules := r.header, new(engine.Rules)
	if err := g.Compile(rules); err != nil {
		return nil, err
	}
	differs := func(format string, args ...any) (*engine.Setup, error) {
		return nil, fmt.Errorf("%w: %s", ErrOtherGame, fmt.Sprintf(format, args...))
	}
	switch described, err := rules.Schema(h.MaxPlayers); {
	case rules.Name != h.Schema.Game:
		return differs("it is of %s, not %s", h.Schema.Game, rules.Name)
	case rules.Version != h.Schema.Version:
		return differs("it has version %q of the rules of %s, and this build version %q", h.Schema.Version, rules.Name, rules.Version)
	case err != nil || !bytes.Equal(described.Marshal(), h.Marshalled):
		return differs("this build of %s has other tables, fields or tags", rules.Name)
	case !slices.EqualFunc(rules.Params, h.ParamNames, func(p engine.Param, name string) bool { return p.Name == name }):
		return differs("this build of %s has other params", rules.Name)
	}
	setup, err := rules.Setup(h.Settings)
	switch {
	case err != nil:
		return differs("%v", err)
	case setup.LevelHash != h.LevelHash:
		return differs("its level (%016x) is not the one that this build of %s makes (%016x)", h.LevelHash, rules.Name, setup.LevelHash)
	}
	return setup, nil
}

// clientTime turns a client's clock into time in the match, by the tick at which it was welcomed.
func (r *Recording) clientTime(at time.Duration) time.Duration {
	return timeAt(int64(r.header.FirstTick), r.header.TickRate) + min(max(at-r.header.Welcomed, 0), longestMatch)
}

func timeAt(position int64, tickRate int) time.Duration {
	rate := int64(tickRate)
	return time.Duration(position/rate)*time.Second + time.Duration(position%rate)*time.Second/time.Duration(rate)
}

// subTicksAt rounds up, and so undoes timeAt exactly.
func subTicksAt(t time.Duration, tickRate int) int64 {
	perSecond := int64(tickRate) * engine.SubTicks
	return int64(t/time.Second)*perSecond + (int64(t%time.Second)*perSecond+int64(time.Second)-1)/int64(time.Second)
}

// positionAt returns the first tick that is not before a time.
func positionAt(t time.Duration, tickRate int) int64 {
	return (subTicksAt(t, tickRate) + engine.SubTicks - 1) / engine.SubTicks
}

// A Span is a part of a recording, with both its ends. The zero value is the whole, as a To of 0 is the end.
type Span struct{ From, To time.Duration }

// within cuts a span to the recording, and fails if nothing is left.
func (s Span) within(info Info) (Span, error) {
	cut := Span{max(s.From, info.Start), info.End}
	if s.To != 0 {
		cut.To = min(s.To, info.End)
	}
	if cut.From > cut.To {
		return cut, fmt.Errorf("the recording runs from %v to %v, so it has nothing in that span",
			info.Start.Round(time.Millisecond), info.End.Round(time.Millisecond))
	}
	return cut, nil
}

// positions returns the first and the last of a server's ticks in the span.
func (s Span) positions(tickRate int) (first, last int64) {
	return positionAt(s.From, tickRate), subTicksAt(s.To, tickRate) / engine.SubTicks
}
