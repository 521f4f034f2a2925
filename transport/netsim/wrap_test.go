package netsim

import (
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/transport"
)

// mailbox is a carrier whose traffic a test supplies and inspects.
type mailbox struct {
	mu       sync.Mutex
	incoming []transport.Datagram
	written  []transport.Datagram
	err      error
}

func (m *mailbox) ReadBatch(batch []transport.Datagram) (int, error) {
	n := copy(batch, m.incoming)
	m.incoming = m.incoming[n:]
	return n, m.err
}

func (m *mailbox) WriteBatch(batch []transport.Datagram) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, d := range batch {
		d.Data, d.At = slices.Clone(d.Data), time.Now()
		m.written = append(m.written, d)
	}
	return nil
}

func (m *mailbox) sent() []transport.Datagram {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.written
}

func peerNumber(i int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}), 1)
}

func TestWrappedCarrierDelaysEachWayWithoutBeingCalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, batch := time.Now(), make([]transport.Datagram, 4)
		d := transport.Datagram{Data: []byte("x"), Peer: peerNumber(1), Local: peerNumber(2).Addr(), Limit: 1000, At: start}
		inner := &mailbox{incoming: []transport.Datagram{d}}
		c := Wrap(inner, Profile{RTT: 100 * ms}, 1)
		defer c.Close()
		require.NoError(t, c.WriteBatch([]transport.Datagram{d}))
		time.Sleep(49 * ms)
		n, _ := c.ReadBatch(batch)
		require.Zero(t, n)

		time.Sleep(time.Second)
		d.At = start.Add(50 * ms)
		assert.Equal(t, []transport.Datagram{d}, inner.sent())
		n, _ = c.ReadBatch(batch)
		assert.Equal(t, []transport.Datagram{d}, batch[:n])
	})
}

func TestProfileChangesAtOnceAndKeepsOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, inner := time.Now(), new(mailbox)
		c := Wrap(inner, Profile{}, 1)
		defer c.Close()
		for i, p := range []Profile{{}, {RTT: 400 * ms}, {RTT: 20 * ms}, {Loss: 100 * Percent}, {RTT: 20 * ms}} {
			c.SetProfile(p)
			require.NoError(t, c.WriteBatch([]transport.Datagram{{Data: []byte{byte(i)}}}))
			time.Sleep(100 * ms)
		}
		var got [][2]int64
		for _, d := range inner.sent() {
			got = append(got, [2]int64{int64(d.Data[0]), d.At.Sub(start).Milliseconds()})
		}
		assert.Equal(t, [][2]int64{{0, 0}, {1, 300}, {2, 300}, {4, 410}}, got)
	})
}

func TestEachPeerHasItsOwnLinkUpToABound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := new(mailbox)
		c := Wrap(inner, mustParse(t, "outage=1s/2s"), 1)
		defer c.Close()
		for i := range maxLinks + 100 {
			_ = c.WriteBatch([]transport.Datagram{{Peer: peerNumber(i)}})
		}
		assert.InEpsilon(t, maxLinks/2, len(inner.sent()), 0.05, "half are in an outage at any moment")
		assert.Len(t, c.links, maxLinks)

		time.Sleep(2 * linkIdle)
		_ = c.WriteBatch([]transport.Datagram{{Peer: peerNumber(60_000)}})
		assert.Len(t, c.links, 1)
	})
}

func TestNeitherCloseNorFailureLosesAGoodbye(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bye, batch := []transport.Datagram{{Data: []byte("bye")}}, make([]transport.Datagram, 4)
		inner := &mailbox{incoming: bye, err: io.EOF}
		c := Wrap(inner, Profile{RTT: time.Second}, 1)
		_, err := c.ReadBatch(batch)
		require.NoError(t, err)
		time.Sleep(time.Second)
		n, _ := c.ReadBatch(batch)
		assert.Equal(t, 1, n)
		_, err = c.ReadBatch(batch)
		assert.ErrorIs(t, err, io.EOF)

		require.NoError(t, c.WriteBatch(bye))
		require.NoError(t, c.Close())
		assert.Len(t, inner.sent(), 1)
		assert.ErrorIs(t, c.WriteBatch(bye), net.ErrClosed)
		assert.NoError(t, c.Close())
	})
}

func TestDialledLinkDelaysARealSocketAndMovesToANewOne(t *testing.T) {
	server, err := transport.OpenSocket(netip.MustParseAddrPort("127.0.0.1:0"), transport.SocketOptions{})
	if err != nil {
		t.Skip(err)
	}
	var echoing sync.WaitGroup
	defer echoing.Wait()
	defer server.Close()
	echoing.Go(func() {
		for batch := make([]transport.Datagram, 8); server.Wait(t.Context(), time.Time{}) == nil; {
			n, _ := server.ReadBatch(batch)
			for i := range n {
				batch[i].Data = append(batch[i].Data[:0], batch[i].Peer.String()...)
			}
			_ = server.WriteBatch(batch[:n])
		}
	})

	c, err := Dial(server.LocalAddr(), mustParse(t, "rtt=20ms,move=100ms"), 1)
	require.NoError(t, err)
	defer c.Close()
	seenAs, batch, start := map[string]bool{}, make([]transport.Datagram, 8), time.Now()
	for len(seenAs) < 3 {
		require.Less(t, time.Since(start), 30*time.Second)
		require.NoError(t, c.WriteBatch([]transport.Datagram{{Data: []byte("who am I?")}}))
		for pause := time.Now().Add(10 * ms); time.Now().Before(pause); {
			require.NoError(t, c.Wait(t.Context(), pause))
			n, err := c.ReadBatch(batch)
			require.NoError(t, err)
			for _, d := range batch[:n] {
				assert.Greater(t, d.At.Sub(start), 19*ms)
				seenAs[string(d.Data)] = true
			}
		}
	}
}
