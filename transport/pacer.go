package transport

import "time"

const (
	// ipOverhead is what IPv4 and UDP add to a packet. Rates count it, as links do.
	ipOverhead = 28
	// Unused rate is saved up for one flush interval, within these bounds.
	minBurst = 20 * time.Millisecond
	maxBurst = 100 * time.Millisecond
)

// A pacer meters a rate out to flushes.
type pacer struct {
	balance  int64 // in billionths of a byte, so that no rounding depends on how often it is refilled
	filledAt time.Duration
	lastGap  time.Duration
}

// refill adds what the time since the last call has earned. interval is the caller's tick, or 0 to guess it.
func (p *pacer) refill(now time.Duration, rate int64, interval time.Duration) {
	gap := now - p.filledAt
	if gap <= 0 {
		return
	}
	// Two long gaps in a row are a slow tick. One is a hiccup, and earns no burst.
	burst := min(max(interval, min(gap, p.lastGap), minBurst), maxBurst)
	most := max(rate*int64(burst), 2*(MaxDatagram+ipOverhead)*int64(time.Second))
	p.balance = min(p.balance+rate*int64(min(gap, time.Second)), max(most, p.balance))
	p.filledAt, p.lastGap = now, gap
}

func (p *pacer) spend(size int) { p.balance -= int64(size) * int64(time.Second) }

// solvent is enough for an unreliable message, which may overdraw so that it never waits behind reliable ones.
func (p *pacer) solvent() bool { return p.balance >= 0 }

func (p *pacer) bytes() int { return int(p.balance / int64(time.Second)) }

// when is the time at which the balance reaches size.
func (p *pacer) when(size int, rate int64) time.Duration {
	return p.filledAt + time.Duration((int64(size)*int64(time.Second)-p.balance)/rate) + 1
}

func bytesIn(d time.Duration, rate int64) int { return int(rate * int64(d/time.Microsecond) / 1e6) }

func rateOf(bytes int64, d time.Duration) int64 {
	return min(bytes*1e6/max(int64(d/time.Microsecond), 1), maxRate)
}
