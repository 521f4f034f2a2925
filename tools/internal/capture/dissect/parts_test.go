package dissect_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/tools/internal/capture/capturetest"
	"github.com/tickwire/tickwire/tools/internal/capture/dissect"
)

// The fair is a game that has too much of everything for one datagram.
type (
	fair struct {
		Balls game.Table[ball] `net:"cap=2000"`
		Tomes game.Table[tome]
		Cries game.Events[cry]
	}
	ball    struct{ Spot uint32 }
	tome    struct{ Words [250]uint32 }
	cry     struct{ Serial uint32 }
	wave    struct{ Times uint8 }
	askTick struct{ Please bool }
	theTick struct{ Tick uint32 }
	idle    struct{ Idle bool }
)

func fairGame(update func(*game.Step, *fair)) game.Game[fair, idle] {
	return game.Game[fair, idle]{
		Name: "fair", TickRate: 20, Update: update,
		Bot: func() func(*game.Step, *fair, game.Player) idle {
			return func(*game.Step, *fair, game.Player) idle { return idle{} }
		},
		Commands: []game.Command[fair]{
			game.On(func(*game.Step, *fair, game.Player, wave) {}),
			game.OnRequest(func(s *game.Step, _ *fair, _ game.Player, _ askTick) theTick { return theTick{uint32(s.Tick())} }),
		},
	}
}

// juggle makes each snapshot four or five parts.
func juggle(s *game.Step, w *fair) {
	for w.Balls.Len() < 1100 {
		w.Balls.Add(game.Nobody, ball{})
	}
	for id := range w.Balls.All() {
		w.Balls.Edit(id).Spot = uint32(s.Rand(1 << 30))
	}
}

func TestEveryRowOfEveryPartIsTheServersUnderLoss(t *testing.T) {
	m := capturetest.Play(t, capturetest.Script{Game: fairGame(juggle), Bots: 1, Link: "rtt=60ms,loss=5%"})
	r := readAll(t, m, m.Packets)
	assert.Empty(t, r.Reasons)
	assert.Zero(t, r.unknown)
	assert.Greater(t, r.shown, 25*1100)
	assert.Positive(t, *r.PerConnection[0].Down.LossPct)
	assert.Greater(t, len(r.find("snapshot")), *r.PerConnection[0].Snapshots*3, "parts are not counted as snapshots")
}

func TestAGSOBatchIsReadAsThePacketsThatTheWireCarried(t *testing.T) {
	m := capturetest.Play(t, capturetest.Script{Game: fairGame(juggle), Bots: 1})
	batched := capturetest.Batched(m.Packets)
	require.Less(t, len(batched), len(m.Packets)-60)
	for name, keys := range map[string][]byte{"with keys": m.KeyLog.Bytes(), "without": nil} {
		want := read(t, &m.Truth, capturetest.File(t, keys, m.Packets), dissect.Filter{})
		got := read(t, &m.Truth, capturetest.File(t, keys, batched), dissect.Filter{})
		assert.Equal(t, len(batched), got.Packets, name)
		got.Packets = want.Packets
		assert.Equal(t, want.Summary, got.Summary, name)
		assert.Equal(t, want.shown, got.shown, name)
	}

	// What a snap length cuts off a batch is reported, and never taken for a packet.
	for _, snap := range []int{100, 1500} {
		r, err := pcapgo.NewNgReader(bytes.NewReader(capturetest.File(t, nil, batched)), pcapgo.DefaultNgReaderOptions)
		require.NoError(t, err)
		var file bytes.Buffer
		w := pcapgo.NewWriter(&file)
		require.NoError(t, w.WriteFileHeader(uint32(snap), layers.LinkTypeRaw))
		for data, info, err := r.ReadPacketData(); err == nil; data, info, err = r.ReadPacketData() {
			info.CaptureLength = min(len(data), snap)
			require.NoError(t, w.WritePacket(info, data[:info.CaptureLength]))
		}
		got := read(t, &m.Truth, file.Bytes(), dissect.Filter{})
		assert.Less(t, got.TickwirePackets, len(m.Packets))
		assert.Contains(t, strings.Join(got.Notes, "\n"), "the snap length cut within their headers")
	}
}

func TestEventsInBatchesAreReadOnceAndInOrder(t *testing.T) {
	var serial uint32
	m := capturetest.Play(t, capturetest.Script{Bots: 1, Link: "rtt=40ms,loss=5%", Game: fairGame(func(s *game.Step, w *fair) {
		for s.Tick() == 15 && serial < 1000 {
			serial++
			w.Cries.Emit(game.Nobody, cry{serial})
		}
	})})
	r := readAll(t, m, m.Packets)
	assert.Empty(t, r.Reasons)
	require.NotEmpty(t, r.find("batch"))
	events := slices.DeleteFunc(r.find("event"), func(it dissect.Item) bool { return it.About.Get("resent") != nil })
	require.Len(t, events, 1000)
	for i, e := range events {
		require.EqualValues(t, i+1, e.New.Get("Serial"))
		require.EqualValues(t, 15, e.About.Get("tick"))
	}
}

func TestARowInPiecesIsTheServers(t *testing.T) {
	m := capturetest.Play(t, capturetest.Script{Bots: 1, Seconds: 4, Link: "rtt=20ms,mtu=600", Game: fairGame(func(s *game.Step, w *fair) {
		if w.Tomes.Len() == 0 {
			w.Tomes.Add(game.Nobody, tome{})
		}
		for id := range w.Tomes.All() {
			words := &w.Tomes.Edit(id).Words
			for i := range words {
				words[i] = uint32(s.Rand(1<<30)) << 2
			}
		}
	})})
	r := readAll(t, m, m.Packets)
	assert.Empty(t, r.Reasons)
	inPieces := 0
	for _, p := range r.packets {
		if slices.ContainsFunc(p.Items, func(it dissect.Item) bool { return it.About.Get("channel") == uint8(wire.PieceChannel) }) {
			shown, _ := m.Truth.Check(t, p)
			inPieces += shown
		}
	}
	assert.Greater(t, inPieces, 10)
}

func TestCommandsShowTheirInputAndAnswersTheirTick(t *testing.T) {
	var made int64
	m := capturetest.Play(t, capturetest.Script{Game: fairGame(nil), Bots: 1, Seconds: 5, Each: func(tick int, m *capturetest.Match) {
		var err error
		switch {
		case tick == 20:
			made = m.Bots[0].Stats().Inputs
			_, err = m.Bots[0].Send(askTick{})
		case tick > 20 && tick%2 == 0 && tick < 20+2*wire.ProgressEvery:
			_, err = m.Bots[0].Send(wave{})
		}
		require.NoError(t, err)
	}})
	r := readAll(t, m, m.Packets)
	assert.Empty(t, r.Reasons)
	commands, replies, progress := r.find("command"), r.find("reply"), r.find("progress")
	require.Len(t, commands, wire.ProgressEvery)
	require.Positive(t, made)
	assert.EqualValues(t, made, commands[0].About.Get("after_input"))
	require.Len(t, replies, 1)
	assert.EqualValues(t, replies[0].New.Get("Tick"), replies[0].About.Get("tick"))
	require.Len(t, progress, 1)
	assert.EqualValues(t, wire.ProgressEvery, progress[0].About.Get("request"))
}
