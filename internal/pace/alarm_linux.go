//go:build !portable

package pace

import (
	"context"
	"errors"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// UntilReadable is Until, and also ends when fd has something to read.
// Go's poller sees fd only during the call, so that at other times its packets wake nobody.
func (s *Sleeper) UntilReadable(ctx context.Context, fd int, deadline time.Time) error {
	return s.until(ctx, deadline, fd)
}

// asleep counts the process's sleeping Sleepers.
var asleep atomic.Int32

// alarm is an epoll set, which Go's poller watches, of a timerfd and at times the caller's descriptor.
// A Wake is a read deadline in the past, which stays until a sleep has met it.
type alarm struct {
	mu     sync.Mutex
	set    *os.File // nil until the first sleep: a swarm has thousands of sockets that never wait
	woken  bool     // before that
	closed bool

	raw   syscall.RawConn
	timer int
	// The two methods, bound once so that a sleep allocates nothing.
	poll    func(set uintptr) bool
	release func(set uintptr)

	// The sleep that is under way.
	deadline time.Time
	fd       int
	armed    bool
	err      error
}

// longAgo is a read deadline that has always passed.
var longAgo = time.Unix(1, 0)

func (a *alarm) open() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return net.ErrClosed
	} else if a.set != nil {
		return nil
	}
	timer, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	if err != nil {
		return os.NewSyscallError("timerfd_create", err)
	}
	set, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		unix.Close(timer)
		return os.NewSyscallError("epoll_create1", err)
	}
	err = errors.Join(epollControl(uintptr(set), unix.EPOLL_CTL_ADD, timer), unix.SetNonblock(set, true))
	file := os.NewFile(uintptr(set), "alarm")
	raw, rawErr := file.SyscallConn()
	if err = errors.Join(err, rawErr, file.SetReadDeadline(time.Time{})); err != nil {
		unix.Close(timer)
		file.Close()
		return err
	}
	a.set, a.raw, a.timer, a.poll, a.release = file, raw, timer, a.isOver, a.forget
	if a.woken {
		return file.SetReadDeadline(longAgo)
	}
	return nil
}

func (a *alarm) sleep(deadline time.Time, fd int) error {
	if err := a.open(); err != nil {
		return err
	}
	a.deadline, a.fd, a.armed, a.err = deadline, fd, false, nil
	asleep.Add(1)
	err := a.raw.Read(a.poll)
	if asleep.Add(-1) > 0 {
		// The thread that was in the poller now runs this goroutine, and the runtime leaves its place empty.
		// Yielding starts another, without which the other sleepers would wait for this tick to end.
		runtime.Gosched()
	}
	if a.armed && fd != noDescriptor {
		_ = a.raw.Control(a.release) // fails only if the set is closed
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = a.set.SetReadDeadline(time.Time{})
	}
	if err != nil {
		return net.ErrClosed
	}
	return a.err
}

// isOver is called once before the goroutine parks, and again each time that the set becomes ready.
// Its calls are raw, since any other kind would wake the runtime's monitor thread. None of them blocks.
func (a *alarm) isOver(set uintptr) bool {
	if a.armed && (a.fd != noDescriptor || !a.deadline.IsZero() && time.Until(a.deadline) <= 0) {
		return true
	}
	var spec unix.ItimerSpec // zero disarms
	if !a.deadline.IsZero() {
		spec.Value = unix.NsecToTimespec(int64(max(time.Until(a.deadline), 1)))
	}
	if _, _, errno := unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(a.timer), 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0); errno != 0 {
		a.err = os.NewSyscallError("timerfd_settime", errno)
	} else if a.fd != noDescriptor {
		a.err = epollControl(set, unix.EPOLL_CTL_ADD, a.fd)
	}
	a.armed = a.err == nil
	return !a.armed
}

func (a *alarm) forget(set uintptr) { a.err = epollControl(set, unix.EPOLL_CTL_DEL, a.fd) }

func epollControl(set uintptr, op, fd int) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(int(set), op, fd, &unix.EpollEvent{Events: unix.EPOLLIN}))
}

func (a *alarm) wake() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.woken = true
	if a.set != nil {
		_ = a.set.SetReadDeadline(longAgo) // fails only if the set is closed
	}
}

func (a *alarm) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.set != nil && !a.closed {
		a.set.Close() // returns once no sleep can touch the timer
		unix.Close(a.timer)
	}
	a.closed = true
}
