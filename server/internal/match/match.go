// Package match runs one match: its seats, their input queues, the step of the rules, interest and snapshots.
//
// It knows no socket and reads no clock. Its host gives it connections and their messages, and on each tick calls
// [Match.Step]. If that begins a round of snapshots, the host has a [Writer] serve each seat, and calls [Match.EndRound].
package match

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/server/internal/interest"
	"github.com/tickwire/tickwire/server/internal/snapshot"
	"github.com/tickwire/tickwire/transport"
)

// Config is the part of server.Config that is about one match, checked and with its defaults filled in.
type Config struct {
	engine.MatchSettings
	Name                               string // empty for a Server's
	MaxPlayers, TickRate, SnapshotRate int
	MaxSpectators                      int
	Params                             map[string]int
	LevelName                          string
	LevelData                          []byte
	RewindLimit, RejoinGrace           time.Duration
	MaxPerAddress, MaxBandwidth        int
	CheckMoves                         bool
	Recorder                           interface{ Record(*engine.Match) }
	KeyLog                             io.Writer
	Logger                             *slog.Logger
	// Learner is that of the host's small matches, or nil.
	Learner *snapshot.SharedLearner
}

func (c *Config) ticks(d time.Duration) int { return world.Ticks(d, c.TickRate) }

// ErrOver is the error of a match that has ended, or has been stopped.
var ErrOver = errors.New("server: the match is over")

// A Match is one game in progress, with its players. One goroutine owns it.
type Match struct {
	// Game is the authoritative state, for reading between ticks.
	Game *engine.Match

	config    Config
	dismiss   func(*transport.Conn, transport.Reason)
	rules     *world.Rules
	typesHash uint64
	writers   []*Writer
	now       time.Time // of the tick in hand

	// These are made anew for each level, by openLevel.
	setup   *world.Setup
	tracker *interest.Tracker
	sender  *snapshot.Sender

	seats   []*Seat // by player, nil if free
	present []*Seat // in order of player
	away    int     // how many of them have no connection
	passing []*Seat // those whose connections are on their way into the level

	spectators []*Seat // they are in none of the lists above but joined
	served     []*Seat // room for Served
	roster     rosterNews
	transfers  []Transfer
	changes    []SeatChange // that the host has yet to read

	offered     []*Seat // the connections that have yet to accept the schema
	wrongBuilds WrongBuilds

	commands []command // the players', in the order in which they came
	taken    []command // those that are in the intake
	lagging  bool      // some listener is behind with their events
	messages messages

	// What the next step takes.
	intake engine.Intake
	views  []view  // one for each of the intake's inputs
	lanes  []int32 // theirs, side by side, as the step will read them

	limits     inputLimits
	inputCodec *wire.InputCodec
	emptyInput []int32
	control    []byte // room for a control message
	codes      []byte // the Codes message of the newest version, if any
	roundPhase int    // goes up by the snapshot rate on each tick; a round is due when it reaches the tick rate
	rested     int    // ticks since the game ended
	mistakes   int    // how many have been logged
	stats      Stats
	crash      *PanicError

	// Other goroutines reach these.
	admin      chan *engine.Command
	hostsLevel chan world.Level
	draining   atomic.Bool
	ended      atomic.Bool // as the game's
	over       atomic.Pointer[transport.Reason]
}

const (
	// adminCommands is how many of the hosting program's commands can wait for a tick.
	adminCommands = 1024
	// lingerTime is how long an ended match is still sent, so that its last state and events survive a loss and get drawn.
	// While a player lacks events, that goes on for up to longestLinger.
	lingerTime, longestLinger = 500 * time.Millisecond, 5 * time.Second
)

// New builds the level and runs the game's Start. If those panic, the error is a [*PanicError].
// The match calls dismiss to hand back a connection that it has no more use for.
func New(rules *world.Rules, c Config, dismiss func(*transport.Conn, transport.Reason)) (m *Match, err error) {
	params, err := rules.ParamValues(c.Params)
	if err != nil {
		return nil, err
	}
	m = &Match{
		config: c, dismiss: dismiss, admin: make(chan *engine.Command, adminCommands),
		rules: rules, hostsLevel: make(chan world.Level, 1),
		seats: make([]*Seat, c.MaxPlayers+1), limits: newInputLimits(&c),
	}
	if m.typesHash, err = rules.TypesHash(); err != nil {
		return nil, err
	}
	defer func() {
		if p := recover(); p != nil {
			crash := caught(p, c.FirstTick)
			crash.log(c.Logger)
			m, err = nil, crash
		}
	}()
	setup, err := rules.Setup(world.Settings{
		TickRate: c.TickRate, MaxPlayers: c.MaxPlayers, Params: params,
		LevelSeed: world.LevelSeed(c.Seed), LevelName: c.LevelName, LevelData: slices.Clone(c.LevelData),
	})
	if err != nil {
		return nil, err
	}
	m.Game = engine.NewMatch(setup, c.MatchSettings)
	if c.CheckMoves {
		m.Game.CheckMoves()
	}
	m.openLevel()

	input, most := &m.setup.Schema.Input, 2*c.MaxPlayers
	m.inputCodec, m.emptyInput = wire.NewInputCodec(input), make([]int32, input.Lanes)
	m.inputCodec.Floats = wire.FloatTablesOf(m.setup.Schema) != nil
	input.Zero(m.emptyInput)
	m.intake.Inputs, m.views, m.lanes = make([]engine.Input, 0, most), make([]view, 0, most), make([]int32, 0, most*input.Lanes)
	m.intake.Links = make([]engine.LinkChange, 0, c.MaxPlayers)
	m.record()
	m.endLevelIfDue()
	return m, m.logSetup()
}

// BeginTick gives the time of the tick whose connections, messages and step follow.
func (m *Match) BeginTick(now time.Time) { m.now = now }

// Busy reports whether there is anything to run the game for.
func (m *Match) Busy() bool {
	return len(m.present)+len(m.spectators)+len(m.admin)+len(m.hostsLevel) > 0 || m.Game.Ended || m.intake.Level != nil
}

// Step runs the game for a tick, if it is busy, and reports whether that began a round of snapshots.
// A [*PanicError] ends the match.
func (m *Match) Step() (round bool, err error) {
	m.reviewOffers()
	if m.Over() != nil || !m.Busy() {
		return false, nil
	}
	defer func() {
		if p := recover(); p != nil {
			m.endWith(caught(p, m.Game.Tick))
			round, err = false, m.crash
		}
	}()
	switch {
	case !m.Game.Ended:
		m.play()
	case m.rested < m.config.ticks(lingerTime) || m.rested < m.config.ticks(longestLinger) && m.eventsOwed():
		m.rested++
		m.intake.Reset()
		m.Game.Rest(&m.intake)
	default:
		m.Stop(transport.Reason{Code: transport.CodeApp + wire.CloseEnded, Text: "the match has ended"})
		return false, nil
	}
	m.answerCommands()
	m.reviewSpectators()
	m.relayMessages()
	m.tellRosterNews()
	m.teachCodes() // first, so that whoever wakes the match is not sent codes from long ago
	m.advanceSeats()
	m.tracker.Observe()
	if m.lagging {
		m.slowTalkers()
	}
	m.tellOutcome()
	m.reviewBacklogs()
	m.endLevelIfDue()

	m.roundPhase += m.config.SnapshotRate
	if m.roundPhase < m.config.TickRate {
		m.sender.EndTurn()
		return false, nil
	}
	m.roundPhase -= m.config.TickRate
	m.tracker.BeginRound()
	return true, nil
}

// play gathers what the tick takes, and steps the game.
func (m *Match) play() {
	m.expireSeats()
	m.takeCommands()
	m.views, m.lanes = m.views[:0], m.lanes[:0]
	for _, p := range m.present {
		m.measureLink(p)
		m.takeInputs(p)
	}
	m.Game.Step(&m.intake, (*sights)(m))
	m.stats.Ticks++
	if m.intake.Level != nil {
		m.openLevel()
	}
	if m.Game.Screens.Wanted {
		m.noteScreens()
	}
	m.record()
	m.roster.note(&m.intake)
	for _, p := range m.intake.Leaves {
		m.seats[p] = nil
	}
	m.intake.Reset()
	if m.Game.Ended {
		m.ended.Store(true)
		m.stats.DiscardedCommands += int64(len(m.admin))
		for _, p := range m.present {
			m.discardCommands(p)
		}
	}
}

func (m *Match) record() {
	if m.config.Recorder != nil {
		m.config.Recorder.Record(m.Game)
		m.Game.Screens.Reset()
	}
}

// Drain refuses new players from now on. Any goroutine may call it.
func (m *Match) Drain() { m.draining.Store(true) }

// Draining reports whether Drain has been called. Any goroutine may call it.
func (m *Match) Draining() bool { return m.draining.Load() }

// Stop ends the match, unless it is over already.
func (m *Match) Stop(reason transport.Reason) { m.over.CompareAndSwap(nil, &reason) }

// Over returns nil while the match goes on, and then what its host should tell the players.
func (m *Match) Over() *transport.Reason { return m.over.Load() }
