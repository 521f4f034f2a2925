package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/server"
)

func TestCommandsGoWhileTheProgramOnlyPolls(t *testing.T) {
	heard := 0
	sc := newScene(t, server.Config{}, func(g *game.Game[pitch, keys]) {
		g.Commands = append(g.Commands, game.On(func(*game.Step, *pitch, game.Player, whoosh) { heard++ }))
	})
	g := sc.join("clean")
	g.Frozen = true
	for range 100 {
		_, err := g.Send(whoosh{})
		require.NoError(t, err)
		require.NoError(t, g.Poll(sc.Now(), g.Link))
		sc.run(50 * time.Millisecond)
	}
	assert.Equal(t, 100, heard)
}
