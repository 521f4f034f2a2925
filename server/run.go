package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"time"

	"github.com/tickwire/tickwire/internal/pace"
	"github.com/tickwire/tickwire/transport"
)

// Timing says how one pass of [Server.Run] went.
type Timing struct {
	// Start is when it began.
	Start time.Time
	// Receive, Step and Send are how long it took to read the carrier, to run the game and interest, and to make and
	// write the snapshots.
	Receive, Step, Send time.Duration
	// Late says that it ended after the next tick was due.
	Late bool
	// Skipped is how many ticks were given up before it, because the server had fallen too far behind.
	Skipped int
	// Idle says that the game did not step, as nobody is in it.
	Idle bool
}

// Total returns how long the tick took.
func (t Timing) Total() time.Duration { return t.Receive + t.Step + t.Send }

const (
	// mostBehind is how far the loop catches up by running ticks back to back. It is what a player can bank.
	// Further behind, it gives up the ticks that it missed, so that a freeze does not become a spiral.
	mostBehind = bankTime
	// farewellTime bounds how long Run goes on telling players that it has stopped.
	farewellTime = time.Second
	logInterval  = 5 * time.Second
)

// A waiter is a carrier that can block until a datagram comes, as a [transport.Socket] can.
type waiter interface {
	Wait(ctx context.Context, deadline time.Time) error
	Wake()
}

// ListenAndRun opens a UDP socket on an address such as ":7777", and calls Run with it.
func (s *Server) ListenAndRun(ctx context.Context, address string) error {
	resolved, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return fmt.Errorf("cannot listen on %q: %w", address, err)
	}
	socket, err := transport.OpenSocket(resolved.AddrPort(), transport.SocketOptions{Buffer: 4096 * s.config.MaxPlayers})
	if err != nil {
		return err
	}
	defer socket.Close()
	for _, warning := range socket.Warnings() {
		s.config.Logger.Warn(warning)
	}
	return s.Run(ctx, socket)
}

// Run ticks in real time until the game ends the match or the context ends, tells the players, and returns nil.
// Otherwise its error is a [*PanicError] or the carrier's. It does not close the carrier.
//
// While nobody is connected it sleeps, if the carrier has the Wait and Wake methods of a [transport.Socket].
func (s *Server) Run(ctx context.Context, carrier transport.Carrier) error {
	l := loop{Server: s, carrier: carrier, schedule: schedule{rate: s.config.TickRate, start: time.Now()}}
	defer l.sleeper.Close()
	if l.waiter, _ = carrier.(waiter); l.waiter != nil {
		wake := l.waiter.Wake
		s.wake.Store(&wake)
		defer s.wake.Store(nil)
	}
	l.loggedAt, l.loggedTicks = l.schedule.start, s.stats.Ticks
	s.config.Logger.Info("match started", "game", s.setup.Rules.Name, "tick_rate", s.config.TickRate,
		"snapshot_rate", s.config.SnapshotRate, "max_players", s.config.MaxPlayers)

	err := l.run(ctx)
	var crash *PanicError
	if ctx.Err() != nil || errors.As(err, &crash) {
		s.Close()
		farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTime)
		defer cancel()
		_ = l.run(farewell) // the players who are not told will time out
	}
	if errors.Is(err, ErrStopped) || crash == nil && ctx.Err() != nil {
		return nil
	}
	return err
}

// A schedule says when each tick is due. It counts from a fixed start, so rounding never adds up to a drift.
type schedule struct {
	rate  int
	start time.Time
	next  int // ticks since start, less than a second's worth
}

func (c *schedule) due() time.Time {
	return c.start.Add(time.Duration(c.next) * time.Second / time.Duration(c.rate))
}

// begin moves on from the tick that starts now, and returns how many were skipped before it.
func (c *schedule) begin(now time.Time) (skipped int) {
	if behind := now.Sub(c.due()); behind > mostBehind {
		skipped = int(behind / (time.Second / time.Duration(c.rate)))
		c.start, c.next = now, 0
	}
	if c.next++; c.next == c.rate {
		c.start, c.next = c.start.Add(time.Second), 0
	}
	return skipped
}

type loop struct {
	*Server
	carrier  transport.Carrier
	waiter   waiter
	sleeper  pace.Sleeper
	schedule schedule

	loggedAt    time.Time
	loggedTicks int64
}

func (l *loop) run(ctx context.Context) error {
	for {
		if err := l.wait(ctx); err != nil {
			return err
		}
		t, ticks := Timing{Start: time.Now()}, l.stats.Ticks
		t.Skipped = l.schedule.begin(t.Start)
		err := l.tick(t.Start, l.carrier, func(p phase) {
			if p == received {
				t.Receive = time.Since(t.Start)
			} else {
				t.Step = time.Since(t.Start) - t.Receive
			}
		})
		total := time.Since(t.Start)
		t.Send, t.Late, t.Idle = total-t.Receive-t.Step, t.Start.Add(total).After(l.schedule.due()), l.stats.Ticks == ticks
		if l.config.OnTick != nil {
			l.config.OnTick(t)
		}
		if err != nil {
			return err
		}
		l.log(ctx, t.Start)
	}
}

// wait sleeps until the next tick is due. On an empty server it then sleeps on, until there is something to do.
func (l *loop) wait(ctx context.Context) error {
	if err := l.sleeper.Until(ctx, l.schedule.due()); err != nil {
		return err
	}
	if l.waiter == nil || l.busy() || l.stopped.Load() || !l.endpoint.NextFlush().IsZero() {
		return ctx.Err()
	}
	err := l.waiter.Wait(ctx, time.Now().Add(time.Second))
	l.schedule.start, l.schedule.next = time.Now(), 0
	l.loggedAt, l.loggedTicks = l.schedule.start, l.stats.Ticks // or the rest would count against the logged rate
	return err
}

func (l *loop) log(ctx context.Context, now time.Time) {
	elapsed := now.Sub(l.loggedAt)
	if elapsed < logInterval {
		return
	}
	if ticks := l.stats.Ticks - l.loggedTicks; ticks > 0 {
		l.config.Logger.LogAttrs(ctx, slog.LevelInfo, "running",
			slog.Float64("tick_rate", math.Round(10*float64(ticks)/elapsed.Seconds())/10), slog.Int("players", len(l.present)))
	}
	l.loggedAt, l.loggedTicks = now, l.stats.Ticks
}
