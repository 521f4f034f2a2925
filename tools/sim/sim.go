// Package sim plays matches in virtual time: the real server and the real clients, over simulated links.
// A minute takes seconds, and the same seed gives the same result, on any CPU.
//
// [Check] is the one line that every game should have in a test:
//
//	func TestOverABadLink(t *testing.T) { sim.Check(t, MyGame, "mobile") }
//
// [Run] measures how a match feels: hits, corrections, smoothness and bandwidth. It is what the sim command prints.
// A [Match] is for scripting a scene, with players who press keys, freeze or lose their link.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/botclient"
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/transport/netsim"
)

// Config sets up a run. The zero value is 100 bots for a minute, on a perfect link.
type Config struct {
	Bots     int
	Duration time.Duration
	Link     netsim.Profile
	// Server sets up the match. Its Seed decides the whole run, and its MaxPlayers is Bots by default.
	Server server.Config
	// Options are those of every bot's client.
	Options client.Options
	// BotRecorder, if set, returns a recorder for the bot of that index, or nil.
	BotRecorder func(bot int) client.Recorder
	// Progress, if set, is told the virtual time after each second of it.
	Progress func(time.Duration)
}

// A Report says how a run went.
type Report struct {
	botclient.Report
	Feel
}

// Feel is what only a simulation can measure, as it sees the server and every screen at once.
// Shares are percentages, and a figure that could not be measured is nil.
type Feel struct {
	// Shots were fired on the bots' screens, and HitsSeen hit there. Shots by or at someone who was already dead on
	// the server are left out of HitsSeen and of the two shares.
	Shots    int64 `json:"shots" help:"fired on the bots' screens"`
	HitsSeen int64 `json:"hits_seen" help:"those that hit there"`
	// HitAgreement is the share of HitsSeen that the server scored on the same target and part.
	HitAgreement *float64 `json:"hit_agreement_pct" help:"of those, scored the same by the server"`
	// GhostHits is the share of the hits that the server scored which missed on the shooter's screen.
	GhostHits *float64 `json:"ghost_hit_pct" help:"scored hits that missed on the screen"`
	// Correction is the 99th percentile, in metres, of the corrections that moved a bot's own position. With none it is 0.
	Correction *float64 `json:"correction_m_p99" help:"of the corrections that moved a bot"`
	// RemoteError is the 99th percentile, in metres, of how far another player was drawn from where the server had
	// them at the drawn time.
	RemoteError *float64 `json:"remote_error_m_p99" help:"from a drawn player to their true place"`
	// InterpDelay is the mean time, in milliseconds, by which the drawn moment trailed the server's, less the median
	// time that a snapshot took. Frames in which a client said that it was stalled are left out.
	InterpDelay *float64 `json:"interp_delay_ms" help:"beyond the one-way delay"`
	// ShortSnapshots is the share of snapshots that left out an update, or were skipped, for want of room.
	ShortSnapshots *float64 `json:"short_snapshots_pct" help:"snapshots that left out an update"`
	// StateHash digests the server's last state.
	StateHash string `json:"state_hash"`
	// Mistakes is what the game's code did that it should not, such as a Move that writes what its player does not predict.
	Mistakes []string `json:"mistakes"`

	// Violations are what the server counted against the bots. They are honest, so any is a fault.
	Violations int64 `json:"violations" help:"times that the server took a bot for a cheat"`
	// RefusedClaims are hits that a bot claimed, in hit mode claim, and that the server found implausible.
	RefusedClaims int64 `json:"refused_claims"`
}

// Run plays a match between bots. If the context ends first, the report covers the time until then.
func Run(ctx context.Context, rules game.Rules, config Config) (*Report, error) {
	config.Bots, config.Duration = cmp.Or(config.Bots, 100), cmp.Or(config.Duration, time.Minute)
	if config.Bots < 0 || config.Duration < 0 {
		return nil, fmt.Errorf("cannot run %d bots for %v", config.Bots, config.Duration)
	}
	g := newGauge(config.Server.Recorder)
	hosting := config.Server
	hosting.MaxPlayers, hosting.Recorder, hosting.CheckMoves = cmp.Or(hosting.MaxPlayers, config.Bots), g, true
	m, err := NewMatch(rules, hosting)
	if err != nil {
		return nil, err
	}
	g.match = m
	tally := botclient.NewTally()
	for i := range config.Bots {
		watched := &screen{gauge: g}
		if config.BotRecorder != nil {
			watched.next = config.BotRecorder(i)
		}
		own := botConfig(client.Config{Options: config.Options, Recorder: watched}, hosting.Seed, i)
		bot, err := m.Join(config.Link, own)
		if err != nil {
			return nil, err
		}
		bot.update = tally.Add(m.Now(), bot.Core, bot.Link, own.Name, "simulated").Update
	}
	for m.now < config.Duration && ctx.Err() == nil && !g.truth.Ended {
		if err := m.Run(min(time.Second, config.Duration-m.now)); err != nil {
			return nil, err
		}
		if config.Progress != nil {
			config.Progress(m.now)
		}
	}
	return &Report{tally.Report(m.Now()), g.feel()}, nil
}

// botConfig makes a client's configuration that of the bot with the given index.
func botConfig(c client.Config, seed uint64, index int) client.Config {
	c.Name, c.Bot, c.BotSeed = fmt.Sprintf("bot %d", index+1), true, seed<<16^uint64(index)
	// A bot may start in an outage, of up to 8 s on a recorded link, and need some round trips after it.
	c.DialTimeout = 20 * time.Second
	return c
}

func (g *gauge) feel() Feel {
	s := g.match.Server
	stats := s.Stats()
	v := stats.Violations
	r := Feel{
		Shots: g.shots, HitsSeen: g.hitsSeen,
		HitAgreement: ratio(100*g.agreed, g.hitsSeen), GhostHits: ratio(100*g.ghosts, g.scored),
		ShortSnapshots: ratio(100*(stats.ShortSnapshots+stats.SkippedSnapshots), stats.Snapshots+stats.SkippedSnapshots),
		StateHash:      fmt.Sprintf("%016x", s.StateHash()), Mistakes: append([]string{}, s.Mistakes()...),
		Violations: v.TooFast + v.Malformed + v.ForgedViews, RefusedClaims: v.BadClaims,
	}
	if g.frames > 0 {
		r.Correction = ratio(g.corrections.ValueAtPercentile(99), perMetre)
		r.InterpDelay = ratio(g.trailing/g.frames-g.transit.ValueAtPercentile(50), 1000)
	}
	if record(g.errors, 0, g.exact); g.errors.TotalCount() > 0 {
		r.RemoteError = ratio(g.errors.ValueAtPercentile(99), perMetre)
	}
	return r
}

// ratio returns a/b, cut to four places, or nil if b is 0. It is cut and not rounded, so that 100 means all.
func ratio(a, b int64) *float64 {
	if b == 0 {
		return nil
	}
	r := float64(a*10_000/b) / 10_000
	return &r
}
