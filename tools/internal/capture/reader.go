package capture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"
)

// maxRecord bounds one packet with its framing. No length in a file sizes an allocation: records are read in place
// from one buffer of this size, which is four times tcpdump's largest snap length.
const maxRecord = 1 << 20

// Why a capture cannot be read, or read to its end.
var (
	ErrFormat  = errors.New("not a pcap or pcapng capture")
	ErrCut     = errors.New("the capture is cut short")
	ErrDamaged = errors.New("the capture is damaged")
)

// recordingMagic opens the file that demo leaves beside its capture.
const recordingMagic = "\x89TWR"

// A Record is one captured packet.
type Record struct {
	Time   time.Time // zero if the file does not say
	Link   LinkType
	Data   []byte // valid until the next call of Next
	Length int    // on the wire, which is more than len(Data) if the snap length cut it
}

// A Reader reads the records of a pcap or pcapng file, which may be gzipped. It never seeks, and never waits for
// more than the record at hand, so it follows a live pipe.
type Reader struct {
	// Secrets, if set, is given each tickwire key log that the file holds, as it is met.
	Secrets func(io.Reader)

	in     *bufio.Reader
	offset int64 // of the record being read, after decompression
	taken  int   // bytes of the last record that are still in the buffer
	order  binary.ByteOrder
	next   func() (Record, error)
	links  []link // a pcap file has one
}

// NewReader reads the start of a capture.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, maxRecord)}
	magic, err := r.in.Peek(4)
	if bytes.HasPrefix(magic, []byte{0x1f, 0x8b}) {
		unzipped, zipErr := gzip.NewReader(r.in)
		if zipErr != nil {
			return nil, fmt.Errorf("%w: its gzip header is broken", ErrFormat)
		}
		r.in = bufio.NewReaderSize(unzipped, maxRecord)
		magic, err = r.in.Peek(4)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, r.explain(err)
	case len(magic) == 0:
		return nil, fmt.Errorf("%w: it is empty", ErrFormat)
	case len(magic) < 4:
		return nil, ErrFormat
	case string(magic) == recordingMagic:
		return nil, fmt.Errorf("%w: it is a recording, which the replay command reads", ErrFormat)
	case le.Uint32(magic) == sectionBlock:
		r.next, r.order = r.nextBlock, le
		return r, nil
	}
	if name, ok := otherFormats[string(magic)]; ok {
		return nil, fmt.Errorf("%w: %s", ErrFormat, name)
	}
	return r, r.readFileHeader(magic)
}

var otherFormats = map[string]string{
	"\x28\xb5\x2f\xfd": "it is compressed with zstd, so pipe it through zstd -dc",
	"\x04\x22\x4d\x18": "it is compressed with lz4, so pipe it through lz4 -dc",
	"\xfd7zX":          "it is compressed with xz, so pipe it through xz -dc",
	"PK\x03\x04":       "it is a zip archive, so unpack it first",
}

// Next returns the next record, or io.EOF after the last. Any other error also ends the capture.
func (r *Reader) Next() (Record, error) { return r.next() }

// start moves past the last record and returns the first n bytes of the next, or io.EOF if there is none.
func (r *Reader) start(n int) ([]byte, error) {
	if err := r.skip(r.taken); err != nil {
		return nil, err
	}
	r.taken = 0
	b, err := r.in.Peek(n)
	if len(b) == 0 && errors.Is(err, io.EOF) {
		return nil, io.EOF
	}
	return b, r.explain(err)
}

// take returns the whole of the record at hand, which is n bytes long.
func (r *Reader) take(n int64) ([]byte, error) {
	if n > maxRecord {
		return nil, r.damaged("a packet claims %d bytes, and the limit is %d", n, maxRecord)
	}
	r.taken = int(n)
	b, err := r.in.Peek(r.taken)
	return b, r.explain(err)
}

func (r *Reader) skip(n int) error {
	if _, err := r.in.Discard(n); err != nil {
		return r.explain(err)
	}
	r.offset += int64(n)
	return nil
}

func (r *Reader) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: it ends within the record that starts at byte %d", ErrCut, r.offset)
	default:
		return fmt.Errorf("reading the capture at byte %d: %w", r.offset, err)
	}
}

func (r *Reader) damaged(format string, args ...any) error {
	return fmt.Errorf("%w at byte %d: %s", ErrDamaged, r.offset, fmt.Sprintf(format, args...))
}
