package transport

import "time"

// Rates are bytes a second, IP and UDP headers included.
const (
	minRate = 4_000
	// openRate is where a path starts, and what a quiet one returns to: full packets at 100 a second.
	openRate = 128_000
	maxRate  = 500_000_000
	// silentRate holds while nothing is acknowledged. It still carries a game's inputs, so play resumes with the link.
	silentRate = 16_000

	// Queueing up to a tolerance is not congestion: at least minTolerance, and the time of backlog bytes at the rate in use.
	minTolerance = 8 * time.Millisecond
	maxTolerance = 100 * time.Millisecond
	backlog      = 2 * MaxDatagram

	minRound = 20 * time.Millisecond
)

// congestion finds the rate of a path. It follows BBR: pace at the rate that the path was measured to deliver,
// probe above that, and drain what the probe has queued. Loss alone says little. It departs from BBR in three ways:
//
//   - It drains when it sees a standing queue, which is the least of the recent delays as in Copa, and not by a fixed cycle.
//   - It probes gently, and leaps only to a rate that the spread of its own bursts has shown to be there.
//   - Each cut is an experiment. If the delay or the loss does not answer to it, the cut is undone.
type congestion struct {
	rate      int64
	tolerance time.Duration
	sent      int64 // bytes, ever
	delivered int64

	roundAt    time.Duration
	roundSent  int64 // sent, at roundAt
	used       int64 // the rate at which the last round sent
	proven     int64 // the best rate at which a burst of this round got through
	highCount  int   // samples in a row above the tolerance
	draining   bool
	high       mark // the first of them
	leastQueue time.Duration
	drain      drain
	losses     lossTrial
}

// A mark is the moment at which one packet arrived.
type mark struct {
	sentAt, rtt time.Duration
	delivered   int64
}

// rateSince is how fast the path delivered between two marks.
func (m mark) rateSince(earlier mark) int64 {
	return rateOf(m.delivered-earlier.delivered, m.sentAt+m.rtt-earlier.sentAt-earlier.rtt)
}

// A drain lasts from a cut until the queue is gone.
type drain struct {
	before, capacity int64
	firstCutAt       time.Duration
	cutAt            time.Duration
	from             mark // the first packet sent after cutAt
	samples, flat    int
}

func newCongestion(now time.Duration) congestion {
	return congestion{rate: openRate, tolerance: maxTolerance, roundAt: now}
}

// onSample takes the round trip r.latest of a packet that left at sentAt, as the end of a burst of burst bytes.
func (c *congestion) onSample(now, sentAt time.Duration, burst int, r *roundTrip) {
	m := mark{sentAt, r.latest, c.delivered}
	queue := r.latest - r.base
	if c.rate < c.ceiling() {
		// Whatever else delayed the burst, the link took no longer over it than this.
		c.proven = max(c.proven, rateOf(int64(burst), queue+time.Millisecond))
	}
	if queue > c.tolerance/4 {
		queue -= time.Duration(int64(burst) * int64(time.Second) / c.rate) // a burst's wait behind itself is no standing queue
	}
	switch {
	case c.draining:
		c.watchDrain(now, m, queue, r)
	case queue > c.tolerance:
		c.watchQueue(now, m, queue, r)
	default:
		c.highCount = 0
	}
	if sentAt >= c.roundAt && now-c.roundAt >= minRound {
		c.endRound(now, r)
	}
}

// ceiling keeps the rate from growing far beyond what has been tried.
func (c *congestion) ceiling() int64 { return min(max(openRate, 3*c.used), maxRate) }

func (c *congestion) endRound(now time.Duration, r *roundTrip) {
	c.used = rateOf(c.sent-c.roundSent, now-c.roundAt)
	small := time.Duration(backlog * int64(time.Second) / max(c.used, 1))
	c.tolerance = max(minTolerance+3*r.jitter, min(small, maxTolerance))
	if !c.draining && c.highCount == 0 && c.rate < c.ceiling() && !c.losses.testing {
		// A step fills a quarter of the tolerance in a round.
		step := min(max(c.rate*int64(c.tolerance)/int64(4*r.smooth), c.rate/64), c.rate/4)
		c.rate = min(max(c.rate+step, min(c.proven*7/8, 3*c.rate)), c.ceiling())
	}
	c.roundAt, c.roundSent, c.proven = now, c.sent, 0
}

// watchQueue starts a drain once a queue has stood for a while. A flow that is not using its rate
// is rarely the cause, so it waits longer unless the queue grows.
func (c *congestion) watchQueue(now time.Duration, m mark, queue time.Duration, r *roundTrip) {
	if c.highCount++; c.highCount == 1 {
		c.high, c.leastQueue = m, queue
	}
	c.leastQueue = min(c.leastQueue, queue)
	stood := m.sentAt + m.rtt - c.high.sentAt - c.high.rtt
	if c.highCount < 3 || stood < max(r.base/4, minRound, c.tolerance) {
		return
	}
	if c.used > c.rate*3/4 || m.rtt > c.high.rtt+c.tolerance || stood > 500*time.Millisecond {
		c.draining, c.highCount = true, 0
		c.drain = drain{before: c.rate, firstCutAt: now}
		c.cut(now, min(m.rateSince(c.high), c.rate), c.leastQueue, r)
	}
}

func (c *congestion) cut(now time.Duration, capacity int64, queue time.Duration, r *roundTrip) {
	d := &c.drain
	d.capacity, d.cutAt, d.samples = capacity, now, 0
	// Empty the queue in two round trips, as it takes one more to see that.
	relief := capacity * int64(queue/time.Microsecond) / int64(2*(r.base+queue)/time.Microsecond+1)
	c.rate = max(capacity-max(relief, capacity/8), minRate)
}

func (c *congestion) watchDrain(now time.Duration, m mark, queue time.Duration, r *roundTrip) {
	d := &c.drain
	switch {
	case m.sentAt < d.firstCutAt && queue <= c.tolerance/2:
		c.draining, c.rate = false, d.before // it went before the cut could act: a stall or a spike
		return
	case queue <= c.tolerance/4:
		c.draining, c.rate = false, max(d.capacity-d.capacity/32, minRate)
		return
	case m.sentAt < d.cutAt:
		return
	}
	if d.samples++; d.samples == 1 {
		d.from, c.leastQueue = m, queue
	}
	c.leastQueue = min(c.leastQueue, queue)
	span := m.sentAt - d.from.sentAt
	if d.samples < 4 || span < max(r.base/2, 4*c.tolerance) {
		return
	}
	if (m.rtt - d.from.rtt).Abs() > span/16 {
		d.flat = 0
	} else if d.flat++; d.flat == 2 {
		// Two cuts changed nothing: the route is longer now, or the queue is someone else's.
		r.rebase(now, r.base+c.leastQueue)
		c.draining, c.rate = false, d.before
		return
	}
	c.cut(now, min(m.rateSince(d.from), d.before), queue, r)
}

// A lossTrial finds links that drop what is too much and queue nothing.
type lossTrial struct {
	testing      bool
	run          uint8 // losses in a row
	count, lost  int32
	usual, ahead int32 // loss in 256ths: what the link does at any rate, and what it did before the cut
	startAt      time.Duration
	startSent    int64
	before       int64
}

// onOutcome takes the fate of a packet that left at sentAt.
func (c *congestion) onOutcome(now, sentAt time.Duration, lost bool) {
	const trialPackets, trialTime, longestRun = 96, 50 * time.Millisecond, 3
	t := &c.losses
	if !lost {
		t.run = 0
	} else if t.run == longestRun {
		return // an outage, which no rate would have helped
	} else {
		t.run++
	}
	if t.testing && sentAt < t.startAt {
		return
	}
	if t.count++; lost {
		t.lost++
	}
	if t.count >= trialPackets && now-t.startAt >= trialTime {
		c.judgeLoss(now)
	}
}

func (c *congestion) judgeLoss(now time.Duration) {
	t := &c.losses
	loss, used := t.lost*256/t.count, rateOf(c.sent-t.startSent, now-t.startAt)
	margin := 20 + t.usual/2
	if used < c.rate/2 {
		margin += 32
	}
	switch {
	case t.testing:
		if t.testing = false; loss > t.ahead*2/3 {
			t.usual = min(loss, t.ahead)
			c.rate = max(c.rate, t.before)
		}
	case loss > t.usual+margin && !c.draining:
		t.testing, t.ahead, t.before = true, loss, c.rate
		c.rate = max(min(used, c.rate)*int64(256-loss)/int64(256-t.usual)*15/16, minRate)
	case loss < t.usual:
		t.usual -= (t.usual - loss + 7) / 8
	}
	t.count, t.lost, t.startAt, t.startSent = 0, 0, now, c.sent
}
