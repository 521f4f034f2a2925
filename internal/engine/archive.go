package engine

import "github.com/tickwire/tickwire/internal/schema"

// An archive holds words for a number of ticks. It fills one chunk after another, and then the oldest again if that
// has expired, so it allocates only while the load over that time is at a new high.
type archive struct {
	chunks []chunk // a ring, by their next
	tail   address // where the room begins
	size   int     // of a chunk
	keep   uint32  // ticks
	spare  []int32 // room for more chunks, taken in large pieces
}

type chunk struct {
	words   []int32
	next    int32
	written schema.Tick
}

// An address is where a run of words starts.
type address struct{ chunk, word int32 }

// newArchive returns one for runs of up to longest words.
func newArchive(longest, ticks int) archive {
	a := archive{size: max(4*longest, 1024), keep: uint32(ticks), chunks: make([]chunk, 0, 64)}
	a.chunks = append(a.chunks, chunk{words: a.newWords()})
	return a
}

func (a *archive) newWords() (words []int32) {
	if len(a.spare) < a.size {
		a.spare = make([]int32, a.size*max(len(a.chunks)/2, 1<<16/a.size, 1))
	}
	words, a.spare = a.spare[:a.size], a.spare[a.size:]
	return words
}

func (a *archive) from(p address) []int32 { return a.chunks[p.chunk].words[p.word:] }

// reserve returns room for n words, which is kept until the archive's number of ticks from now.
func (a *archive) reserve(n int, now schema.Tick) address {
	if int(a.tail.word)+n > a.size {
		next := a.chunks[a.tail.chunk].next
		if uint32(now-a.chunks[next].written) < a.keep {
			a.chunks = append(a.chunks, chunk{words: a.newWords(), next: next})
			next = int32(len(a.chunks) - 1)
			a.chunks[a.tail.chunk].next = next
		}
		a.tail = address{chunk: next}
	}
	at := a.tail
	a.chunks[at.chunk].written = now
	a.tail.word += int32(n)
	return at
}

// giveBack undoes the last n words of the last reserve.
func (a *archive) giveBack(n int) { a.tail.word -= int32(n) }
