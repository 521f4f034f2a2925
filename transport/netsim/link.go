package netsim

import (
	"math"
	"math/bits"
	"time"

	"github.com/tickwire/tickwire/transport"
)

const (
	headerBytes = 28 // IPv4 and UDP

	// A reordered packet falls behind by more than a tick at 60 a second, so that another does pass it.
	reorderMin, reorderMax = 20 * time.Millisecond, 50 * time.Millisecond

	never = time.Duration(math.MaxInt64)
)

// Stats counts what a link has done to the packets of one direction.
type Stats struct {
	// Packets is how many were offered, and Bytes the sum of their UDP payloads.
	Packets, Bytes int64
	// Lost is how many of those were lost, by any cause. Overflowed is how many of the lost met a full queue.
	Lost, Overflowed                 int64
	Reordered, Duplicated, Corrupted int64
}

// A link decides the fate of each packet between two hosts. Its times count from its owner's start.
type link struct {
	profile *Profile
	// phase is added to the time for episodes, moves and the trace, so that links do not suffer in step.
	phase    time.Duration
	salt     uint64
	nextMove time.Duration
	out, in  direction
}

// A direction has its own random numbers, so that traffic one way does not change the fate of traffic the other way.
type direction struct {
	random  random
	stats   *Stats
	inBurst bool
	free    time.Duration // when the last packet has passed the rate limit
	last    time.Duration // when the last packet that kept its order arrives
}

func newLink(p *Profile, seeds *random, now time.Duration, out, in *Stats) link {
	l := link{
		profile: p,
		phase:   seeds.between(maxTraceSpan, 2*maxTraceSpan),
		salt:    seeds.next(),
		out:     direction{random: random(seeds.next()), stats: out},
		in:      direction{random: random(seeds.next()), stats: in},
	}
	l.planMove(now)
	return l
}

func (l *link) planMove(now time.Duration) {
	l.nextMove = never
	if period := l.profile.Move; period > 0 {
		l.nextMove = now + period - (now+l.phase)%period
	}
}

// moved reports, once, that the client's address is due to change.
func (l *link) moved(now time.Duration) bool {
	if now < l.nextMove {
		return false
	}
	l.planMove(now)
	return true
}

// carry puts d in q for when it arrives, unless it is lost. It is lost too if it would not arrive before the time until.
func (l *link) carry(dir *direction, d *transport.Datagram, now, until time.Duration, q *queue) {
	p := l.profile
	dir.stats.Packets++
	dir.stats.Bytes += int64(len(d.Data))
	due, arrives := l.arrival(dir, len(d.Data), now)
	if !arrives || due >= until {
		dir.stats.Lost++
		return
	}
	data, fits := q.push(d, due)
	if !fits {
		dir.stats.Lost++
		dir.stats.Overflowed++
		return
	}
	if dir.random.happens(p.Corrupt) && len(data) > 0 {
		bit := dir.random.below(8 * uint64(len(data)))
		data[bit/8] ^= 1 << (bit % 8)
		dir.stats.Corrupted++
	}
	if dir.random.happens(p.Duplicate) {
		if _, fits := q.push(d, due); fits {
			dir.stats.Duplicated++
		}
	}
}

func (l *link) arrival(dir *direction, size int, now time.Duration) (due time.Duration, arrives bool) {
	p, clock := l.profile, max(now+l.phase, 0)
	if size > transport.MaxDatagram || p.MTU > 0 && size > p.MTU || p.Outage.left(clock, l.salt) > 0 {
		return 0, false
	}
	due = now + p.Stall.left(clock, ^l.salt)
	if p.Rate > 0 {
		limit := p.Queue
		if limit == 0 {
			limit = defaultQueue
		}
		if dir.free-due > limit {
			dir.stats.Overflowed++
			return 0, false
		}
		due = max(due, dir.free) + time.Duration(int64(size+headerBytes)*8*int64(time.Second)/p.Rate)
		dir.free = due
	}
	if dir.loses(p) {
		return 0, false
	}
	rtt := p.RTT + dir.random.between(-p.Jitter, p.Jitter)
	if p.Trace != nil {
		probe := p.Trace.at(clock)
		if probe.Lost {
			return 0, false
		}
		rtt += probe.RTT
	}
	due = max(due+max(rtt, 0)/2, dir.last)
	if dir.random.happens(p.Reorder) {
		dir.stats.Reordered++
		return due + p.Jitter + dir.random.between(reorderMin, reorderMax), true
	}
	dir.last = due
	return due, true
}

// loses follows Gilbert's model: a run of losses ends with chance 1/Burst,
// and begins with the chance that makes Loss the share in the long run.
func (dir *direction) loses(p *Profile) bool {
	begins, outOf := int64(p.Loss), int64(p.Burst)*int64(certain-p.Loss)
	switch {
	case p.Burst < 2 || begins <= 0 || begins >= outOf: // so much loss makes longer runs than Burst by itself
		dir.inBurst = dir.random.happens(p.Loss)
	case dir.inBurst:
		dir.inBurst = dir.random.below(uint64(p.Burst)) != 0
	default:
		dir.inBurst = dir.random.below(uint64(outOf)) < uint64(begins)
	}
	return dir.inBurst
}

// left returns how much remains of the spell that is under way, or zero. It keeps no state,
// so both directions agree, in whatever order they ask.
func (e *Episode) left(clock time.Duration, salt uint64) time.Duration {
	if e.Every <= 0 {
		return 0
	}
	spell := random(salt + uint64(clock/e.Every))
	length, into := spell.between(e.Min, e.Max), clock%e.Every
	if e.Irregular {
		into -= spell.between(0, e.Every-length)
	}
	if into < 0 || into >= length {
		return 0
	}
	return length - into
}

// random is the SplitMix64 generator. Any value is a good seed, even the neighbour of another.
type random uint64

func (r *random) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (r *random) below(n uint64) uint64 {
	scaled, _ := bits.Mul64(r.next(), n)
	return scaled
}

func (r *random) between(lo, hi time.Duration) time.Duration {
	if hi <= lo {
		return lo
	}
	return lo + time.Duration(r.below(uint64(hi-lo)+1))
}

func (r *random) happens(c Chance) bool { return c > 0 && r.below(uint64(certain)) < uint64(c) }
