package transport_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/netsim"
)

const (
	ms   = time.Millisecond
	tick = time.Second / 60
)

// A rig is a server and its clients on simulated links, in virtual time.
type rig struct {
	testing.TB
	net     *netsim.Network
	config  transport.Config
	server  *node
	clients []*node
	in      []transport.Datagram
	out     transport.Batch
}

type node struct {
	*transport.Endpoint
	host *netsim.Host
	// A client's two ends.
	near, far *transport.Conn
}

func newRig(t testing.TB, seed uint64, config transport.Config) *rig {
	var key [32]byte
	binary.BigEndian.PutUint64(key[:], seed)
	config.Rand = rand.NewChaCha8(key)
	r := &rig{TB: t, net: netsim.NewNetwork(time.Unix(1.9e9, 0), seed), config: config, in: make([]transport.Datagram, 64)}
	config.Accept = true
	r.server = r.node(r.net.Server(), config)
	return r
}

func (r *rig) node(host *netsim.Host, config transport.Config) *node {
	e, err := transport.NewEndpoint(config)
	require.NoError(r, err)
	return &node{Endpoint: e, host: host}
}

func (r *rig) profile(spec string) netsim.Profile {
	p, err := netsim.Parse(spec)
	require.NoError(r, err)
	return p
}

func (r *rig) now() time.Time { return r.net.Now() }

func (r *rig) dial(p netsim.Profile) *node {
	n := r.node(r.net.Client(p), r.config)
	var err error
	n.near, err = n.Connect(r.now(), r.server.host.Addr(), transport.DialOptions{Hello: []byte{byte(len(r.clients))}})
	require.NoError(r, err)
	r.clients = append(r.clients, n)
	return n
}

func (r *rig) join(spec string) *node { return r.connect(r.profile(spec)) }

func (r *rig) connect(p netsim.Profile) *node {
	n := r.dial(p)
	for !n.near.Connected() {
		require.NoError(r, n.near.Err())
		r.step(tick, func() {})
	}
	return n
}

// step lets d pass. Then everyone reads, act runs, and everyone writes.
func (r *rig) step(d time.Duration, act func()) {
	r.net.AdvanceTo(r.now().Add(d))
	r.read(r.server)
	for _, n := range r.clients {
		r.read(n)
	}
	act()
	r.write(r.server)
	for _, n := range r.clients {
		r.write(n)
	}
}

func (r *rig) run(d time.Duration, act func()) {
	for end := r.now().Add(d); r.now().Before(end); {
		r.step(tick, act)
	}
}

func (r *rig) read(n *node) {
	for got := len(r.in); got == len(r.in); {
		got, _ = n.host.ReadBatch(r.in)
		for _, d := range r.in[:got] {
			n.Receive(r.now(), d)
		}
	}
	for event, ok := n.NextEvent(); ok; event, ok = n.NextEvent() {
		if n == r.server && event.Kind == transport.Connected {
			r.clients[event.Conn.Hello()[0]].far = event.Conn
		}
	}
}

func (r *rig) write(n *node) {
	n.Flush(r.now(), &r.out)
	_ = n.host.WriteBatch(r.out.Datagrams)
	r.out.Reset()
}

var blank = make([]byte, 4<<20)

// sendStamped sends a message that starts with the time.
func (r *rig) sendStamped(c *transport.Conn, channel, size int) {
	binary.BigEndian.PutUint64(blank, uint64(r.now().UnixNano()))
	if _, err := c.Send(channel, blank[:size]); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) age(m transport.Message) time.Duration {
	return r.now().Sub(time.Unix(0, int64(binary.BigEndian.Uint64(m.Data))))
}

func p99(all []time.Duration) time.Duration {
	slices.Sort(all)
	return all[(len(all)-1)*99/100]
}
