package feed

import "math/bits"

// A slotSet has a bit for each slot of a table.
type slotSet struct {
	words []uint64
	count int
}

func newSlotSet(capacity int) slotSet { return slotSet{words: make([]uint64, (capacity+63)/64)} }

func (s *slotSet) has(slot int) bool { return s.words[slot>>6]>>(slot&63)&1 != 0 }

func (s *slotSet) add(slot int) {
	if !s.has(slot) {
		s.words[slot>>6] |= 1 << (slot & 63)
		s.count++
	}
}

func (s *slotSet) all(yield func(slot int) bool) {
	for word, left := 0, s.count; left > 0; word++ {
		for set := s.words[word]; set != 0; set, left = set&(set-1), left-1 {
			if !yield(word*64 + bits.TrailingZeros64(set)) {
				return
			}
		}
	}
}

func (s *slotSet) clear() {
	if s.count > 0 {
		clear(s.words)
		s.count = 0
	}
}
