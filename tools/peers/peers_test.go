package main

import (
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		os.Exit(playRole(role))
	}
	os.Exit(m.Run())
}

// measure runs a command, and returns the first number in each cell of each row, by the row's name.
func measure(t *testing.T, args string) map[string][]float64 {
	t.Parallel()
	var out, errOut strings.Builder
	require.Zero(t, run(t.Context(), strings.Fields(args), &out, &errOut), errOut.String())
	rows := map[string][]float64{}
	for line := range strings.Lines(out.String()) {
		name := ""
		for cell := range strings.SplitSeq(strings.Trim(line, "|\n"), "|") {
			first, _, _ := strings.Cut(strings.TrimSpace(cell), " ")
			if v, err := strconv.ParseFloat(first, 64); err == nil {
				rows[name] = append(rows[name], v)
			} else {
				name += cell
			}
		}
	}
	named := map[string][]float64{}
	for name, numbers := range rows {
		named[strings.Join(strings.Fields(name), " ")] = numbers
	}
	return named
}

func TestBothBitPackersReadWhatTheyWrote(t *testing.T) {
	rows := measure(t, "bits -duration 1ms")
	assert.Len(t, rows["write"], 3)
	assert.Len(t, rows["read"], 3)
}

func TestNoLibraryOutrunsTheRelaysDelay(t *testing.T) {
	rows := measure(t, "latency -duration 300ms -players 1")
	for _, lib := range libraries {
		row := rows["20% "+lib.name]
		require.Len(t, row, 4, lib.name)
		assert.GreaterOrEqual(t, row[0], 49.0, lib.name)
		assert.Greater(t, row[3], 64.0, lib.name)
	}
}

func TestNoLibraryOutrunsTheRelaysRate(t *testing.T) {
	rows := measure(t, "bulk -duration 500ms -rounds 1")
	for _, lib := range libraries {
		require.NotEmpty(t, rows[lib.name])
		assert.Less(t, rows[lib.name][1], 100.0, lib.name)
	}
}

func TestEveryLibraryPaysAtLeastForItsTag(t *testing.T) {
	rows := measure(t, "overhead -duration 1s")
	for _, lib := range libraries {
		require.NotEmpty(t, rows[lib.name])
		assert.Greater(t, rows[lib.name][0], 8.0, lib.name)
	}
}

func TestEveryContenderServesItsLoadFromAnotherProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this measurement needs Linux")
	}
	rows := measure(t, "cpu -duration 400ms -rounds 1 -players 3 -pin=false")
	for _, c := range contenders() {
		require.Len(t, rows[c.name], 4, c.name)
		assert.Positive(t, rows[c.name][0], "%s used no CPU", c.name)
		assert.Positive(t, rows[c.name][3], "%s moved no message", c.name)
	}
}

func TestPercentileIsASample(t *testing.T) {
	samples := []float64{4, 1, 3, 2}
	assert.Equal(t, []float64{1, 2, 3, 4}, []float64{percentile(samples, 0), median(samples), percentile(samples, 75), percentile(samples, 99)})
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	for _, args := range []string{"", "speed", "cpu -players 99999", "cpu -fast", "bits cpu"} {
		assert.Equal(t, 2, run(t.Context(), strings.Fields(args), io.Discard, io.Discard), args)
	}
}
