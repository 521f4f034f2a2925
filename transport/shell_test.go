package transport

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// patience ends a test that hangs. Nothing depends on it in a test that passes.
func patience(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func listen(t *testing.T, address string, config Config) *Listener {
	before := goleak.IgnoreCurrent()
	l, err := Listen(address, config)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, l.Close())
		goleak.VerifyNone(t, before)
	})
	return l
}

func connect(t *testing.T, l *Listener, address string, config Config) (client, server *Peer) {
	client, err := Dial(patience(t), address, config, DialOptions{ServerKey: l.PublicKey()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Finish(t.Context(), Reason{}) })
	server, err = l.Accept(patience(t))
	require.NoError(t, err)
	return client, server
}

func TestCloseDeliversWhatWasSent(t *testing.T) {
	l := listen(t, "127.0.0.1:0", Config{})
	client, server := connect(t, l, l.Addr().String(), Config{})
	sent := noiseBytes(1 << 20)
	_, err := client.Send(1, sent)
	require.NoError(t, err)
	require.NoError(t, client.Close())

	m, err := server.Receive(patience(t))
	require.NoError(t, err)
	assert.True(t, string(sent) == string(m.Data))
	_, err = server.Receive(patience(t))
	assert.Equal(t, Reason{Remote: true}, err)
	assert.NoError(t, server.Close())
	assert.NoError(t, client.Close())
}

func TestPeersMayBeUsedFromManyGoroutines(t *testing.T) {
	config := Config{Channels: []Channel{{Delivery: Ordered, MaxMessage: 2000, Notices: true}}}
	l := listen(t, "127.0.0.1:0", config)
	client, server := connect(t, l, l.Addr().String(), config)
	const senders, each = 4, 150 // more than the queue and the credit hold
	ctx := patience(t)
	var group sync.WaitGroup
	for range senders {
		group.Go(func() {
			for range each {
				_, err := client.SendWait(ctx, 0, make([]byte, 2000))
				assert.NoError(t, err)
			}
		})
		group.Go(func() {
			for range each {
				_, err := server.Receive(ctx)
				assert.NoError(t, err)
				notice, err := client.Notice(ctx)
				assert.True(t, err == nil && notice.Delivered)
			}
		})
	}
	group.Wait()
	assert.Zero(t, client.Stats().SendQueue)
}

func TestAFullQueueAndALostMessageAreReported(t *testing.T) {
	config := Config{Channels: []Channel{{Delivery: Ordered, MaxMessage: 100_000}}}
	l := listen(t, "127.0.0.1:0", config)
	client, _ := connect(t, l, l.Addr().String(), config)
	ctx, cancel := context.WithTimeout(t.Context(), 50*ms)
	defer cancel()
	var err error
	for err == nil {
		_, err = client.SendWait(ctx, 0, make([]byte, 100_000))
	}
	assert.ErrorIs(t, err, ErrQueueFull)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorIs(t, client.Finish(ctx, Reason{}), errUndelivered)
}

// A pipeEnd is a carrier in memory, on which a shell can run in virtual time.
type pipeEnd struct {
	addr  netip.AddrPort
	other *pipeEnd
	in    chan Datagram
	woken chan struct{}
}

func newPipe() (server, client *pipeEnd) {
	end := func(addr netip.AddrPort) *pipeEnd {
		return &pipeEnd{addr: addr, in: make(chan Datagram, 64), woken: make(chan struct{}, 1)}
	}
	server, client = end(serverAddr), end(spoofed(1))
	server.other, client.other = client, server
	return server, client
}

func (p *pipeEnd) ReadBatch(batch []Datagram) (n int, _ error) {
	for ; n < len(batch) && len(p.in) > 0; n++ {
		batch[n] = <-p.in
	}
	return n, nil
}

func (p *pipeEnd) WriteBatch(batch []Datagram) error {
	for _, d := range batch {
		p.other.in <- Datagram{Data: bytes.Clone(d.Data), Peer: p.addr}
		p.other.Wake()
	}
	return nil
}

func (p *pipeEnd) Wait(_ context.Context, deadline time.Time) error {
	var expired <-chan time.Time
	if !deadline.IsZero() {
		expired = time.After(time.Until(deadline))
	}
	select {
	case <-p.woken:
	case <-expired:
	}
	return nil
}

func (p *pipeEnd) Wake() {
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

func (*pipeEnd) Close() error { return nil }

func TestAPeerStaysConnectedWhileTheApplicationIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		serverEnd, clientEnd := newPipe()
		l, err := ListenOn(serverEnd, Config{})
		require.NoError(t, err)
		defer l.Close()
		client, err := DialOn(t.Context(), clientEnd, serverAddr, Config{}, DialOptions{})
		require.NoError(t, err)
		defer client.Close()
		server, err := l.Accept(t.Context())
		require.NoError(t, err)

		time.Sleep(6 * defaultTimeout)
		_, err = server.Send(1, []byte("loaded?"))
		require.NoError(t, err)
		m, err := client.Receive(patience(t))
		require.NoError(t, err)
		assert.Equal(t, "loaded?", string(m.Data))
	})
}

func TestClosingTheListenerTellsEveryone(t *testing.T) {
	l := listen(t, "127.0.0.1:0", Config{})
	client, server := connect(t, l, l.Addr().String(), Config{})
	accepted := make(chan error)
	go func() { _, err := l.Accept(patience(t)); accepted <- err }()
	require.NoError(t, l.Close())
	assert.ErrorIs(t, <-accepted, net.ErrClosed)
	for _, p := range []*Peer{client, server} {
		_, err := p.Receive(patience(t))
		assert.Equal(t, CodeShutdown, codeOf(t, err))
	}
}

func TestABrokenCarrierEndsItsConnections(t *testing.T) {
	l := listen(t, "127.0.0.1:0", Config{})
	_, server := connect(t, l, l.Addr().String(), Config{})
	require.NoError(t, l.shell.carrier.Close())
	_, err := server.Receive(patience(t))
	assert.Equal(t, CodeShutdown, codeOf(t, err))
	_, err = l.Accept(patience(t))
	assert.ErrorIs(t, err, net.ErrClosed)
}

func TestDialSaysWhyItFailed(t *testing.T) {
	l := listen(t, "127.0.0.1:0", Config{Admit: func(*Conn) error { return errors.New("by invitation") }})
	_, err := Dial(patience(t), l.Addr().String(), Config{}, DialOptions{})
	assert.EqualError(t, err, "refused: by invitation")

	mute := muteAddress(t).String()
	_, err = Dial(patience(t), mute, Config{Timeout: 50 * ms}, DialOptions{})
	assert.EqualError(t, err, "timed out: no answer from "+mute+" in 50ms")
	ctx, cancel := context.WithTimeout(t.Context(), 10*ms)
	defer cancel()
	_, err = Dial(ctx, mute, Config{}, DialOptions{})
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	for _, address := range []string{"", "7777", "localhost", "::1:7777", "127.0.0.1:77777"} {
		_, err = Dial(patience(t), address, Config{}, DialOptions{})
		assert.ErrorContains(t, err, "want host:port")
	}
	_, err = Listen(l.Addr().String(), Config{})
	assert.ErrorContains(t, err, l.Addr().String())
}

// muteAddress is a socket of ours that never answers.
func muteAddress(t *testing.T) netip.AddrPort {
	s, err := OpenSocket(netip.MustParseAddrPort("127.0.0.1:0"), SocketOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s.LocalAddr()
}

func TestEveryWayToWriteAnAddressConnects(t *testing.T) {
	hosts := []string{"127.0.0.1", "::ffff:127.0.0.1", "localhost", ""}
	if s, err := OpenSocket(netip.MustParseAddrPort("[::1]:0"), SocketOptions{}); err == nil {
		s.Close()
		hosts = append(hosts, "::1")
	}
	l := listen(t, ":0", Config{})
	for _, host := range hosts {
		_, server := connect(t, l, net.JoinHostPort(host, strconv.Itoa(int(l.Addr().Port()))), Config{})
		assert.Equal(t, host == "::1", server.Addr().Addr().Is6() && host != "localhost" && host != "", host)
	}
}

func TestANameWithSeveralAddressesFindsTheOneThatAnswers(t *testing.T) {
	l := listen(t, "127.0.0.1:0", Config{})
	mute := []netip.AddrPort{muteAddress(t), muteAddress(t)}
	found, err := firstToAnswer(patience(t), []netip.AddrPort{{}, mute[0], l.Addr(), mute[1]}) // the first cannot even be dialled
	require.NoError(t, err)
	assert.Equal(t, l.Addr(), found)
	assert.Zero(t, l.Stats().Pending)

	ctx, cancel := context.WithTimeout(t.Context(), 10*ms)
	defer cancel()
	_, err = firstToAnswer(ctx, mute)
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	var ips []netip.Addr
	for _, ip := range []string{"2001:db8::1", "2001:db8::2", "::ffff:192.0.2.1"} {
		ips = append(ips, netip.MustParseAddr(ip))
	}
	assert.Equal(t, "192.0.2.1:7", byTurns(ips, 7)[1].String(), "the other family comes second")
}
