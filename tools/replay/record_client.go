package replay

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/tools/replay/internal/chunk"
	"github.com/tickwire/tickwire/tools/replay/internal/tape"
)

// A ClientRecorder records one client. Give it to that client as its Config.Recorder.
// It writes nothing until the server has welcomed the player.
type ClientRecorder struct {
	relay  relay[chunk.Chunk]
	scribe scribe
	out    io.Writer
	file   file
}

// CreateClient returns a recorder that writes a new file.
func CreateClient(path string, options Options) (*ClientRecorder, error) {
	f, err := create(path, options.Overwrite)
	if err != nil {
		return nil, err
	}
	r := NewClientRecorder(f, options)
	r.file = f
	return r, nil
}

// NewClientRecorder returns a recorder that writes to w, from a goroutine of its own. It does not close w.
func NewClientRecorder(w io.Writer, options Options) *ClientRecorder {
	r := &ClientRecorder{out: w}
	r.relay.options = options
	return r
}

// Record is for the client to call.
func (r *ClientRecorder) Record(call *replica.Call) {
	relay := &r.relay
	relay.mu.Lock()
	defer relay.mu.Unlock()
	if !relay.over && r.scribe.welcomes(call) {
		out := newOutput(r.out, &r.scribe.header)
		relay.start(func() *chunk.Chunk { return &chunk.Chunk{Body: make([]byte, 0, 16<<10)} }, func(c *chunk.Chunk) error {
			defer func() { *c = chunk.Chunk{Body: c.Body[:0]} }()
			return out.write(*c)
		}, out.finish)
	}
	if relay.batch == nil {
		return
	}
	if full, err := r.scribe.add(relay.batch, call); err != nil {
		relay.abandon(err)
	} else if full {
		relay.pass(nil)
	}
}

// Close makes the recording whole. Its error says if the recording stopped early. Any goroutine may call it.
func (r *ClientRecorder) Close() error { return r.file.closeAfter(r.relay.close()) }

// A ClientBuffer records one client into memory, with no goroutine, as a browser's page must.
// Give it to that client as its Config.Recorder.
type ClientBuffer struct {
	mu      sync.Mutex
	scribe  scribe
	limit   int
	pending chunk.Chunk
	written bytes.Buffer
	out     *output
	ending  chunk.Ending
}

// NewClientBuffer returns a buffer that stops recording once it holds about limit bytes.
func NewClientBuffer(limit int) *ClientBuffer { return &ClientBuffer{limit: limit} }

// Record is for the client to call.
func (b *ClientBuffer) Record(call *replica.Call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.scribe.welcomes(call) {
		b.out = newOutput(&b.written, &b.scribe.header)
	}
	if b.out == nil || b.ending.Stopped != "" {
		return
	}
	full, err := b.scribe.add(&b.pending, call)
	if full && err == nil {
		err = b.out.write(b.pending)
		b.pending = chunk.Chunk{Body: b.pending.Body[:0]}
	}
	if err != nil {
		b.ending.Stopped = err.Error()
	} else if b.written.Len() > b.limit {
		b.ending.Stopped = "the buffer was full"
	}
}

// WriteTo writes a whole recording of all that the buffer holds. The recording goes on.
func (b *ClientBuffer) WriteTo(w io.Writer) (int64, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.out == nil {
		return 0, errors.New("there is nothing to save: the player has not joined")
	}
	var end bytes.Buffer
	fork := output{Writer: b.out.Fork(&end), header: b.out.header}
	if err := errors.Join(fork.write(b.pending), fork.finish(b.ending)); err != nil {
		return 0, err
	}
	return io.Copy(w, io.MultiReader(bytes.NewReader(b.written.Bytes()), &end))
}

// A scribe writes one replica's calls into chunks.
type scribe struct {
	replica *replica.Replica
	header  tape.Header
	calls   *tape.CallWriter
	call    tape.Call
	began   time.Duration // the chunk
}

// chunkBytes ends a chunk of a client whose clock stands still.
const chunkBytes = 256 << 10

// welcomes reports whether the call is the one that starts the recording.
func (s *scribe) welcomes(call *replica.Call) bool {
	if s.replica != nil || call.Kind != replica.CallWelcome {
		return false
	}
	r, h := call.Replica, tape.HeaderOf(call.Replica.Setup)
	h.Player, h.FirstTick, h.HitMode = r.Player, r.Welcome.Tick, engine.HitMode(r.Welcome.HitMode)
	h.WireVersion, h.SnapshotRate, h.InterpDelay = wire.Version, r.Welcome.SnapshotRate, r.Setup.Rules.InterpDelay
	h.Ahead, h.Welcomed = r.Ahead, call.At
	s.replica, s.header = r, h
	s.calls = tape.NewCallWriter(&s.header)
	return true
}

// add puts a call in the chunk, and reports whether that is then full.
func (s *scribe) add(c *chunk.Chunk, call *replica.Call) (full bool, err error) {
	r, kind := call.Replica, call.Kind
	switch {
	case r != s.replica || kind == replica.CallVerdict:
		return false, nil
	case kind == replica.CallWelcome:
		kind = replica.CallOptions
	}
	s.call = tape.Call{Kind: kind, At: call.At, Options: r.Options, RTT: call.RTT, Inputs: s.call.Inputs[:0]}
	switch kind {
	case replica.CallUpdate:
		for i := range r.Made {
			s.call.Inputs = append(s.call.Inputs, r.Made[i].Lanes)
		}
		s.call.Digest = digest(r)
	case replica.CallSnapshot, replica.CallCodes:
		s.call.Data = call.Data
	}
	if len(c.Body) == 0 {
		s.began = call.At
	}
	err = s.calls.Add(c, &s.call)
	return call.At-s.began >= batchTime || len(c.Body) >= chunkBytes || c.Count == chunk.MaxCount, err
}

// digest sums up a frame: its time, the counts so far, how many rows and events it has, and the players' rows whole.
// Other rows are left out, so that a world of resting things still costs a frame nothing.
func digest(r *replica.Replica) uint32 {
	var h uint64
	add := func(values ...int64) {
		for _, v := range values {
			h = (h ^ h>>29 ^ uint64(v)) * 0x9e3779b97f4a7c15
		}
	}
	w := r.Drawn.World
	add(int64(r.View.Tick), int64(r.View.Frac), int64(r.View.Fade), int64(r.NewestInput))
	add(r.Counts.Mispredicted, r.Counts.Extrapolated, int64(len(w.Events)), int64(len(r.Drawn.Fired)))
	for _, t := range w.Tables {
		add(int64(t.Len()))
	}
	for place := 0; r.Avatars >= 0 && place < w.Tables[r.Avatars].End(); place++ {
		if t := w.Tables[r.Avatars]; t.ID(place) != 0 {
			h += engine.HashRow(t.ID(place), t.Lanes(place))
		}
	}
	return uint32(h>>32 ^ h)
}
