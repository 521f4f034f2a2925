package match

import (
	"errors"
	"time"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/server/internal/snapshot"
)

const (
	// BankTime is the most that a player can save up of the one input a tick that they earn. It lets a burst of late
	// inputs catch up, and is all that a speed cheat can gain.
	BankTime = 100 * time.Millisecond
	// cushion is how many inputs stay in the queue when a player catches up, against the next hiccup.
	cushion = 2
)

// inputLimits are the same for every player. Counts are in ticks.
type inputLimits struct {
	bank, rewind int
	queue        int // the most inputs that can wait
	patience     time.Duration
}

func newInputLimits(c *Config) inputLimits {
	return inputLimits{
		bank: c.ticks(BankTime), rewind: c.ticks(c.RewindLimit), queue: max(8, c.ticks(max(c.RewindLimit, time.Second))),
		patience: max(c.RewindLimit, BankTime+time.Second/time.Duration(c.TickRate)),
	}
}

// An inputQueue holds a player's inputs from their arrival until their tick. They count from 1, with none left out.
type inputQueue struct {
	ring    []queued
	lanes   []int32
	width   int
	applied uint32     // the number of the last one run, or discarded
	newest  uint32     // of the last one received
	latest  wire.Input // that one, as it came
	awaited uint32     // a command is to run after this one
	givenUp uint32     // a command has stopped waiting for those up to this one, if that is after newest
	credit  int
	missed  int // recent ticks on which the queue was empty

	lastRun time.Time // when a real input last ran
	// catchingUp counts down the ticks after a long silence in which old inputs may still be arriving.
	catchingUp int
	madeUp     bool // an input has been made up since the last real one
	last       []int32
	lastView   wire.View
}

type queued struct {
	view     wire.View
	standing snapshot.Standing
	claims   []engine.Claim
	check    uint16
}

// A view is what one of the intake's inputs was made on.
type view struct {
	wire.View
	client   *snapshot.Client
	standing snapshot.Standing
}

func (q *inputQueue) restart(limits *inputLimits, width int, now time.Time) {
	size := 8
	for size <= limits.queue {
		size *= 2
	}
	*q = inputQueue{ring: make([]queued, size), lanes: make([]int32, (size+1)*width), width: width, lastRun: now}
	q.latest.Lanes = q.lanes[size*width:]
}

func (q *inputQueue) len() int { return int(q.newest - q.applied) }

func (q *inputQueue) drop(n int) { q.applied += uint32(n) }

func (q *inputQueue) at(number uint32) (*queued, []int32) {
	i := int(number) & (len(q.ring) - 1)
	return &q.ring[i], q.lanes[i*q.width:][:q.width]
}

// readInputs takes an input packet. It names no player, so a client cannot speak for another.
func (m *Match) readInputs(p *Seat, data []byte) {
	if p.client == nil {
		return
	}
	if !p.client.HasAcked() {
		p.conn.AllowStall(false)
	}
	q := &p.inputs
	packet, err := m.inputCodec.Read(data, wire.Expect{
		Tick: m.Game.Tick, Snapshot: p.client.Sent(), Codes: m.sender.Codes().Version, Input: q.newest + 1, Before: &q.latest,
	})
	if errors.Is(err, wire.ErrGap) {
		return
	}
	if err != nil || int32(packet.First-q.newest) > 1 || p.spectator != nil && len(packet.Inputs) > 0 || !p.client.Ack(packet.Ack, packet.Codes) {
		m.count(p, Violations{Malformed: 1})
		return
	}
	if !p.ready && packet.Ack.Newest != 0 && p.spectator == nil {
		p.ready, m.intake.Readies = true, append(m.intake.Readies, p.Player)
	}
	if len(packet.Inputs) > 0 && m.now.Sub(q.lastRun) > m.limits.patience {
		q.catchingUp = m.limits.bank
	}
	for i := range packet.Inputs {
		// After a long silence the player has been stepped without them, and the moment for old inputs has passed.
		if q.catchingUp > 0 && q.len() > cushion {
			m.expire(q, q.len()-cushion)
		}
		if q.len() == m.limits.queue && !m.expireBacklog(q) {
			m.count(p, Violations{TooFast: 1})
			return
		}
		in := &packet.Inputs[i]
		q.newest, q.latest.View = q.newest+1, in.View
		copy(q.latest.Lanes, in.Lanes)
		if q.givenUp != 0 && int32(q.newest-q.givenUp) <= 0 {
			m.expire(q, 1)
			continue
		}
		q.givenUp = 0
		slot, lanes := q.at(q.newest)
		copy(lanes, in.Lanes)
		slot.view, slot.standing, slot.claims = in.View, m.checkView(p, in.View), slot.claims[:0]
		slot.check = in.Check
		for _, claim := range in.Claims {
			slot.claims = append(slot.claims, engine.Claim(claim))
		}
	}
}

func (m *Match) expire(q *inputQueue, n int) {
	q.drop(n)
	q.missed = max(q.missed-n, 0)
	m.stats.ExpiredInputs += int64(n)
}

// giveUp discards the inputs up to a number that has not arrived, now and when they come.
func (m *Match) giveUp(q *inputQueue, number uint32) {
	m.expire(q, q.len())
	q.givenUp = number
}

// expireBacklog discards the oldest inputs, as far as the ticks that went without one explain them, and reports
// whether it could. A backlog that they do not explain was made too fast.
func (m *Match) expireBacklog(q *inputQueue) bool {
	n := min(q.missed, q.len()-cushion)
	m.expire(q, n)
	return n > 0
}

// late reports whether an input's view is past the rewind limit by now.
func (m *Match) late(in *queued) bool {
	return in.standing == snapshot.Late || in.standing == snapshot.Sound && in.view.Held != 0 && m.Game.Tick.Sub(in.view.Tick) >= m.limits.rewind
}

// takeInputs puts in the intake the inputs that a player has earned: usually one.
func (m *Match) takeInputs(p *Seat) {
	q := &p.inputs
	q.credit, q.catchingUp = min(q.credit+1, m.limits.bank+1), max(q.catchingUp-1, 0)
	if q.len() == 0 {
		q.missed = min(q.missed+1, 4*m.limits.queue)
		m.makeUpInput(p)
		return
	}
	// A client works off a backlog at a tenth of a tick a tick. One that makes every shot late is not worth that wait.
	// The inputs of one long frame have one view, and are no backlog.
	last, _ := q.at(q.applied)
	if oldest, _ := q.at(q.applied + 1); q.len() > m.limits.bank && m.late(oldest) && oldest.view != last.view {
		m.expireBacklog(q)
	} else if q.len() <= cushion && m.Game.Tick%8 == 0 {
		q.missed = max(q.missed-1, 0) // slowly, as inputs that are on their way may yet pile up
	}
	// Catching up stops where a command is due, so that the inputs made after it do not overtake it.
	for first := true; first || q.credit > 0 && q.len() > cushion && q.applied != q.awaited; first = false {
		q.credit--
		q.applied++
		slot, lanes := q.at(q.applied)
		m.lanes = append(m.lanes, lanes...)
		in := engine.Input{Player: p.Player, Number: q.applied, Lanes: m.lanes[len(m.lanes)-len(lanes):]}
		in.View = world.Moment{Tick: slot.view.Tick, Frac: slot.view.Frac}
		if m.config.HitMode == world.HitClaim {
			in.Claims = slot.claims
		}
		m.intake.Inputs = append(m.intake.Inputs, in)
		if m.late(slot) {
			slot.standing = snapshot.Late
			m.stats.LateViews++
		}
		m.views = append(m.views, view{slot.view, p.client, slot.standing})
		q.last = lanes
		if slot.check != 0 && p.client != nil {
			p.client.TakeCheck(snapshot.FloatCheck{Input: q.applied, Tick: m.Game.Tick + 1, Sum: slot.check})
		}
	}
	q.lastRun, q.madeUp = m.now, false
}

func (m *Match) checkView(p *Seat, v wire.View) snapshot.Standing {
	last := &p.inputs.lastView
	standing := p.client.Check(v)
	// Drawn time never goes back, so a client cannot shop around in the past for each shot.
	if v.Held != 0 && last.Held != 0 && standing == snapshot.Sound &&
		(v.Held < last.Held || (world.Moment{Tick: v.Tick, Frac: v.Frac}).Since(last.Tick) < int64(last.Frac)) {
		standing = snapshot.Forged
	}
	switch {
	case standing == snapshot.Forged:
		m.count(p, Violations{ForgedViews: 1})
	case standing == snapshot.Sound && v.Held != 0:
		*last = v
	}
	return standing
}

// makeUpInput steps a player who has sent nothing: with an empty input once they have been silent for long, so that
// nobody hangs in mid-air, and until then with their last, if the game wants that.
func (m *Match) makeUpInput(p *Seat) {
	q, lanes := &p.inputs, m.emptyInput
	if m.now.Sub(q.lastRun) <= m.limits.patience && p.conn != nil {
		if !m.setup.Rules.RepeatInput || q.last == nil {
			return
		}
		lanes = q.last
		for i := range m.setup.Schema.Input.Fields {
			if f := &m.setup.Schema.Input.Fields[i]; f.Edge {
				lanes[f.Lane] = 0
			}
		}
	}
	q.credit, q.madeUp = q.credit-1, true
	m.intake.Inputs = append(m.intake.Inputs, engine.Input{Player: p.Player, Number: uint32(m.Game.Tick), MadeUp: true, Lanes: lanes})
	standing := snapshot.Sound
	if m.Game.Tick.Sub(q.lastView.Tick) >= m.limits.rewind {
		standing = snapshot.Late
	}
	m.views = append(m.views, view{q.lastView, p.client, standing})
}

// sights is the match as the engine sees it when it rewinds.
type sights Match

func (m *sights) Look(l *engine.Look) {
	if v := &m.views[l.Input]; v.client != nil {
		v.client.Look(l, v.View, v.standing, m.limits.rewind)
		m.Game.AddSpawns(l)
	}
}
