package transport

import "time"

// A limiter is a token bucket, kept as the time at which it is full again. The zero value is full.
type limiter struct{ fullAt time.Duration }

// allow takes one of rate a second, of which burst can be saved up.
func (l *limiter) allow(now time.Duration, rate, burst int) bool {
	each := time.Second / time.Duration(rate)
	next := max(l.fullAt, now) + each
	if next-now > time.Duration(burst)*each {
		return false
	}
	l.fullAt = next
	return true
}

func (l *limiter) rested(now time.Duration) bool { return l.fullAt <= now }
