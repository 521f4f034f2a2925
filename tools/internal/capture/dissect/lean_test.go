package dissect_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/tools/internal/capture/capturetest"
	"github.com/tickwire/tickwire/tools/internal/capture/dissect"
)

func TestASteadyRoyalePacketSpendsFewBitsOnFraming(t *testing.T) {
	m := crowd(t)
	r := read(t, &m.Truth, m.File(t), dissect.Filter{From: dissect.AtTime(3 * time.Second)})
	each := func(prefix, kind string) (bits float64) {
		for name, n := range r.Bits {
			if strings.HasPrefix(name, prefix) {
				bits += float64(n) / float64(len(r.find(kind)))
			}
		}
		return bits
	}
	assert.Less(t, each("input.", "inputs"), 36.0)
	assert.Less(t, each("snapshot.", "snapshot"), 24.0)
	assert.Less(t, each("table.Round.(framing)", "snapshot"), 1.0, "a table that mostly rests")
}

func TestALongFramesSecondPacketIsReadAsAResend(t *testing.T) {
	m := capturetest.Play(t, capturetest.Script{Bots: 1, Seconds: 4, Hitch: 150})
	r := readAll(t, m, m.Packets)
	assert.Empty(t, r.Reasons)
	assert.InDelta(t, m.Bots[0].Stats().Inputs, *r.PerConnection[0].Inputs, 1)
	resent := slices.DeleteFunc(r.find("input"), func(it dissect.Item) bool {
		return it.About.Get("resent") == nil || it.About.Get("number").(uint32) < 130
	})
	assert.GreaterOrEqual(t, len(resent), 5)
}

// After any hole, an input or a snapshot's header is shown as the whole capture shows it, or not at all.
func TestShortFormsAfterAHoleAreRightOrUnknown(t *testing.T) {
	m := capturetest.Play(t, capturetest.Script{Bots: 1, Seconds: 8})
	show := func(packets []capturetest.Packet) map[[2]any][]dissect.Fields {
		r, shown := readAll(t, m, packets), map[[2]any][]dissect.Fields{}
		assert.NotContains(t, r.Reasons, "malformed message")
		for _, it := range slices.Concat(r.find("input"), r.find("snapshot")) {
			if it.About.Get("resent") == nil {
				shown[[2]any{it.Kind, it.About.Get("number")}] = []dissect.Fields{it.About, it.New}
			}
		}
		return shown
	}
	whole := show(m.Packets)
	for _, ticks := range []int{1, 3, 15, 16, 17, 24, 31, 32, 33, 48, 62, 63, 64, 65, 66, 128} {
		holed := show(slices.Delete(slices.Clone(m.Packets), 400, 400+2*ticks))
		assert.GreaterOrEqual(t, len(holed), len(whole)-2*(ticks+64), "a hole of %d ticks", ticks)
		for key, got := range holed {
			require.Equal(t, whole[key], got, "a hole of %d ticks", ticks)
		}
	}
}
