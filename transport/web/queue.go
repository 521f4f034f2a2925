//go:build !js

package web

import "time"

// queueLength is half a second of a 60 Hz stream, and more than the transport sends to one peer in a burst.
const queueLength = 32

// A queue holds the newest datagrams that go one way. It reuses its buffers, so it stops allocating once it is warm.
type queue struct {
	ring        [queueLength]queued
	head, count int
}

type queued struct {
	data []byte
	at   time.Time
}

// push adds a copy of data, and drops the oldest datagram if there is no room.
func (q *queue) push(data []byte, at time.Time) {
	if q.count == queueLength {
		q.head, q.count = (q.head+1)%queueLength, q.count-1
	}
	last := &q.ring[(q.head+q.count)%queueLength]
	last.data, last.at = append(last.data[:0], data...), at
	q.count++
}

// pop trades a spare buffer for the oldest datagram that came after the given time. Older ones are dropped.
func (q *queue) pop(spare []byte, after time.Time) (queued, bool) {
	for q.count > 0 {
		first := &q.ring[q.head]
		q.head, q.count = (q.head+1)%queueLength, q.count-1
		if taken := *first; taken.at.After(after) {
			first.data = spare
			return taken, true
		}
	}
	return queued{data: spare}, false
}
