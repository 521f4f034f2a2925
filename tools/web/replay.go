//go:build !js

package web

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/tools/replay"
)

// ReplayOptions say how the viewer opens. The zero value plays the whole recording in the free view.
type ReplayOptions struct {
	// Span is what the timeline covers.
	Span replay.Span
	// Player is whose view is shown first.
	Player game.Player
	// Speed is 1 if zero.
	Speed float64
}

// Replay returns the handler for the viewer of a recording, from the files that [Build] wrote to dir. The page reads
// the recording in parts as it needs them. The handler reads it through once, for the timeline's marks, unless ctx
// ends first.
func Replay(ctx context.Context, dir string, file io.ReaderAt, size int64, options ReplayOptions) (http.Handler, error) {
	recording, err := replay.NewRecording(file, size)
	if err != nil {
		return nil, err
	}
	info, span := recording.Info(), options.Span
	from, to := min(max(span.From, info.Start), info.End), info.End
	if span.To != 0 {
		to = min(max(span.To, from), to)
	}
	mux, err := newSite(dir, "replay.html")
	if err != nil {
		return nil, err
	}
	mux.HandleFunc("GET /replay.json", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, map[string]any{
			"game": info.Game, "size": size, "from": from.Seconds(), "to": to.Seconds(), "client": info.Player != 0, "truncated": info.Truncated,
			"player": cmp.Or(info.Player, options.Player), "speed": cmp.Or(options.Speed, 1),
		})
	})
	mux.HandleFunc("GET /recording", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(file, 0, size))
	})
	marks := sync.OnceValue(func() []*track { return findMarks(ctx, recording, from, to) })
	mux.HandleFunc("GET /marks.json", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, marks()) })
	return guarded(mux), nil
}
