package bench_test

import (
	"reflect"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/gametest"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/schema"
)

// A crowd is royale's fighters as their bots move them, with the codes that a server would have learned by the end.
type crowd struct {
	codes *codec.Codes
	lanes int
	rows  []int32 // of the last seconds: a baseline, then its row, and so on
}

const crowdAge = 3

func newCrowd(t testing.TB, players, seconds int) crowd {
	b, err := schema.BindRow(reflect.TypeFor[royale.Fighter]())
	require.NoError(t, err)
	s, hz := &schema.Schema{Tables: []schema.Table{{Row: b.Type}}}, royale.Game.TickRate
	m := gametest.New(t, royale.Game, gametest.Settings{Params: map[string]int{"map": 150, "damage": 0}})
	m.JoinBots(players)
	c, l := crowd{codes: codec.Default(s, hz), lanes: b.Type.Lanes}, codec.NewLearner(s, hz)
	history := map[game.ID][][]int32{}
	for tick := range seconds * hz {
		m.Tick()
		for id, fighter := range m.World.Fighters.All() {
			cur := make([]int32, c.lanes)
			b.Pack(unsafe.Pointer(&fighter), cur)
			if past := history[id]; len(past) >= crowdAge {
				base := past[len(past)-crowdAge]
				if l.Observe(0, schema.All, base, cur, crowdAge); tick >= (seconds-3)*hz {
					c.rows = append(append(c.rows, base...), cur...)
				}
			}
			history[id] = append(history[id], cur)
		}
		if next := l.Propose(c.codes); next != nil {
			c.codes = next
		}
	}
	return c
}

func (c crowd) count() float64 { return float64(len(c.rows) / (2 * c.lanes)) }

func (c crowd) encode(w *bitstream.Writer) {
	for rows := c.rows; len(rows) > 0; rows = rows[2*c.lanes:] {
		c.codes.Encode(w, 0, schema.All, rows[:c.lanes], rows[c.lanes:2*c.lanes], crowdAge)
	}
}

// 256 kbit/s is 4,266 bits a snapshot. Headers and the other tables take about 750, which leaves 35 for each of
// 100 fighters.
func TestARoyaleCrowdFitsItsBandwidth(t *testing.T) {
	c := newCrowd(t, 30, 8)
	var w bitstream.Writer
	c.encode(&w)
	assert.Less(t, float64(w.Len())/c.count(), 35.0)
}

// BenchmarkRoyaleRow reports its best round, which other work on the machine disturbs least.
func BenchmarkRoyaleRow(b *testing.B) {
	c := newCrowd(b, 100, 15)
	w, out := bitstream.NewWriter(make([]byte, 1<<20)), make([]int32, c.lanes)
	c.encode(w)
	r := bitstream.NewReader(w.Bytes())
	run := func(name string, round func()) {
		b.Run(name, func(b *testing.B) {
			best := time.Hour
			for b.Loop() {
				start := time.Now()
				round()
				best = min(best, time.Since(start))
			}
			b.ReportMetric(float64(best)/c.count(), "ns/row")
			b.ReportMetric(float64(w.Len())/c.count(), "bits/row")
		})
	}
	run("encode", func() {
		w.Reset()
		c.encode(w)
	})
	run("decode", func() {
		r.Reset()
		for rows := c.rows; len(rows) > 0; rows = rows[2*c.lanes:] {
			c.codes.Decode(r, 0, schema.All, rows[:c.lanes], out, crowdAge)
		}
	})
	require.NoError(b, r.Err())
}
