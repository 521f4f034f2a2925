package transport

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"time"
)

// maxArrivals is how many connections wait for Accept. More are refused.
const maxArrivals = 4096

// A Listener is a server for programs that have no tick of their own. Any number of goroutines may use it at once.
type Listener struct {
	shell *shell
	addr  netip.AddrPort
}

// Listen serves on a UDP address such as ":7777" or "127.0.0.1:0".
// [Config.Admit] runs on the listener's goroutine: it must be quick, must not keep the Conn, and must not call the listener or its peers.
func Listen(address string, config Config) (*Listener, error) {
	addrs, err := resolve(context.Background(), address)
	if err != nil {
		return nil, err
	}
	// As in package net, a name with both kinds of address listens on IPv4.
	addr := addrs[0]
	if len(addrs) > 1 && !addr.Addr().Is4() && addrs[1].Addr().Is4() {
		addr = addrs[1]
	}
	socket, err := OpenSocket(addr, SocketOptions{})
	if err != nil {
		return nil, err
	}
	if config.Instance == "" {
		host, _ := os.Hostname()
		config.Instance = fmt.Sprint(host, " ", socket.LocalAddr())
	}
	return ListenOn(socket, config)
}

// ListenOn is Listen on a carrier of the caller's, which it takes over and closes, also if it fails.
func ListenOn(carrier WaitingCarrier, config Config) (*Listener, error) {
	l := &Listener{}
	if c, ok := carrier.(interface{ LocalAddr() netip.AddrPort }); ok {
		l.addr = c.LocalAddr()
	}
	admit := config.Admit
	config.Accept, config.Admit = true, func(c *Conn) error {
		switch {
		case l.shell.stopped() != nil:
			return Reason{Code: CodeShutdown}
		case l.shell.arrivals.len() >= maxArrivals:
			return Reason{Code: CodeFull, Text: "too many are waiting to be accepted"}
		case admit != nil:
			return admit(c)
		}
		return nil
	}
	endpoint, err := NewEndpoint(config)
	if err != nil {
		carrier.Close()
		return nil, err
	}
	l.shell = newShell(carrier, endpoint)
	go l.shell.run()
	return l, nil
}

// Accept waits for the next client. After Close it fails with net.ErrClosed.
func (l *Listener) Accept(ctx context.Context) (peer *Peer, err error) {
	s := l.shell
	ended := s.await(ctx, &s.arrived, func() bool {
		if err = s.stopped(); err == nil && s.arrivals.len() > 0 {
			peer = s.arrivals.pop()
		}
		return peer != nil || err != nil
	})
	if ended != nil {
		return nil, ended
	}
	return peer, err
}

// Addr is the address that it listens on.
func (l *Listener) Addr() netip.AddrPort { return l.addr }

// PublicKey is the key that clients can pin.
func (l *Listener) PublicKey() PublicKey { return l.shell.endpoint.PublicKey() }

// Stats is [Endpoint.Stats].
func (l *Listener) Stats() EndpointStats { return locked(l.shell, l.shell.endpoint.Stats) }

// Close ends every connection at once with [CodeShutdown], and frees the port. To deliver what they hold, close the peers first.
func (l *Listener) Close() error {
	s := l.shell
	s.mu.Lock()
	s.endpoint.Close(Reason{Code: CodeShutdown})
	s.stop(time.Now())
	s.mu.Unlock()
	s.carrier.Wake()
	<-s.done
	return nil
}
