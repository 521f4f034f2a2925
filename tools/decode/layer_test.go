package decode_test

import (
	"bytes"
	"fmt"
	"net/netip"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/need"
	"github.com/tickwire/tickwire/internal/packet"
	"github.com/tickwire/tickwire/tools/decode"
	"github.com/tickwire/tickwire/tools/internal/capture/capturetest"
)

var (
	_ gopacket.DecodingLayer    = (*decode.Layer)(nil)
	_ gopacket.ApplicationLayer = (*decode.Layer)(nil)
)

func TestGopacketsOwnReaderCanFeedADecoder(t *testing.T) {
	m := crowd(t)
	file := capturetest.File(t, nil, m.Packets[:800])
	r, err := pcapgo.NewNgReader(bytes.NewReader(file), pcapgo.DefaultNgReaderOptions)
	require.NoError(t, err)
	layers.RegisterUDPPortLayerType(layers.UDPPort(m.Packets[0].To.Port()), decode.LayerType)
	d := decode.NewDecoder(decode.Options{})
	require.NoError(t, d.AddKeys(bytes.NewReader(m.KeyLog.Bytes())))
	for p := range gopacket.NewPacketSource(r, r.LinkType()).Packets() {
		require.IsType(t, &decode.Layer{}, p.ApplicationLayer())
		d.Decode(p)
	}
	assert.Equal(t, readAll(t, m, m.Packets[:800]).Summary, d.Summary())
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
	cut := read(t, &m.Truth, file.Bytes(), decode.Filter{}, bytes.NewReader(m.KeyLog.Bytes()))
	assert.Equal(t, map[string]int{"cut by the snap length": whole.Decrypted}, cut.Reasons)
	assert.Contains(t, cut.Notes[0], "-s 0")
	assert.Equal(t, whole.PerConnection[0].Down.Bytes, cut.PerConnection[0].Down.Bytes)
}

func TestWiresharkReadsTheClearPartAsWeDo(t *testing.T) {
	tshark, m := need.Program(t, "tshark"), crowd(t)
	packets := slices.Clone(m.Packets[:200])
	for i, p := range packets { // a port that the dissector is not told of
		move := func(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr(), 39_999) }
		if packets[i].To = move(p.To); p.From == m.Packets[0].To {
			packets[i].From, packets[i].To = move(p.From), p.To
		}
	}
	header, _ := packet.ParseHeader(packets[199].Data)
	header.Long, header.Low = true, 4_000_000_000
	for _, data := range [][]byte{
		append(header.Append(nil), make([]byte, 20)...),
		packet.AppendReset(nil, header.ID, [packet.ResetTokenLen]byte{}),
		(&packet.Handshake{Kind: packet.WrongVersion, Version: 1, Offered: 9}).Append(nil),
		[]byte("none of ours"),
	} {
		p := packets[199]
		p.Data = data
		packets = append(packets, p)
	}

	var want strings.Builder
	for _, p := range packets {
		var l decode.Layer
		if l.DecodeFromBytes(p.Data, nil) == nil {
			fmt.Fprint(&want, int(packet.Classify(p.Data)))
		}
		if want.WriteString(","); l.Connection != 0 {
			fmt.Fprintf(&want, "0x%08x", l.Connection)
		}
		if want.WriteString(","); l.Kind == "data" {
			fmt.Fprint(&want, l.Number)
		}
		want.WriteString(",\n") // and no error from Lua
	}
	cmd := exec.Command(tshark, "-r-", "-Xlua_script:tickwire.lua", "-Tfields", "-Eseparator=,",
		"-etickwire.kind", "-etickwire.connection", "-etickwire.number", "-e_ws.lua.error")
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(capturetest.File(t, nil, packets)), &stderr
	got, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	assert.Equal(t, want.String(), string(got))
}
