package dissect_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/gopacket/pcapgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/tools/internal/capture"
	"github.com/tickwire/tickwire/tools/internal/capture/capturetest"
	"github.com/tickwire/tickwire/tools/internal/capture/dissect"
	"github.com/tickwire/tickwire/transport/netsim"
)

var (
	crowdOnce  sync.Once
	crowdMatch *capturetest.Match
)

// crowd returns a match that many tests share and none changes: six bots in view of each other, one of whom chats.
func crowd(t testing.TB) *capturetest.Match {
	crowdOnce.Do(func() {
		crowdMatch = capturetest.Play(t, capturetest.Script{
			Bots: 6, Seconds: 6, Name: "Ada", Params: map[string]int{"map": 150, "squad": 2},
			Each: func(tick int, m *capturetest.Match) {
				if tick == 100 {
					_, err := m.Bots[0].Send(royale.Say{Text: game.NewText128("hello")})
					require.NoError(t, err)
				}
			},
		})
	})
	return crowdMatch
}

type result struct {
	*dissect.Summary
	packets        []*dissect.Packet
	shown, unknown int // rows
}

// read decodes a capture, and checks what must hold for any: no row differs from the server's, and no bit is
// left out or counted twice.
func read(t *testing.T, truth *capturetest.Truth, file []byte, filter dissect.Filter, keys ...io.Reader) (r result) {
	var bits int64
	d := dissect.NewDecoder(dissect.Options{Filter: filter, Each: func(p *dissect.Packet) {
		shown, unknown := truth.Check(t, p)
		r.packets, r.shown, r.unknown = append(r.packets, p), r.shown+shown, r.unknown+unknown
		at := 0
		for _, s := range p.Spans {
			require.Equal(t, at, s.At)
			at += s.Bits
		}
		require.Equal(t, 8*p.Bytes, at)
		bits += int64(at)
	}})
	for _, k := range keys {
		require.NoError(t, d.AddKeys(k))
	}
	require.NoError(t, d.Read(bytes.NewReader(file)))
	r.Summary = d.Summary()
	for _, n := range r.Bits {
		bits -= n
	}
	require.Zero(t, bits)
	require.Len(t, r.packets, r.TickwirePackets)
	return r
}

func readAll(t *testing.T, m *capturetest.Match, packets []capturetest.Packet) result {
	return read(t, &m.Truth, capturetest.File(t, m.KeyLog.Bytes(), packets), dissect.Filter{})
}

// find returns the items of a kind, at any depth.
func (r result) find(kind string) (found []dissect.Item) {
	var walk func([]dissect.Item)
	walk = func(items []dissect.Item) {
		for _, it := range items {
			if it.Kind == kind {
				found = append(found, it)
			}
			walk(it.Items)
		}
	}
	for _, p := range r.packets {
		walk(p.Items)
	}
	return found
}

func TestAWholeMatchIsReadToTheLastBit(t *testing.T) {
	m := crowd(t)
	r := readAll(t, m, m.Packets)
	assert.Empty(t, r.Reasons)
	assert.Empty(t, r.Notes)
	assert.Equal(t, len(m.Packets), r.Decrypted+r.ClearPackets)
	assert.Greater(t, r.shown, 5000)
	assert.Zero(t, r.unknown)
	assert.NotEmpty(t, r.find("codes"), "the match is long enough to learn codes")
	assert.True(t, slices.ContainsFunc(r.find("command"), func(it dissect.Item) bool { return it.New.Get("Text") == "hello" }))
	assert.True(t, slices.ContainsFunc(r.find("event"), func(it dissect.Item) bool { return it.New.Get("Text") == "hello" }))

	require.Len(t, r.PerConnection, len(m.Bots))
	for i, c := range r.PerConnection {
		stats := m.Bots[i].Stats()
		assert.Equal(t, []any{int(m.Bots[i].Player()), "Ada", 2, "client"}, []any{*c.Player, c.Name, c.Requests, c.ClosedBy})
		assert.InDelta(t, 20, *c.RTTMsP50, 1)
		assert.Zero(t, *c.Up.LossPct)
		assert.InDelta(t, stats.Snapshots, *c.Snapshots, 3)
		assert.InDelta(t, stats.Inputs, *c.Inputs, 1)
	}

	summing := dissect.NewDecoder(dissect.Options{})
	require.NoError(t, summing.Read(bytes.NewReader(m.File(t))))
	assert.Equal(t, r.Summary, summing.Summary(), "summing alone gives the same")
}

func TestAnotherGameNeedsNoCodeOfItsOwn(t *testing.T) {
	m := capturetest.Play(t, capturetest.Script{Game: arena.Game, Link: "far"})
	r := readAll(t, m, m.Packets)
	assert.Empty(t, r.Reasons)
	assert.Greater(t, r.shown, 300)
}

func TestABadLinkIsMeasured(t *testing.T) {
	m := capturetest.Play(t, capturetest.Script{
		Bots: 2, Seconds: 15, Link: "rtt=120ms,loss=10%,reorder=3%,duplicate=3%,corrupt=1%",
		Each: func(tick int, m *capturetest.Match) {
			if tick == 300 {
				m.Hosts[0].Move()
			}
		},
	})
	r := readAll(t, m, m.Packets)
	assert.Zero(t, r.unknown, "a capture at the server has every snapshot")
	assert.Positive(t, r.Duplicates)
	assert.Equal(t, map[string]int{"damaged, or the wrong key": r.Undecodable}, r.Reasons)
	require.Len(t, r.PerConnection, 2)
	assert.Positive(t, *r.PerConnection[0].Down.Resends+*r.PerConnection[1].Down.Resends)
	for _, c := range r.PerConnection {
		i := slices.IndexFunc(m.Hosts, func(h *netsim.Host) bool { return h.Addr() == c.Client })
		link := m.Bots[i].Stats().Link
		assert.InDelta(t, 120, *c.RTTMsP50, 3)
		assert.InDelta(t, 100*float64(link.PacketsMissed)/float64(link.PacketsMissed+link.PacketsReceived), *c.Down.LossPct, 1)
		assert.InDelta(t, 100*float64(c.Up.Missing)/float64(c.Up.Missing+c.Up.Packets), *c.Up.LossPct, 1)
		assert.InDelta(t, 11, *c.Up.LossPct, 4)
		assert.Zero(t, c.Down.Missing)
		assert.Positive(t, c.Up.Reordered)
		assert.InDelta(t, 9, *c.BaselineAgeMean, 2)
		assert.Equal(t, 1-i, c.AddressChanges)
	}
}

func TestWithoutKeysConnectionsAndSizesStillShow(t *testing.T) {
	m := crowd(t)
	for name, packets := range map[string][]capturetest.Packet{"whole": m.Packets, "late": m.Packets[2000:]} {
		holed := slices.Delete(slices.Clone(packets), 1000, 1360)
		r := read(t, &m.Truth, capturetest.File(t, nil, holed), dissect.Filter{})
		assert.Equal(t, len(holed), r.TickwirePackets, name)
		assert.Equal(t, map[string]int{"no key": len(holed) - r.ClearPackets}, r.Reasons, name)
		assert.Contains(t, r.Notes[0], "--keylog")
		require.Len(t, r.PerConnection, 6, name)
		missing := 0
		for _, c := range r.PerConnection {
			assert.Nil(t, c.RTTMsP50)
			assert.Nil(t, c.Down.LossPct)
			assert.Equal(t, [4]*int{}, [4]*int{c.Snapshots, c.Inputs, c.Up.Resends, c.Down.Resends}, "what could not be counted is not 0")
			assert.Greater(t, *c.Down.KbitS, 20.0)
			missing += c.Up.Missing + c.Down.Missing
		}
		assert.Equal(t, 360, missing, name)
	}
}

func TestWithoutKeysAFlippedBitIsNoGap(t *testing.T) {
	m := crowd(t)
	packets := slices.Clone(m.Packets[:1000])
	packets[500].Data = slices.Clone(packets[500].Data)
	packets[500].Data[5] ^= 0x20 // of its number
	missing := 0
	for _, c := range read(t, &m.Truth, capturetest.File(t, nil, packets), dissect.Filter{}).PerConnection {
		missing += c.Up.Missing + c.Down.Missing
		assert.Zero(t, c.Up.Reordered+c.Down.Reordered)
	}
	assert.Equal(t, 1, missing)
}

func TestOtherTrafficIsPassedOver(t *testing.T) {
	m, random := crowd(t), rand.NewChaCha8([32]byte{})
	packets := slices.Clone(m.Packets[:500])
	for i := range 5000 {
		junk := make([]byte, i%200)
		_, _ = random.Read(junk)
		if i%2 == 0 && len(junk) > 0 {
			junk[0] = 0xb8 + byte(i/2%6) // one of our marks
		}
		packets = append(packets, capturetest.Packet{At: m.Packets[0].At, From: m.Packets[0].From, To: netip.MustParseAddrPort("192.0.2.9:53"), Data: junk})
	}
	r := readAll(t, m, packets)
	assert.Equal(t, []int{5500, 500, 6}, []int{r.UDPDatagrams, r.TickwirePackets, r.Connections})
}

func TestEachPacketTwiceCountsOnce(t *testing.T) {
	m := crowd(t)
	var twice []capturetest.Packet
	for _, p := range m.Packets[:1000] {
		again := p
		again.At = p.At.Add(5 * time.Microsecond)
		twice = append(twice, p, again)
	}
	once, r := readAll(t, m, m.Packets[:1000]), readAll(t, m, twice)
	assert.Equal(t, 1000+once.Duplicates, r.Duplicates)
	assert.Equal(t, once.PerConnection, r.PerConnection)
	delete(r.Bits, "duplicate")
	assert.Equal(t, once.Bits, r.Bits)
}

func TestACaptureThatStartsLateShowsOnlyWhatItKnows(t *testing.T) {
	m := capturetest.Play(t, capturetest.Script{Bots: 12, Seconds: 8, Params: map[string]int{"map": 600}})
	late := m.Packets[len(m.Packets)/4:]
	r := readAll(t, m, late)
	assert.Equal(t, len(late), r.Decrypted)
	assert.Equal(t, map[string]int{"baseline not captured": r.Undecodable}, r.Reasons)
	assert.Positive(t, r.unknown)
	assert.Positive(t, r.shown, "what comes into view later is known")
	assert.NotEmpty(t, r.find("input"))
	assert.Nil(t, r.PerConnection[0].HandshakeMs)
	assert.InDelta(t, 20, *r.PerConnection[0].RTTMsP50, 1)
	assert.Zero(t, *r.PerConnection[0].Down.LossPct)

	var keysAlone []byte
	for line := range bytes.Lines(m.KeyLog.Bytes()) {
		if !bytes.HasPrefix(line, []byte("TICKWIRE_SETUP")) {
			keysAlone = append(keysAlone, line...)
		}
	}
	r = read(t, &m.Truth, capturetest.File(t, keysAlone, late), dissect.Filter{})
	assert.Equal(t, map[string]int{"schema not captured": r.Undecodable}, r.Reasons)
	assert.Zero(t, r.shown+r.unknown)

	r = read(t, &m.Truth, capturetest.File(t, keysAlone, late[:100]), dissect.Filter{Players: []int{1}})
	assert.Contains(t, r.Notes[0], "--connection")
}

func TestACaptureWithHolesNeverGuesses(t *testing.T) {
	m := crowd(t)
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := readAll(t, m, slices.DeleteFunc(slices.Clone(m.Packets), func(capturetest.Packet) bool { return random.IntN(30+300*int(seed)) == 0 }))
		assert.NotContains(t, r.Reasons, "malformed message")
		assert.Positive(t, r.Reasons["baseline not captured"])
		assert.Positive(t, r.shown)
		assert.Zero(t, *r.PerConnection[0].Down.LossPct, "what the capture dropped was not lost")
	}
}

func TestACutFileKeepsWhatCameBefore(t *testing.T) {
	file := crowd(t).File(t)
	d := dissect.NewDecoder(dissect.Options{})
	assert.ErrorIs(t, d.Read(bytes.NewReader(file[:len(file)/2|1])), capture.ErrCut)
	s := d.Summary()
	assert.True(t, s.Truncated)
	assert.Greater(t, s.Decrypted, 1000)
}

func TestKeyLogsAsPeopleKeepThem(t *testing.T) {
	m := crowd(t)
	file, log := capturetest.File(t, nil, m.Packets[:600]), m.KeyLog.String()
	lines := strings.SplitAfter(log, "\n")
	for name, text := range map[string]string{
		"from Windows":     "\uFEFF" + strings.ReplaceAll(log, "\n", "\r\n"),
		"in UTF-16":        "\xff\xfe" + strings.Join(strings.Split(log, ""), "\x00") + "\x00",
		"among others":     "# mine\nCLIENT_RANDOM 00 11\n\n" + log,
		"no final newline": strings.TrimSpace(strings.Join(lines[:7], "")),
	} {
		assert.Empty(t, read(t, &m.Truth, file, dissect.Filter{}, strings.NewReader(text)).Reasons, name)
	}

	d := dissect.NewDecoder(dissect.Options{})
	assert.ErrorContains(t, d.AddKeys(strings.NewReader("\n"+lines[1][:50]+"\n")), "line 2")

	var growing bytes.Buffer
	growing.WriteString(log[:len(lines[0])+20])
	require.NoError(t, d.AddKeys(&growing))
	growing.WriteString(log[len(lines[0])+20:])
	require.NoError(t, d.Read(bytes.NewReader(file)))
	assert.Empty(t, d.Summary().Reasons, "a log that is still being written")

	wrong := lines[1][:20] + strings.Repeat("0", 64) + " " + strings.Repeat("0", 64)
	r := read(t, &m.Truth, file, dissect.Filter{}, strings.NewReader(wrong))
	assert.Zero(t, r.Decrypted)
	assert.Contains(t, r.Reasons, "damaged, or the wrong key")
}

func TestFiltersPickPacketsAndTheirBits(t *testing.T) {
	m := crowd(t)
	file := m.File(t)
	r := read(t, &m.Truth, file, dissect.Filter{Players: []int{2}, From: dissect.AtTime(time.Second), To: dissect.AtTime(2 * time.Second)})
	assert.InDelta(t, 120, len(r.packets), 3)
	assert.Zero(t, r.unknown, "the packets left out are still followed")
	require.Len(t, r.PerConnection, 1)
	assert.Equal(t, 2, *r.PerConnection[0].Player)

	snapshots := read(t, &m.Truth, file, dissect.Filter{From: dissect.AtTick(100), To: dissect.AtTick(101)}).find("snapshot")
	require.Len(t, snapshots, 12)
	assert.EqualValues(t, 100, snapshots[0].About.Get("tick"))
	assert.EqualValues(t, 101, snapshots[11].About.Get("tick"))

	r = read(t, &m.Truth, file, dissect.Filter{Record: 777})
	require.Len(t, r.packets, 1)
	assert.Equal(t, m.Packets[776].From, r.packets[0].From)
}

type wasteful struct {
	Wide   int32  `net:"min=-1000000,max=1000000"`
	Snug   uint8  `net:"max=15"`
	Coarse uint16 `net:"max=1023"`
	Same   uint8
}

func TestWasteIsPointedOut(t *testing.T) {
	type world struct{ Rows game.Table[wasteful] }
	ticks := 0
	m := capturetest.Play(t, capturetest.Script{Game: game.Game[world, struct{ Go bool }]{
		Name: "waste", TickRate: 60,
		Join: func(_ *game.Step, w *world, p game.Player) { w.Rows.Add(p, wasteful{Same: 7}) },
		Update: func(_ *game.Step, w *world) {
			ticks++
			for id := range w.Rows.All() {
				*w.Rows.Edit(id) = wasteful{int32(ticks % 10), uint8(ticks % 16), uint16(ticks % 128 * 8), 7}
			}
		},
	}})
	hints := map[string]string{}
	for _, h := range readAll(t, m, m.Packets).Hints {
		hints[h.Name] = h.Text
	}
	assert.Contains(t, hints["table.Rows.Wide"], "holds 0 to 9, which needs 4")
	assert.Contains(t, hints["table.Rows.Coarse"], "multiples of 8")
	assert.Contains(t, hints["table.Rows.Same"], "is 7 throughout")
	assert.NotContains(t, hints, "table.Rows.Snug")
}

func TestASmallSnapLengthLeavesHeadersAndSizes(t *testing.T) {
	m := crowd(t)
	whole := readAll(t, m, m.Packets[:800])
	r, err := pcapgo.NewNgReader(bytes.NewReader(capturetest.File(t, nil, m.Packets[:800])), pcapgo.DefaultNgReaderOptions)
	require.NoError(t, err)
	var file bytes.Buffer
	w := pcapgo.NewWriterNanos(&file)
	const snap = 28 + 20
	require.NoError(t, w.WriteFileHeader(snap, r.LinkType()))
	for data, info, err := r.ReadPacketData(); err == nil; data, info, err = r.ReadPacketData() {
		info.CaptureLength = min(len(data), snap)
		require.NoError(t, w.WritePacket(info, data[:info.CaptureLength]))
	}
	cut := read(t, &m.Truth, file.Bytes(), dissect.Filter{}, bytes.NewReader(m.KeyLog.Bytes()))
	assert.Equal(t, map[string]int{"cut by the snap length": whole.Decrypted}, cut.Reasons)
	assert.Contains(t, cut.Notes[0], "-s 0")
	assert.Equal(t, whole.PerConnection[0].Down.Bytes, cut.PerConnection[0].Down.Bytes)
}

func TestAMatchOnANarrowPathIsReadToTheLastBit(t *testing.T) {
	m := capturetest.Play(t, capturetest.Script{Bots: 2, Seconds: 4, Link: "clean,mtu=528"})
	// Only what passed the tunnel, as a capture at the clients has it.
	passed := slices.DeleteFunc(slices.Clone(m.Packets), func(p capturetest.Packet) bool { return len(p.Data) > 528 })
	assert.NotEmpty(t, readAll(t, m, m.Packets).find("padding"))
	r := readAll(t, m, passed)
	assert.NotEmpty(t, r.find("slice"))
	assert.Len(t, r.find("welcome"), 2)
	assert.Greater(t, r.shown, 100)
}
