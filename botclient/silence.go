package botclient

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire/transport/netsim"
)

const (
	// longSilence is worth a warning. A server that runs answers a client's packets within a tick and 100 ms.
	longSilence  = time.Second
	mostSilences = 16
)

// A Silence is a second or more in which the server sent nothing to any bot, though their packets went out.
// It was frozen or dead, or the real network was down.
type Silence struct {
	// Start is when it was last heard, and After how far into the run that was.
	Start         time.Time
	After, Length time.Duration
	// Final says that it was not heard again.
	Final bool
}

func (s Silence) String() string {
	when := fmt.Sprintf("%.1f s into the run, at %s UTC", s.After.Seconds(), s.Start.UTC().Format(time.TimeOnly))
	if s.Final {
		return "the server stopped answering " + when
	}
	return fmt.Sprintf("the server answered no bot for %.1f s, from %s", s.Length.Seconds(), when)
}

// Silences returns the server's silences in order: of many, the final ones and the longest, up to 16.
func (r Report) Silences() (all []Silence) {
	for _, s := range r.detail().Silences {
		all = append(all, Silence{time.UnixMilli(s.UnixMs), time.Duration(s.AfterMs) * time.Millisecond, time.Duration(s.LengthMs) * time.Millisecond, s.Final})
	}
	slices.SortStableFunc(all, func(a, b Silence) int { return a.Start.Compare(b.Start) })
	return all
}

// A silence is a [Silence] as a report's JSON has it.
type silence struct {
	UnixMs   int64 `json:"unix_ms"`
	AfterMs  int64 `json:"after_ms"`
	LengthMs int64 `json:"length_ms"`
	Final    bool  `json:"final,omitempty"`
}

// keepGravest adds silences to a list, which it keeps short.
func keepGravest(list []silence, more ...silence) []silence {
	list = append(list, more...)
	slices.SortStableFunc(list, func(a, b silence) int {
		return cmp.Or(trueFirst(a.Final, b.Final), cmp.Compare(b.LengthMs, a.LengthMs))
	})
	return list[:min(len(list), mostSilences)]
}

func (d *detail) mergeSilences(other *detail) {
	d.Silences = keepGravest(d.Silences, other.Silences...)
	switch {
	case other.Joins == 0:
	case d.Joins == 0 || other.SilenceMs == nil:
		d.SilenceMs = other.SilenceMs
	case d.SilenceMs != nil:
		d.SilenceMs = new(max(*d.SilenceMs, *other.SilenceMs))
	}
}

// A flow is what has passed between a bot's socket and the network. That is beyond its simulated link, whose outages
// are no silence of the server's.
type flow struct {
	in, offered, out int64
	passing          bool // the link has let the last packets out
}

// listen notes what a bot has just heard and sent.
func (w *worker) listen(s *slot, open bool) {
	m := &s.bot.meter
	now := flow{in: m.down.datagrams, offered: m.up.datagrams, out: m.up.datagrams, passing: s.flow.passing}
	if link, simulated := s.socket.(*netsim.Carrier); simulated {
		up, down := link.Stats()
		now.in, now.out = down.Packets, up.Packets-up.Lost
	}
	if now.offered > s.flow.offered {
		now.passing = now.out > s.flow.out
	}
	w.heard, w.asking = w.heard || now.in > s.flow.in, w.asking || open && now.passing
	s.flow = now
}

// tell passes on what the worker's bots have noted.
func (w *worker) tell() {
	if w.heard || w.asking {
		w.listener.note(time.Now(), w.heard, 2*time.Second/time.Duration(w.rate))
	}
	w.heard, w.asking = false, false
}

// A listener times the server's silences, for all the workers.
type listener struct {
	mu               sync.Mutex
	start            time.Time
	heardAt, askedAt time.Time
	waited, longest  time.Duration // for an answer: since heardAt, and ever
	past             []silence
	warnedOf         time.Time // the start of the silence that the log knows as under way
}

// note takes a look at which the server was either heard, or asked in vain. A gap between two looks counts only up to
// about the usual one, as the swarm was then itself held up, or had no way through.
func (l *listener) note(now time.Time, heard bool, usualGap time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.heardAt.IsZero() && !heard {
		return
	}
	if now.After(l.askedAt) {
		if !heard {
			l.waited += min(now.Sub(l.askedAt), max(usualGap, 100*time.Millisecond))
		}
		l.askedAt, l.longest = now, max(l.longest, l.waited)
	}
	if heard {
		if l.long() {
			l.past = keepGravest(l.past, l.current(false))
		}
		l.heardAt, l.waited = l.askedAt, 0
	}
}

func (l *listener) long() bool { return l.waited >= longSilence }

func (l *listener) current(final bool) silence {
	return silence{l.heardAt.UnixMilli(), l.heardAt.Sub(l.start).Milliseconds(), l.waited.Milliseconds(), final}
}

// silent reports whether a long silence is under way.
func (l *listener) silent() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.long()
}

// warn logs the start and the end of a long silence.
func (l *listener) warn(log *slog.Logger) {
	l.mu.Lock()
	since, silent, warnedOf := l.heardAt, l.long(), l.warnedOf
	if l.warnedOf = (time.Time{}); silent {
		l.warnedOf = since
	}
	l.mu.Unlock()
	if !warnedOf.IsZero() && !warnedOf.Equal(since) {
		log.Info("the server answers again")
	}
	if silent && !warnedOf.Equal(since) {
		log.Warn("the server has stopped answering", "into_the_run", since.Sub(l.start).Round(100*time.Millisecond))
	}
}

// finish returns the longest silence and the long ones, once the workers are done.
func (l *listener) finish(vanished bool) (longestMs *int64, all []silence) {
	if vanished || l.long() {
		l.past = keepGravest(l.past, l.current(vanished))
	}
	return new(l.longest.Milliseconds()), l.past
}
