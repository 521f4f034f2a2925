package transport

import "time"

// baseWindow is half the time for which the shortest round trip is remembered.
const baseWindow = 10 * time.Second

// roundTrip sums up the samples of a path's round trip, which leave out the time that an ack waited at either end.
type roundTrip struct {
	smooth, latest time.Duration // both are 0 before the first sample
	jitter         time.Duration // the mean difference of one sample from the next, as in RFC 3550
	base, nextBase time.Duration // the shortest sample of late: the path with empty queues
	baseUntil      time.Duration
}

func (r *roundTrip) add(now, sample time.Duration) {
	sample = max(sample, time.Microsecond)
	if r.smooth == 0 {
		r.smooth, r.latest = sample, sample
		r.rebase(now, sample)
	}
	r.smooth += (sample - r.smooth) / 8
	// One stall is not jitter, so a sample can only count for so much.
	r.jitter += (min((sample-r.latest).Abs(), 4*r.jitter+10*time.Millisecond) - r.jitter) / 16
	r.latest = sample
	r.base, r.nextBase = min(r.base, sample), min(r.nextBase, sample)
	if now >= r.baseUntil {
		r.base, r.nextBase, r.baseUntil = r.nextBase, sample, now+baseWindow
	}
}

func (r *roundTrip) rebase(now, base time.Duration) {
	r.base, r.nextBase, r.baseUntil = base, base, now+baseWindow
}

// bound is a time that few round trips exceed.
func (r *roundTrip) bound() time.Duration {
	if r.smooth == 0 {
		return 300 * time.Millisecond
	}
	return r.smooth + r.smooth/8 + 3*r.jitter
}
