package server_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport"
)

// A tape holds all that real bots sent to a server, tick by tick. A second server with the same seed and keys takes
// it as its own, so a server can be measured alone: with no socket, and no client in its caches or its heap.
type tape struct {
	rules  game.Rules
	config server.Config
	ticks  []tapeTick
	warm   int // how many of them the joins and the learning take
	hash   uint64

	carrier transport.Carrier // while recording
	unread  []transport.Datagram
	room    []byte
}

type tapeTick struct {
	now       time.Time
	datagrams []transport.Datagram
}

func recordTape(t testing.TB, rules game.Rules, config server.Config, warmUp, length time.Duration) *tape {
	config.Seed, config.HandshakeRate, config.Rand = 1, 20_000, rand.NewChaCha8([32]byte{})
	m, err := sim.NewMatch(rules, config)
	require.NoError(t, err)
	tp := &tape{rules: rules, config: config, carrier: m.Carrier}
	m.Carrier = tp
	m.OnTick = func() { tp.ticks, tp.unread = append(tp.ticks, tapeTick{m.Now(), tp.unread}), nil }
	clean := link(t, "clean")
	for i := range config.MaxPlayers {
		_, err := m.Join(clean, client.Config{Bot: true, BotSeed: uint64(i)})
		require.NoError(t, err)
	}
	require.NoError(t, m.Run(warmUp))
	require.Equal(t, config.MaxPlayers, m.Server.Stats().Players)
	tp.warm = len(tp.ticks)
	require.NoError(t, m.Run(length))
	tp.hash, tp.carrier, tp.room = m.Server.StateHash(), nil, make([]byte, 0, 64*transport.MaxDatagram)
	return tp
}

func (tp *tape) ReadBatch(batch []transport.Datagram) (int, error) {
	if tp.carrier != nil {
		n, err := tp.carrier.ReadBatch(batch)
		for _, d := range batch[:n] {
			start := len(tp.room)
			if start+len(d.Data) > cap(tp.room) {
				tp.room, start = make([]byte, 0, 1<<20), 0
			}
			tp.room = append(tp.room, d.Data...)
			d.Data = tp.room[start:]
			tp.unread = append(tp.unread, d)
		}
		return n, err
	}
	n, room := copy(batch, tp.unread), tp.room
	for i := range batch[:n] { // the server decrypts in place
		room = append(room, batch[i].Data...)
		batch[i].Data = room[len(room)-len(batch[i].Data):]
	}
	tp.unread = tp.unread[n:]
	return n, nil
}

func (tp *tape) WriteBatch(batch []transport.Datagram) error {
	if tp.carrier != nil {
		return tp.carrier.WriteBatch(batch)
	}
	return nil
}

// rewind returns a new server that has played the warm-up, and a function that plays its next tick.
func (tp *tape) rewind(t testing.TB) (s *server.Server, tick func()) {
	tp.config.Rand = rand.NewChaCha8([32]byte{})
	s, err := server.New(tp.rules, tp.config)
	require.NoError(t, err)
	next := 0
	tick = func() {
		tp.unread = tp.ticks[next].datagrams
		if err := s.Tick(tp.ticks[next].now, tp); err != nil {
			t.Fatal(err)
		}
		if next++; next == len(tp.ticks) && s.StateHash() != tp.hash {
			t.Fatal("the tape played differently")
		}
	}
	for range tp.warm {
		tick()
	}
	return s, tick
}
