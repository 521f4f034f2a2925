//go:build !portable

package transport

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// redialInterval is the least time between two tries to find a dialled socket a new route.
const redialInterval = 250 * time.Millisecond

// systemSocket is a descriptor that Go's poller does not know. The poller would wake a thread for each packet.
type systemSocket struct {
	// use is held for reading around every system call, so that Close cannot free
	// a descriptor's number for reuse while a call is about to name it.
	use    sync.RWMutex
	closed atomic.Bool
	fd     int
	ipv6   bool // the descriptor's family; IPv4 peers are then mapped
	in     inbox

	woken    atomic.Bool
	alarm    atomic.Int32 // an eventfd plus one, made by the first Wait: a swarm's sockets never need it
	redialed atomic.Int64 // in Unix nanoseconds
}

func (s *Socket) openSystem(addr netip.AddrPort, opts SocketOptions) error {
	var conn *net.UDPConn
	var err error
	if s.peer.IsValid() {
		conn, err = net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(s.peer))
	} else {
		conn, err = listenUDP(addr)
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	local := conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
	s.sys.ipv6 = local.Is6()
	s.sys.in.control = s.configure(conn, opts) || !opts.NoArrivalTimes

	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var dupErr error
	err = raw.Control(func(fd uintptr) { s.sys.fd, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(err, os.NewSyscallError("dup", dupErr)); err != nil {
		return err
	}
	if !opts.NoArrivalTimes {
		if err := unix.SetsockoptInt(s.sys.fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1); err != nil {
			s.warnf("the system does not stamp arriving packets (%v), so round-trip times include up to a tick of waiting; a stock Linux kernel does", err)
		}
	}
	s.sys.in.drained = time.Now()
	return nil
}

func (s *Socket) localAddr() netip.AddrPort {
	s.sys.use.RLock()
	defer s.sys.use.RUnlock()
	if s.sys.closed.Load() {
		return netip.AddrPort{}
	}
	switch sa, _ := unix.Getsockname(s.sys.fd); sa := sa.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(sa.Addr), uint16(sa.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(withScope(netip.AddrFrom16(sa.Addr).Unmap(), sa.ZoneId), uint16(sa.Port))
	}
	return netip.AddrPort{}
}

func (s *Socket) wait(deadline time.Time) error {
	sys := &s.sys
	sys.use.RLock()
	defer sys.use.RUnlock()
	if sys.alarm.Load() == 0 && !sys.closed.Load() {
		fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
		if err != nil {
			return os.NewSyscallError("eventfd", err)
		}
		sys.alarm.Store(int32(fd) + 1)
	}
	// The flags are read after the alarm is stored, and ring reads the alarm after a flag is stored: one sees the other.
	fds := [2]unix.PollFd{{Fd: int32(sys.fd), Events: unix.POLLIN}, {Fd: sys.alarm.Load() - 1, Events: unix.POLLIN}}
	for !sys.closed.Load() {
		if sys.woken.Swap(false) {
			return nil
		}
		var timeout *unix.Timespec
		if !deadline.IsZero() {
			left := unix.NsecToTimespec(int64(max(time.Until(deadline), 0)))
			timeout = &left
		}
		_, err := unix.Ppoll(fds[:], timeout, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return os.NewSyscallError("ppoll", err)
		case fds[1].Revents == 0:
			return nil
		default:
			var count [8]byte
			_, _ = unix.Read(int(fds[1].Fd), count[:]) // only to silence it; the flags say why it rang
		}
	}
	return net.ErrClosed
}

func (s *Socket) wake() {
	if s.sys.woken.Swap(true) {
		return
	}
	s.sys.use.RLock()
	defer s.sys.use.RUnlock()
	s.sys.ring()
}

func (sys *systemSocket) ring() {
	if alarm := sys.alarm.Load(); alarm != 0 {
		one := [8]byte{1}
		_, _ = unix.Write(int(alarm-1), one[:]) // fails only if it is ringing already
	}
}

func (s *Socket) close() error {
	sys := &s.sys
	if sys.closed.Swap(true) {
		return nil
	}
	sys.ring()
	sys.use.Lock()
	defer sys.use.Unlock()
	if alarm := sys.alarm.Swap(0); alarm != 0 {
		unix.Close(int(alarm - 1))
	}
	return os.NewSyscallError("close", unix.Close(sys.fd))
}

// redial frees a dialled socket from its source address, which the kernel fixed when it connected.
// Without it, a laptop that moves to another network could never send again.
func (s *Socket) redial() {
	now, last := time.Now().UnixNano(), s.sys.redialed.Load()
	if time.Duration(now-last).Abs() < redialInterval || !s.sys.redialed.CompareAndSwap(last, now) {
		return
	}
	var name sockaddr // AF_UNSPEC, which disconnects
	s.sys.connect(&name, unix.SizeofSockaddrInet6)
	s.sys.connect(&name, name.set(s.peer, s.sys.ipv6))
}
