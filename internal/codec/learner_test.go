package codec_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/schema"
)

func TestLearningFindsWhatTheRulesDo(t *testing.T) {
	m := runners(t, 8, 9*tickRate)
	versions := m.learn(3)
	before, after := m.spend(t, versions[0], 3), m.spend(t, last(versions), 3)
	t.Logf("bits a row before: %v\nafter: %v", before, after)
	assert.Less(t, after[""], 0.6*before[""])
	assert.Less(t, after["Vel.Z"], before["Vel.Z"]/5, "gravity")
	assert.Less(t, after["Cooldown"], before["Cooldown"]/10, "a timer")
	assert.Less(t, after["Flags"], before["Flags"]/10, "a bit that flips")
	assert.Less(t, after["Ground"], before["Ground"]/5, "a few values")
	assert.Less(t, after["Yaw"], 7.5, "an angle that crosses zero")
	assert.Less(t, after["Pos.X"], 1.5, "a position that follows its rate")
	for i, c := range versions {
		assert.EqualValues(t, i, c.Version)
	}
}

func TestALongMatchKeepsAdaptingAndOtherwiseLeavesTheCodesAlone(t *testing.T) {
	m := runners(t, 1, 1)
	base, cur := m.rows[0][0], slices.Clone(m.rows[0][0])
	pitch := m.schema.Tables[0].Row.Index("Pitch")
	c, l := codec.Default(m.schema, 10), codec.NewLearner(m.schema, 10)
	play := func(value int32, seconds int) (versions uint32, bits int) {
		cur[pitch], versions = value, c.Version
		for range seconds * 10 {
			for range 16 {
				l.Observe(0, schema.All, base, cur, 2)
			}
			if next := l.Propose(c); next != nil {
				c = next
			}
		}
		var w bitstream.Writer
		c.Encode(&w, 0, schema.All, base, cur, 2)
		return c.Version - versions, w.Len()
	}
	versions, bits := play(500, 1200)
	assert.EqualValues(t, 1, versions)
	assert.LessOrEqual(t, bits, 2)
	versions, bits = play(-321, 140)
	assert.NotZero(t, versions)
	assert.LessOrEqual(t, bits, 3)
}

func TestOnlyANewVersionAllocates(t *testing.T) {
	m := runners(t, 8, 5*tickRate)
	c, l := codec.Default(m.schema, tickRate), codec.NewLearner(m.schema, tickRate)
	w, out := bitstream.NewWriter(make([]byte, 99)), make([]int32, len(m.rows[0][0]))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var before, after runtime.MemStats
	for tick := range m.rows {
		runtime.ReadMemStats(&before)
		m.each(tick, 3, func(base, cur []int32) {
			w.Reset()
			c.Encode(w, 0, schema.All, base, cur, 3)
			c.Decode(bitstream.NewReader(w.Bytes()), 0, schema.All, base, out, 3)
			l.Observe(0, schema.All, base, cur, 3)
		})
		next := l.Propose(c)
		if runtime.ReadMemStats(&after); next != nil {
			c = next
		} else {
			require.Equal(t, before.Mallocs, after.Mallocs, "tick %d", tick)
		}
	}
	assert.NotZero(t, c.Version)
}

func BenchmarkRow(b *testing.B) {
	const age = 3
	m := runners(b, 100, 9*tickRate)
	c := last(m.learn(age))
	w, out := bitstream.NewWriter(make([]byte, 1<<20)), make([]int32, len(m.rows[0][0]))
	l, rows := codec.NewLearner(m.schema, tickRate), float64(100*(len(m.rows)-age))
	run := func(name string, visit func(base, cur []int32), start, endTick func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				start()
				for tick := age; tick < len(m.rows); tick++ {
					m.each(tick, age, visit)
					endTick()
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
			b.ReportMetric(float64(w.Len())/rows, "bits/row")
		})
	}
	encode := func(base, cur []int32) { c.Encode(w, 0, schema.All, base, cur, age) }
	for tick := age; tick < len(m.rows); tick++ {
		m.each(tick, age, encode)
	}
	r := bitstream.NewReader(w.Bytes())
	run("encode", encode, w.Reset, func() {})
	run("decode", func(base, _ []int32) { c.Decode(r, 0, schema.All, base, out, age) }, r.Reset, func() {})
	// The first seconds of a match, in which rounds of learning are closest together.
	run("learn", func(base, cur []int32) { l.Observe(0, schema.All, base, cur, age) },
		func() { b.StopTimer(); l = codec.NewLearner(m.schema, tickRate); b.StartTimer() }, func() { l.Propose(c) })
	require.NoError(b, r.Err())
}
