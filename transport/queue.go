package transport

// idleBuffer is the most that an empty queue keeps, in bytes, once it is trimmed.
const idleBuffer = 4096

// A ring is a queue whose items keep their index, which counts from the first ever pushed.
type ring[T any] struct {
	buf        []T // its length is a power of two
	head, tail uint64
}

func (r *ring[T]) len() int       { return int(r.tail - r.head) }
func (r *ring[T]) at(i uint64) *T { return &r.buf[i&uint64(len(r.buf)-1)] }
func (r *ring[T]) front() *T      { return r.at(r.head) }

func (r *ring[T]) push(item T) {
	if r.len() == len(r.buf) {
		r.resize(max(2*len(r.buf), 8))
	}
	*r.at(r.tail) = item
	r.tail++
}

// pop also clears the item's place, which may hold a pointer.
func (r *ring[T]) pop() (item T) {
	item, *r.front() = *r.front(), item
	r.head++
	return item
}

func (r *ring[T]) resize(n int) {
	old := *r
	r.buf = make([]T, n)
	for i := r.head; i < r.tail; i++ {
		*r.at(i) = *old.at(i)
	}
}

// trim gives back most of what a burst has left.
func (r *ring[T]) trim() {
	const keep = 64
	if len(r.buf) > keep && r.len() <= keep/8 {
		r.resize(keep)
	}
}

// A byteQueue holds bytes in one piece. What it hands out is valid until the next push.
type byteQueue struct {
	buf  []byte
	head int
}

func (q *byteQueue) len() int      { return len(q.buf) - q.head }
func (q *byteQueue) bytes() []byte { return q.buf[q.head:] }

func (q *byteQueue) push(p []byte) {
	copy(q.extend(len(p)), p)
}

// extend adds n bytes for the caller to fill.
func (q *byteQueue) extend(n int) []byte {
	if len(q.buf)+n > cap(q.buf) {
		q.makeRoom(n)
	}
	q.buf = q.buf[:len(q.buf)+n]
	return q.buf[len(q.buf)-n:]
}

func (q *byteQueue) makeRoom(n int) {
	live := q.bytes()
	if q.head < len(live) || len(live)+n > cap(q.buf) {
		// At least a whole packet, so that messages of new sizes cause no growth.
		q.buf = make([]byte, 0, max(2*len(live)+n, MaxDatagram+messageQueueHeader))
	}
	q.buf, q.head = append(q.buf[:0], live...), 0
}

func (q *byteQueue) pop(n int) []byte {
	p := q.buf[q.head : q.head+n : q.head+n]
	if q.head += n; q.head == len(q.buf) {
		q.buf, q.head = q.buf[:0], 0
	}
	return p
}

func (q *byteQueue) trim() {
	if q.len() == 0 && cap(q.buf) > idleBuffer {
		q.buf = nil
	}
}

// A messageQueue holds messages of one packet or less, each with a one-byte label.
type messageQueue struct{ byteQueue }

const messageQueueHeader = 3

func (q *messageQueue) push(label uint8, data []byte) {
	p := q.extend(messageQueueHeader + len(data))
	p[0], p[1], p[2] = label, byte(len(data)), byte(len(data)>>8)
	copy(p[messageQueueHeader:], data)
}

// nextSize is the size of the first message, which must exist.
func (q *messageQueue) nextSize() int { return int(q.buf[q.head+1]) | int(q.buf[q.head+2])<<8 }

func (q *messageQueue) pop() (label uint8, data []byte) {
	p := q.byteQueue.pop(messageQueueHeader + q.nextSize())
	return p[0], p[messageQueueHeader:]
}
