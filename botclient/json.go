package botclient

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// MarshalJSON writes a form that carries its own version number.
func (d *Detail) MarshalJSON() ([]byte, error) { return json.Marshal(&d.d) }

// UnmarshalJSON refuses another version, and values that no swarm can have measured.
func (d *Detail) UnmarshalJSON(text []byte) error {
	var read detail
	if err := json.Unmarshal(text, &read); err != nil {
		return err
	}
	if read.Version != detailVersion {
		return fmt.Errorf("it is of version %d, and this build reads version %d", read.Version, detailVersion)
	}
	if err := read.check(); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	d.d = read
	return nil
}

// maxReport is far more than a report takes.
const maxReport = 32 << 20

// ReadReport reads a report's JSON, of at most 32 MiB, and computes its figures afresh from its Detail.
func ReadReport(in io.Reader) (Report, error) {
	var r Report
	decoder := json.NewDecoder(io.LimitReader(in, maxReport))
	switch err := decoder.Decode(&r); {
	case errors.Is(err, io.EOF):
		return Report{}, errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return Report{}, errors.New("it is cut short, or over 32 MiB")
	case err != nil:
		return Report{}, fmt.Errorf("it is not a report that can be read: %w", err)
	case decoder.More():
		return Report{}, errors.New("there is more in it than one report")
	case r.Detail == nil:
		return Report{}, errors.New("it has no histograms")
	}
	return Merge(r), nil
}

func (d *detail) check() error {
	const mostCount, mostStep, mostSeconds = 1 << 53, 1 << 26, 1 << 32 // so that no Duration overflows
	t := &d.Timeline
	if t.Step < 1 || t.Step > mostStep || t.Step&(t.Step-1) != 0 || len(t.Points) > mostPoints || len(d.Links) > maxLinks {
		return errors.New("its timeline or its list of links is out of range")
	}
	numbers := []int64{int64(d.Bots), int64(d.Connected), int64(d.Joins), d.Frames, d.Late}
	for _, n := range slices.AppendSeq(slices.Collect(maps.Values(d.Dropped)), maps.Values(d.Refused)) {
		numbers = append(numbers, int64(n))
	}
	errs := []error{d.JoinTimes.Check()}
	for _, s := range d.Links {
		if s == nil {
			return errors.New("a link has no figures")
		}
		for _, field := range s.fields() {
			numbers = append(numbers, *field)
		}
		errs = append(errs, s.RTT.Check())
	}
	for _, p := range t.Points {
		if p.Unix < 0 || p.Unix > mostSeconds {
			return errors.New("a time is out of range")
		}
		errs = append(errs, p.RTT.Check())
	}
	if slices.Min(numbers) < 0 || slices.Max(numbers) > mostCount {
		return errors.New("a count is out of range")
	}
	return cmp.Or(errs...)
}
