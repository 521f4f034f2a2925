package histogram

import hdr "github.com/HdrHistogram/hdrhistogram-go"

// Values collects whole numbers, of any unit. Adding allocates nothing.
type Values struct{ h *hdr.Histogram }

// NewValues returns an empty collection of numbers from 0 to most, which are kept to so many significant digits.
func NewValues(most int64, digits int) Values { return Values{hdr.New(1, most, digits)} }

// Add records a number so many times. One that is out of range counts as the nearest that is not.
func (v Values) Add(value, times int64) {
	_ = v.h.RecordValues(min(max(value, 0), v.h.HighestTrackableValue()), times) // it is in range
}

// Count returns how many numbers have been recorded.
func (v Values) Count() int64 { return v.h.TotalCount() }

// Percentile returns the number that p percent of those recorded do not exceed.
func (v Values) Percentile(p float64) int64 { return v.h.ValueAtPercentile(p) }
