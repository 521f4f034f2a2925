package main

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const bareBatch = 64

// A batch is the kernel's array of mmsghdr, and all that it points to.
type batch struct {
	headers [bareBatch]struct {
		unix.Msghdr
		n uint32
	}
	iovecs  [bareBatch]unix.Iovec
	names   [bareBatch]unix.RawSockaddrInet4
	packets [bareBatch][256]byte
}

func newBatch() *batch {
	b := new(batch)
	for i := range b.headers {
		b.iovecs[i] = unix.Iovec{Base: &b.packets[i][0], Len: 256}
		b.headers[i].Msghdr = unix.Msghdr{Iov: &b.iovecs[i], Iovlen: 1, Name: (*byte)(unsafe.Pointer(&b.names[i])), Namelen: unix.SizeofSockaddrInet4}
	}
	return b
}

// call makes recvmmsg or sendmmsg on the first n headers, and returns how many datagrams it moved.
func (b *batch) call(trap uintptr, fd, n int) int {
	moved, _, errno := unix.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(&b.headers)), uintptr(n), unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(moved)
}

// serveBare is the yardstick. For each player and tick it opens one datagram and seals one, and does nothing else.
//
// It is meant to be as cheap as a Go server can be, and so it does not use transport.Socket: it asks for
// no ancillary data, converts no address, and makes raw calls on a descriptor that no poller watches.
// It sleeps in the cheapest way that we know, which is the way that the real server does.
func serveBare(r role, received *atomic.Int64, ready func(netip.AddrPort)) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := errors.Join(
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 4<<20),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, 4<<20),
		unix.Bind(fd, &unix.SockaddrInet4{Addr: loopback.Addr().As4()}),
	); err != nil {
		return err
	}
	bound, err := unix.Getsockname(fd)
	if err != nil {
		return err
	}
	players := make([]struct {
		keys bareKeys
		addr unix.RawSockaddrInet4
	}, r.Players)
	for i := range players {
		players[i].keys = newBareKeys(i, true)
	}
	ready(netip.AddrPortFrom(loopback.Addr(), uint16(bound.(*unix.SockaddrInet4).Port)))

	in, out, state := newBatch(), newBatch(), make([]byte, stateBytes)
	return everyTick(r.Tick, func(time.Time) error {
		opened := 0
		for n := bareBatch; n == bareBatch; {
			n = in.call(unix.SYS_RECVMMSG, fd, bareBatch)
			for i := range n {
				id := binary.BigEndian.Uint32(in.packets[i][:])
				if id < uint32(len(players)) && players[id].keys.open(in.packets[i][:in.headers[i].n]) {
					players[id].addr = in.names[i]
					opened++
				}
			}
		}
		received.Add(int64(opened))

		n := 0
		for i := range players {
			if p := &players[i]; p.addr.Port != 0 {
				out.names[n] = p.addr
				out.iovecs[n].SetLen(len(p.keys.seal(out.packets[n][:], state)))
				n++
			}
			if n == bareBatch || n > 0 && i == len(players)-1 {
				out.call(unix.SYS_SENDMMSG, fd, n)
				n = 0
			}
		}
		return nil
	})
}
