package transport

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryKindOfChannelCarriesMessagesBothWays(t *testing.T) {
	w := newWorld(t, Config{})
	client, server := w.pair()
	for channel := range fourKinds {
		for _, text := range []string{"", "a", string(noiseBytes(client.MaxMessage(chUnreliable)))} {
			w.send(client, channel, text)
			w.send(server, channel, text)
			w.run(100 * ms)
			for _, c := range []*Conn{client, server} {
				m, ok := c.Receive()
				require.True(t, ok)
				assert.Equal(t, channel, m.Channel)
				assert.Equal(t, text, string(m.Data))
				assert.Empty(t, drainText(c))
			}
		}
	}
}

func TestOrderedMessagesSurviveHeavyLoss(t *testing.T) {
	w := newWorld(t, Config{})
	w.tap = randomLoss(30)
	client, server := w.pair()
	var sent, got []string
	w.run(5*time.Second, func() {
		sent = append(sent, fmt.Sprint(len(sent), string(noiseBytes(len(sent)*37%3000))))
		w.send(client, chOrdered, sent[len(sent)-1])
	})
	w.until(30*time.Second, func() bool { got = append(got, drainText(server)...); return len(got) >= len(sent) })
	assert.True(t, assert.ObjectsAreEqual(sent, got))
	client.Finish(Reason{Code: CodeApp, Text: "bye"})
	w.until(5*time.Second, func() bool { return server.Err() != nil })
	assert.Equal(t, Reason{Code: CodeApp, Text: "bye", Remote: true}, server.Err())
}
