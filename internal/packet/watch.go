package packet

// searchEpochs bounds the search for a packet's number: 2^28 packets, seven weeks at 60 a second.
const searchEpochs = 256

// A Follower decrypts one direction of a connection in a capture, which may start late and have gaps.
type Follower struct {
	opener   Opener
	next     Number
	failures uint64
}

// NewFollower takes that direction's key from the key log.
func NewFollower(k Key) *Follower { return &Follower{opener: NewOpener(k)} }

// Open appends the plaintext of the data packet p to dst, which must not overlap p, and gives its full number.
// The tag proves both. When the expected number fails it searches the later ones, more and more rarely while it keeps failing.
func (f *Follower) Open(dst, p []byte) (plain []byte, n Number, ok bool) {
	if Classify(p) != Data {
		return nil, 0, false
	}
	h, _ := ParseHeader(p)
	n = h.Number(f.next)
	if plain, ok = f.opener.Open(dst, p, n); !ok {
		if f.failures++; f.searchDue() {
			plain, n, ok = f.search(dst, p, h, n)
		}
	}
	if ok {
		f.next, f.failures = max(f.next, n+1), 0
	}
	return plain, n, ok
}

// searchDue spares the search for the odd damaged packet of a direction that has been read before.
func (f *Follower) searchDue() bool {
	return f.failures&(f.failures-1) == 0 && (f.next == 0 || f.failures >= 8)
}

func (f *Follower) search(dst, p []byte, h Header, n Number) ([]byte, Number, bool) {
	trial := f.opener
	for ; n>>EpochBits < Number(f.opener.epoch)+searchEpochs; n += 1 << h.bits() {
		for Number(trial.epoch) < n>>EpochBits {
			trial.advance()
		}
		if plain, ok := trial.Open(dst, p, n); ok {
			f.opener = trial
			return plain, n, true
		}
	}
	return nil, 0, false
}

// A Recogniser tells data packets from other traffic when there is neither a handshake nor a key to go by.
// Its zero value is ready, and its memory is bounded.
type Recogniser struct {
	recent, old map[stream]sighting
}

type stream struct {
	id       ConnID
	toClient bool
}

type sighting struct {
	low   uint16
	steps uint8
}

// Sure notes a header, and reports whether its id has by now come with three rising packet numbers that lie close together.
// A caller that wants to count the first two as well keeps them until then.
func (r *Recogniser) Sure(h Header) bool {
	const generation, maxStep, enough = 1 << 15, 64, 2
	key := stream{h.ID, h.ToClient}
	s, seen := r.recent[key]
	if !seen {
		s, seen = r.old[key]
		if r.recent == nil || len(r.recent) >= generation {
			r.old, r.recent = r.recent, map[stream]sighting{}
		}
	}
	if step := uint16(h.Low) - s.low; seen && s.steps < enough && step >= 1 && step <= maxStep {
		s.steps++
	}
	s.low = uint16(h.Low)
	r.recent[key] = s
	return s.steps >= enough
}
