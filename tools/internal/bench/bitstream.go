package bench

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tickwire/tickwire/bitstream"
)

// A BitstreamReport says how fast each kind of value is written and read, and how small a snapshot comes out.
type BitstreamReport struct {
	Values   int          `json:"values"` // of each kind, in a round
	Kinds    []KindReport `json:"kinds"`
	Snapshot SnapshotSize `json:"snapshot"`
}

// A KindReport gives the best round for one kind of value. A megabyte is a million bytes of packed bits.
type KindReport struct {
	Name         string  `json:"name"`
	BitsPerValue float64 `json:"bits_per_value"`
	WriteNs      float64 `json:"write_ns"`
	ReadNs       float64 `json:"read_ns"`
	WriteMBs     float64 `json:"write_mb_s"`
	ReadMBs      float64 `json:"read_mb_s"`
}

// A SnapshotSize compares encodings of the same players, in bytes and with no baseline. Gob's leaves out the
// description of the type, which a stream sends only once.
type SnapshotSize struct {
	Players   int `json:"players"`
	Bitstream int `json:"bitstream_bytes"`
	Gob       int `json:"gob_bytes"`
	JSON      int `json:"json_bytes"`
}

// String returns the report as lines of text.
func (r BitstreamReport) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d random values of each kind, a call each; the best of many rounds\n\n", r.Values)
	fmt.Fprintf(&b, "  %-22s %7s %9s %9s %11s %10s\n", "kind", "bits", "write ns", "read ns", "write MB/s", "read MB/s")
	for _, k := range r.Kinds {
		fmt.Fprintf(&b, "  %-22s %7.1f %9.2f %9.2f %11.0f %10.0f\n", k.Name, k.BitsPerValue, k.WriteNs, k.ReadNs, k.WriteMBs, k.ReadMBs)
	}
	s := r.Snapshot
	fmt.Fprintf(&b, "\na snapshot of %d players, with no baseline\n\n  %-10s %6d bytes\n", s.Players, "bitstream", s.Bitstream)
	fmt.Fprintf(&b, "  %-10s %6d bytes, %.1f times as many\n", "gob", s.Gob, float64(s.Gob)/float64(s.Bitstream))
	fmt.Fprintf(&b, "  %-10s %6d bytes, %.1f times as many\n", "JSON", s.JSON, float64(s.JSON)/float64(s.Bitstream))
	return b.String()
}

const valuesPerRound = 16384

// Bitstream measures package bitstream for about that long, or until ctx ends. Every kind gets at least one round.
func Bitstream(ctx context.Context, duration time.Duration) (BitstreamReport, error) {
	report := BitstreamReport{Values: valuesPerRound}
	kinds, err := newKinds()
	if err != nil {
		return report, err
	}
	buf := make([]byte, valuesPerRound*maxValueBytes)
	for _, k := range kinds {
		measured, err := k.measure(ctx, buf, duration/time.Duration(len(kinds)))
		if err != nil {
			return report, fmt.Errorf("%s: %w", k.name, err)
		}
		report.Kinds = append(report.Kinds, measured)
	}
	report.Snapshot, err = snapshotSize()
	return report, err
}

func (k kind) measure(ctx context.Context, buf []byte, duration time.Duration) (KindReport, error) {
	write, read := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	w, r := bitstream.NewWriter(buf), new(bitstream.Reader)
	for end, more := time.Now().Add(duration), true; more; more = ctx.Err() == nil && time.Now().Before(end) {
		w.Reset()
		write = min(write, timed(func() { k.write(w) }))
		var sum uint64
		read = min(read, timed(func() { r.ResetTo(w.Bytes()); sum = k.read(r) }))
		if err := errors.Join(w.Err(), r.Finish()); err != nil {
			return KindReport{}, err
		}
		if sum != k.sum {
			return KindReport{}, errors.New("what was read differs from what was written")
		}
	}
	megabytes := float64(w.Len()) / 8e6
	return KindReport{
		Name: k.name, BitsPerValue: float64(w.Len()) / valuesPerRound,
		WriteNs: float64(write) / valuesPerRound, ReadNs: float64(read) / valuesPerRound,
		WriteMBs: megabytes / write.Seconds(), ReadMBs: megabytes / read.Seconds(),
	}, nil
}

// timed is never 0, which a coarse clock could make it.
func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return max(time.Since(start), 1)
}

// A player's numbers are whole, in centimetres and tenths of a degree, which suits all three encodings best.
type player struct {
	ID, X, Y, Z, VX, VY, VZ, Yaw, Pitch, Health int64
	Firing                                      bool
}

func snapshotSize() (SnapshotSize, error) {
	random := rand.New(rand.NewPCG(1, 2))
	players := make([]player, 100)
	w := bitstream.NewWriter(make([]byte, 4096))
	w.WriteUvarint(uint64(len(players)))
	number := func(lo, hi int64) int64 {
		v := lo + random.Int64N(hi-lo+1)
		w.WriteRange(v, lo, hi)
		return v
	}
	for i := range players {
		players[i] = player{
			number(0, 127), number(0, 100_000), number(0, 100_000), number(0, 1000),
			number(-1000, 1000), number(-1000, 1000), number(-1000, 1000),
			number(0, 3599), number(-900, 900), number(0, 100), number(0, 1) == 1,
		}
	}
	asJSON, jsonErr := json.Marshal(players)
	var asGob bytes.Buffer
	encoder := gob.NewEncoder(&asGob)
	typeErr := encoder.Encode(players)
	asGob.Reset()
	err := errors.Join(w.Err(), jsonErr, typeErr, encoder.Encode(players))
	return SnapshotSize{len(players), len(w.Bytes()), asGob.Len(), len(asJSON)}, err
}
