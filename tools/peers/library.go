package main

import (
	"context"
	"net/netip"
	"strings"
)

// A lane is a kind of traffic. Each library carries it in the best way that it has.
type lane uint8

const (
	stream   lane = iota // small messages, of which a late one is useless
	reliable             // small messages that must all arrive, in order
	bulk                 // large ones, likewise
	lanes
)

// A library is one transport, behind the least that the measurements need.
type library struct {
	name string
	// listen serves on loopback until ctx ends, and passes each new session to accept.
	listen func(ctx context.Context, accept func(session)) (netip.AddrPort, error)
	dial   func(ctx context.Context, server netip.AddrPort) (session, error)
}

// A session is one end of a connection.
type session interface {
	// send may block. Each lane has one sender, and data is not kept.
	send(l lane, data []byte) error
	// receive calls deliver with each message until the session ends. Lanes may call it at the same time.
	receive(deliver func(l lane, data []byte))
	close()
}

// libraries lists ours first.
var libraries = []library{tickwireLibrary, kcpLibrary, quicLibrary}

func (s settings) libraries() (chosen []library) {
	for _, l := range libraries {
		if strings.HasPrefix(l.name, s.only) {
			chosen = append(chosen, l)
		}
	}
	return chosen
}

var loopback = netip.MustParseAddrPort("127.0.0.1:0")
