package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// A table prints itself as Markdown, a row at a time, since a row can take minutes.
type table struct{ out io.Writer }

func newTable(out io.Writer, title string, columns ...string) table {
	fmt.Fprintf(out, "\n%s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
	return table{out}
}

// row prints a float64 to three figures.
func (t table) row(cells ...any) {
	for _, cell := range cells {
		if v, ok := cell.(float64); ok {
			cell = figure(v)
		}
		fmt.Fprintf(t.out, "| %v ", cell)
	}
	fmt.Fprintln(t.out, "|")
}

func figure(v float64) string {
	if math.Abs(v) >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

// percentile returns the smallest sample that at least p percent do not exceed.
func percentile(samples []float64, p float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[max(int(math.Ceil(p*float64(len(sorted))/100))-1, 0)]
}

func median(samples []float64) float64 { return percentile(samples, 50) }

// spread gives the median of some rounds, and their range.
func spread(samples []float64) string {
	if len(samples) == 1 {
		return figure(samples[0])
	}
	return fmt.Sprintf("%s (%s to %s)", figure(median(samples)), figure(slices.Min(samples)), figure(slices.Max(samples)))
}
