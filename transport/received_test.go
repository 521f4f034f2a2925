package transport

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tickwire/tickwire/internal/packet"
)

func TestTheReplayWindowAgreesWithASet(t *testing.T) {
	steps := rapid.OneOf(rapid.IntRange(-3, 2), rapid.IntRange(-1100, 1100), rapid.IntRange(-1026, -1022))
	rapid.Check(t, func(t *rapid.T) {
		var w replayWindow
		set := map[packet.Number]bool{}
		for _, step := range rapid.SliceOfN(steps, 1, 200).Draw(t, "steps") {
			n := packet.Number(max(int(w.next)+step, 0))
			require.Equal(t, set[n] || n+replaySpan < w.next, w.seen(n))
			if !w.seen(n) {
				w.add(n)
				set[n] = true
			}
		}
	})
}

// The acks that left before the late packet came must not be taken to have told of it.
func TestALatePacketIsAcknowledgedThoughTheNextAcksAreLost(t *testing.T) {
	w := newWorld(t, Config{})
	w.delay = 100 * ms
	client, server := w.pair()
	play := func() {
		w.send(client, chUnreliable, "input")
		w.send(server, chUnreliable, "snapshot")
	}
	w.run(time.Second, play)
	arrives := w.now.Add(tick + w.delay + 190*ms)
	delayed := false
	w.tap = func(p *transit) bool {
		if p.to == serverAddr && !delayed {
			p.due, delayed = arrives, true
		}
		return p.to == serverAddr || w.now.Before(arrives) || w.now.After(arrives.Add(100*ms))
	}
	w.run(400*ms, play)
	assert.EqualValues(t, 1, client.Stats().PacketsLost)
	w.run(time.Second, play)
	assert.Zero(t, client.Stats().PacketsLost)
}
