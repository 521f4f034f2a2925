package transport

import "time"

// roundTrip sums up the samples of a path's round trip, which leave out the time that an ack waited at either end.
type roundTrip struct {
	smooth, latest time.Duration // both are 0 before the first sample
	jitter         time.Duration // the mean difference of one sample from the next, as in RFC 3550
	// base is the path with empty queues: the shortest sample. It does not age, or a standing queue would become
	// part of it. Congestion control raises it when it has shown that the path is longer.
	base time.Duration
}

func (r *roundTrip) add(sample time.Duration) {
	sample = max(sample, time.Microsecond)
	if r.smooth == 0 {
		r.smooth, r.latest, r.base = sample, sample, sample
	}
	r.smooth += (sample - r.smooth) / 8
	// One stall is not jitter, so a sample can only count for so much.
	r.jitter += (min((sample-r.latest).Abs(), 4*r.jitter+10*time.Millisecond) - r.jitter) / 16
	r.latest, r.base = sample, min(r.base, sample)
}

// bound is a time that few round trips exceed.
func (r *roundTrip) bound() time.Duration {
	if r.smooth == 0 {
		return 300 * time.Millisecond
	}
	return r.smooth + r.smooth/8 + 3*r.jitter
}
