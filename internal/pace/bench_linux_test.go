package pace

import (
	"context"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// BenchmarkSleep runs a loop of 60 ticks a second with half a millisecond of work in each,
// and reports what the process spends on a tick beyond that work.
func BenchmarkSleep(b *testing.B) {
	const work = 500 * time.Microsecond
	var sleeper Sleeper
	defer sleeper.Close()
	for _, way := range []struct {
		name  string
		until func(time.Time)
	}{
		{"Sleeper", func(t time.Time) { _ = sleeper.Until(context.Background(), t) }},
		{"time.Sleep", func(t time.Time) { time.Sleep(time.Until(t)) }},
		{"clock_nanosleep", func(t time.Time) {
			for time.Until(t) > 0 {
				left := unix.NsecToTimespec(int64(time.Until(t)))
				_ = unix.ClockNanosleep(unix.CLOCK_MONOTONIC, 0, &left, nil)
			}
		}},
	} {
		b.Run(way.name, func(b *testing.B) {
			var late []time.Duration
			var before, after unix.Rusage
			_ = unix.Getrusage(unix.RUSAGE_SELF, &before)
			for next := time.Now(); b.Loop(); {
				next = next.Add(time.Second / 60)
				way.until(next)
				woke := time.Now()
				late = append(late, woke.Sub(next))
				for time.Since(woke) < work {
				}
			}
			_ = unix.Getrusage(unix.RUSAGE_SELF, &after)
			slices.Sort(late)
			cpu := after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()
			b.ReportMetric(float64(cpu/int64(b.N)-int64(work))/1e3, "cpu-µs/tick")
			b.ReportMetric(float64(after.Nvcsw-before.Nvcsw)/float64(b.N), "wakes/tick")
			b.ReportMetric(float64(late[len(late)/2].Microseconds()), "late-µs-p50")
		})
	}
}
