package arena

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

func TestBotsPlayOverABadLink(t *testing.T) { sim.Check(t, Game, "awful") }

func TestTenBotsTakeUnder20KbitsAndNeedNoCorrection(t *testing.T) {
	link, err := netsim.Parse("clean")
	require.NoError(t, err)
	r, err := sim.Run(t.Context(), Game, sim.Config{Bots: 10, Duration: 10 * time.Second, Link: link})
	require.NoError(t, err)
	assert.Less(t, *r.DownKbitS, 20.0)
	assert.InDelta(t, 20, *r.SnapshotsPerS, 0.5)
	assert.Zero(t, *r.MispredictedPct)
}

func TestRestingFoodCostsNoBits(t *testing.T) {
	bytesFor := func(food int) int64 {
		still := Game
		still.Act = nil
		m, err := sim.NewMatch(still, server.Config{Params: map[string]int{"food": food, "hazards": 0}})
		require.NoError(t, err)
		p, err := m.Join(netsim.Profile{}, client.Config{})
		require.NoError(t, err)
		require.NoError(t, m.Run(5*time.Second))
		require.Equal(t, food, p.World().(*World).Food.Len())
		before := m.Server.Stats().BytesOut
		require.NoError(t, m.Run(2*time.Second))
		return m.Server.Stats().BytesOut - before
	}
	assert.Equal(t, bytesFor(0), bytesFor(1000))
}
