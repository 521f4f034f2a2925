// Package pace lets a tick loop sleep until its next tick, on time and at little cost.
//
// On Linux a Go timer is up to a millisecond late, because the runtime waits in whole milliseconds, and
// it wakes several threads. A blocking clock_nanosleep is punctual but dearer still: each return restarts
// the runtime's monitor thread at its fastest rate. A timerfd that Go's poller watches is as punctual,
// and wakes one thread. BenchmarkSleep compares the three. Other systems use a Go timer.
package pace

import (
	"context"
	"sync/atomic"
	"time"
)

// A Sleeper puts one goroutine at a time to sleep. The zero value is ready; close it after use.
type Sleeper struct {
	alarm alarm

	// The context of the last sleep stays hooked to Wake, so that using it again allocates nothing.
	watched <-chan struct{}
	unwatch atomic.Pointer[func() bool]
}

// Until sleeps until the deadline or a Wake, and returns nil. The zero deadline never passes.
// It returns ctx's error when ctx ends, and [net.ErrClosed] after Close.
// Even when the deadline has passed it lets other goroutines run, so that an overloaded loop can be stopped.
func (s *Sleeper) Until(ctx context.Context, deadline time.Time) error {
	return s.until(ctx, deadline, noDescriptor)
}

const noDescriptor = -1

func (s *Sleeper) until(ctx context.Context, deadline time.Time, fd int) error {
	if done := ctx.Done(); done != s.watched {
		s.watched = done
		stop := context.AfterFunc(ctx, s.Wake)
		s.replaceWatch(&stop)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.alarm.sleep(deadline, fd); err != nil {
		return err
	}
	return ctx.Err()
}

func (s *Sleeper) replaceWatch(stop *func() bool) {
	if old := s.unwatch.Swap(stop); old != nil {
		(*old)()
	}
}

// Wake ends the current sleep, or the next one if none is under way. Any goroutine may call it.
func (s *Sleeper) Wake() { s.alarm.wake() }

// Close ends any sleep, and releases the timer. Any goroutine may call it, and more than once.
func (s *Sleeper) Close() {
	s.replaceWatch(nil)
	s.alarm.close()
}
