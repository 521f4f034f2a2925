package botclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/transport"
)

// findServer resolves the address. It knocks first only if it must: to choose among a name's addresses, or to learn
// the key that tokens have to name.
func (s *swarm) findServer(ctx context.Context) error {
	servers, err := resolve(ctx, s.address, s.dialTimeout(&Link{}))
	if err != nil {
		return err
	}
	needsKey := s.TokenKey != transport.TokenKey{} && s.ServerKey == transport.PublicKey{}
	if s.server = servers[0]; len(servers) == 1 && !needsKey {
		return nil
	}
	key, err := s.knock(ctx, servers)
	if needsKey {
		s.ServerKey = key
	}
	return err
}

func resolve(ctx context.Context, address string, timeout time.Duration) (servers []netip.AddrPort, err error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not a host and a port, such as localhost:7777", address)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	port, err := net.DefaultResolver.LookupPort(ctx, "udp", service)
	if err != nil || port == 0 {
		return nil, fmt.Errorf("%q is not a port from 1 to 65535", service)
	}
	if host == "" {
		host = "localhost"
	}
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, fmt.Errorf("cannot find the host of %s: %w", address, err)
	}
	for _, addr := range addrs {
		servers = append(servers, netip.AddrPortFrom(addr.Unmap(), uint16(port)))
	}
	return servers, nil
}

// A knock is a handshake with no greeting. The server refuses it, but has shown its key by then.
type knock struct {
	socket   *transport.Socket
	endpoint *transport.Endpoint
	conn     *transport.Conn
}

func (s *swarm) knock(ctx context.Context, servers []netip.AddrPort) (key transport.PublicKey, err error) {
	channels := []transport.Channel{
		wire.StateChannel:   {Delivery: transport.Unreliable},
		wire.SetupChannel:   {Delivery: transport.Ordered},
		wire.CommandChannel: {Delivery: transport.Ordered},
	}
	var knocks []knock
	timeout := s.dialTimeout(&Link{})
	for _, server := range servers {
		var k knock
		if k.socket, err = transport.DialSocket(server, transport.SocketOptions{}); err != nil {
			continue // there is no route to this one
		}
		defer k.socket.Close()
		if k.endpoint, err = transport.NewEndpoint(transport.Config{Channels: channels}); err != nil {
			return key, err
		}
		if k.conn, err = k.endpoint.Connect(time.Now(), server, transport.DialOptions{Timeout: timeout}); err != nil {
			return key, err
		}
		knocks = append(knocks, k)
	}
	if len(knocks) == 0 {
		return key, err
	}
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		for _, k := range knocks {
			if k.poll(time.Now()); k.conn.ServerKey() != key {
				s.server = k.conn.Peer()
				return k.conn.ServerKey(), nil
			}
			if reason, ended := errors.AsType[transport.Reason](k.conn.Err()); ended && reason.Code != transport.CodeTimeout {
				return key, fmt.Errorf("cannot join %s: %w", s.address, reason)
			}
		}
	}
	return key, s.unreachable(knocks[0].socket)
}

func (k knock) poll(now time.Time) {
	var in [8]transport.Datagram
	var out transport.Batch
	n, _ := k.socket.ReadBatch(in[:]) // only a closed socket fails
	for _, d := range in[:n] {
		k.endpoint.Receive(now, d)
	}
	k.endpoint.Flush(now, &out)
	_ = k.socket.WriteBatch(out.Datagrams)
}

// unreachable explains a server's silence, as far as the socket knows.
func (s *swarm) unreachable(socket any) error {
	if real, ok := socket.(*transport.Socket); ok && errors.Is(real.LastError(), syscall.ECONNREFUSED) {
		return fmt.Errorf("nothing listens on UDP %s: start the server, or check the port", s.address)
	}
	return fmt.Errorf("no answer from %s: check that the server runs there, and that no firewall drops UDP", s.address)
}

// spareFiles is what a process needs beside its bots' sockets.
const spareFiles = 32

func checkFileLimit(bots int) error {
	if limit := fileLimit(); uint64(bots+spareFiles) > limit {
		return fmt.Errorf("each of %d bots needs a socket, and this process may open only %d files: raise that with ulimit -n %d, or run fewer",
			bots, limit, bots+spareFiles)
	}
	return nil
}

func explainSocketError(err error, bots int) error {
	if errors.Is(err, syscall.EMFILE) {
		return fmt.Errorf("%w: each bot needs a socket, and a file if it records, so raise the limit with ulimit -n %d, or run fewer",
			err, 2*bots+spareFiles)
	}
	return err
}
