package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/game/examples/kickoff"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/sim"
)

type onlooker struct{}

func (onlooker) Record(*replica.Call) {}

func swarm(t testing.TB, rules game.Rules, config server.Config, spec string, recorder client.Recorder) (*sim.Match, []*sim.Player) {
	m, err := sim.NewMatch(rules, config)
	require.NoError(t, err)
	bots := make([]*sim.Player, config.MaxPlayers)
	for i := range bots {
		bots[i], err = m.Join(link(t, spec), client.Config{Bot: true, BotSeed: uint64(i), Recorder: recorder})
		require.NoError(t, err)
	}
	return m, bots
}

// A bot that nobody records blends only the rows that it reads.
func TestBotsPlayTheSameWhetherOrNotEveryRowIsDrawn(t *testing.T) {
	for rules, params := range map[game.Rules]map[string]int{&royale.Game: {"map": 400}, &kickoff.Game: nil} {
		outcome := func(recorder client.Recorder) (uint64, client.Stats) {
			m, bots := swarm(t, rules, server.Config{MaxPlayers: 8, Params: params}, "mobile", recorder)
			require.NoError(t, m.Run(15*time.Second))
			return m.Server.StateHash(), bots[0].Stats()
		}
		hash, stats := outcome(onlooker{})
		lazyHash, lazyStats := outcome(nil)
		assert.Equal(t, hash, lazyHash)
		assert.Equal(t, stats, lazyStats)
	}
}
