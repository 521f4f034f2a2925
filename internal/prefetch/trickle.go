package prefetch

// A Trickle fetches a Set a little at a time, in the midst of other work. Asked for all at once, a few hundred lines
// stall the CPU for most of the time that they take to come. The zero Trickle has nothing to fetch.
type Trickle struct{ left []uintptr }

// Start begins on a set, which should stay as it is until it has all been fetched.
func (t *Trickle) Start(s *Set) { t.left = s.spans }

// Drip asks for the next n pieces.
func (t *Trickle) Drip(n int) {
	if n = min(n, len(t.left)); n > 0 {
		fetch(t.left[:n])
		t.left = t.left[n:]
	}
}

// Finish asks for all that is left.
func (t *Trickle) Finish() { t.Drip(len(t.left)) }
