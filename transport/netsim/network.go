package netsim

import (
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/transport"
)

// A Network is one server and its clients in virtual time, each client behind a link of its own.
// Time moves only by [Network.AdvanceTo]. A network and its hosts belong to one goroutine.
type Network struct {
	start   time.Time
	now     time.Duration
	seeds   random
	pool    pool
	server  Host
	clients map[netip.AddrPort]*Host // by their current addresses
	issued  uint32                   // addresses
}

// NewNetwork returns a network with a server and no clients, at the time start.
func NewNetwork(start time.Time, seed uint64) *Network {
	n := &Network{start: start, seeds: random(seed), clients: map[netip.AddrPort]*Host{}}
	n.server = Host{network: n, addr: netip.AddrPortFrom(netip.AddrFrom4([4]byte{192, 0, 2, 1}), 7777), inbox: queue{pool: &n.pool}}
	return n
}

// Server returns the host that clients can reach.
func (n *Network) Server() *Host { return &n.server }

// Client adds a host with an address of its own, whose link to the server follows p.
func (n *Network) Client(p Profile) *Host {
	h := &Host{network: n, profile: p, inbox: queue{pool: &n.pool}}
	h.link = newLink(&h.profile, &n.seeds, n.now, &h.sent, &h.received)
	h.Move()
	return h
}

// Now returns the network's time.
func (n *Network) Now() time.Time { return n.start.Add(n.now) }

// AdvanceTo moves the network's time forward to t. An earlier t changes nothing.
func (n *Network) AdvanceTo(t time.Time) { n.now = max(n.now, t.Sub(n.start)) }

// A Host is a [transport.Carrier] on a [Network].
type Host struct {
	network *Network
	addr    netip.AddrPort
	inbox   queue

	// These belong to a client. The server has no link of its own.
	profile        Profile
	link           link
	sent, received Stats
}

func (h *Host) isServer() bool { return h == &h.network.server }

// Addr returns the host's address. A client's changes when it moves.
func (h *Host) Addr() netip.AddrPort {
	if !h.isServer() && h.link.moved(h.network.now) {
		h.Move()
	}
	return h.addr
}

// Move gives a client a new IP address and port now, as a NAT or a phone may.
// What the server sends to the old address from now on is lost. It does nothing to the server.
func (h *Host) Move() {
	if h.isServer() {
		return
	}
	n := h.network
	delete(n.clients, h.addr)
	n.issued++
	ip := netip.AddrFrom4([4]byte{10, byte(n.issued >> 16), byte(n.issued >> 8), byte(n.issued)})
	h.addr = netip.AddrPortFrom(ip, uint16(40_000+n.issued%20_000))
	n.clients[h.addr] = h
}

// SetProfile changes a client's link from the next packet on. It does nothing to the server.
func (h *Host) SetProfile(p Profile) {
	if !h.isServer() {
		h.Addr()
		h.profile = p
		h.link.planMove(h.network.now)
	}
}

// Stats returns what a client's link has done to the packets from it and to it. The server's are zero.
func (h *Host) Stats() (sent, received Stats) { return h.sent, h.received }

// ReadBatch implements [transport.Carrier]. It never fails. A datagram's At is when it arrived, to the nanosecond.
func (h *Host) ReadBatch(batch []transport.Datagram) (int, error) {
	return h.inbox.pop(batch, h.network.start, h.network.now), nil
}

// WriteBatch implements [transport.Carrier]. It never fails. A client reaches only the server,
// and the server only the current address of a client. Anything else vanishes.
func (h *Host) WriteBatch(batch []transport.Datagram) error {
	n := h.network
	arriving := transport.Datagram{Peer: h.Addr()}
	for i := range batch {
		arriving.Data = batch[i].Data
		if to := batch[i].Peer; !h.isServer() {
			if to == n.server.addr {
				h.link.carry(&h.link.out, &arriving, n.now, never, &n.server.inbox)
			}
		} else if client := n.clients[to]; client != nil {
			client.link.carry(&client.link.in, &arriving, n.now, client.link.nextMove, &client.inbox)
		}
	}
	return nil
}
