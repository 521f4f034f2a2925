package wire

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/bitstream"
)

// WordBits is the most bits in a Word.
const WordBits = 56

// A Word is a few bits of a stream, above a byte that holds their number plus one. So no Word is 0.
type Word uint64

// WordOf returns the low n bits of v.
func WordOf(v uint64, n int) Word { return Word(v&(1<<n-1))<<8 | Word(n+1) }

// Len returns how many bits the word has. It is over WordBits for anything that is not a Word.
func (w Word) Len() int { return int(uint8(w) - 1) }

// Words is a stream of bits that is not yet packed. Listing a row is far cheaper than writing it, and they are then
// packed in one tight loop, in their final place.
type Words struct {
	list []Word
	size int
}

// Len returns how many bits there are.
func (s *Words) Len() int { return s.size }

// Add appends words, whose lengths must add up to size.
func (s *Words) Add(size int, words ...Word) { s.list, s.size = append(s.list, words...), s.size+size }

// Splice appends the first n bits of src, which must have 8 bytes to spare after them.
func (s *Words) Splice(src []byte, n int) {
	for s.size += n; n > 0; src, n = src[WordBits/8:], n-WordBits {
		s.list = append(s.list, WordOf(binary.LittleEndian.Uint64(src), min(n, WordBits)))
	}
}

func (s *Words) reset() { s.list, s.size = s.list[:0], 0 }

// A packet is room for a snapshot, and for the last word of it to be stored whole.
type packet [MaxSnapshot + 8]byte

// packInto writes the words after the first pos bits of p, and returns how many it then holds.
func (s *Words) packInto(p *packet, pos uint) (uint, error) {
	if int(pos)+s.size >= 8*MaxSnapshot {
		return pos, bitstream.ErrFull
	}
	part := uint64(p[pos>>3]) & (1<<(pos&7) - 1)
	for _, w := range s.list {
		at, shift, n := pos>>3&(MaxSnapshot-1), pos&7, uint(uint8(w)-1)
		v := part | uint64(w>>8)<<shift
		binary.LittleEndian.PutUint64(p[at:at+8], v)
		pos, part = pos+n, v>>((shift+n)&56)
	}
	return pos, nil
}
