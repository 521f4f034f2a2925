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

// A track is the timeline's row for one kind of event.
type track struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// Marks has the first event in each slice of the timeline, so that its size does not follow the recording's length.
	Marks []mark `json:"marks"`

	slice int64 // of the last mark
}

type mark struct {
	Time float64 `json:"time"`
	Text string  `json:"text"`
}

const (
	timelineSlices = 1000
	longestMark    = 200 // characters
)

func findMarks(ctx context.Context, recording *replay.Recording, from, to time.Duration) []*track {
	tracks, byName := []*track{}, map[string]*track{}
	p, err := recording.Play(replay.PlayOptions{})
	if err != nil {
		return tracks // the page meets the same error, and shows it
	}
	p.Seek(from)
	for more := true; more && p.Time() <= to && ctx.Err() == nil; more = p.Next() {
		slice := int64((p.Time() - from) / ((to-from)/timelineSlices + 1))
		for _, e := range p.Events() {
			name := e.Name
			if e.Kind == replay.Joined || e.Kind == replay.Left {
				name = e.Kind.String()
			} else if e.Kind != replay.Emitted {
				continue
			}
			t := byName[name]
			if t == nil {
				t = &track{Name: name, slice: -1}
				tracks, byName[name] = append(tracks, t), t
			}
			if t.Count++; t.slice != slice {
				t.Marks, t.slice = append(t.Marks, mark{p.Time().Seconds(), markText(e)}), slice
			}
		}
	}
	return tracks
}

func markText(e replay.Event) string {
	text := []rune(e.Name)
	if e.Kind == replay.Emitted {
		text = []rune(e.Value.String())
	}
	return string(text[:min(len(text), longestMark)])
}
