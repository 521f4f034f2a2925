package server

import (
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/internal/schema"
)

// NewAt is New for a server that has been up for so many ticks.
func NewAt(rules game.Rules, config Config, tick uint32) (*Server, error) {
	return newAt(rules, config, schema.Tick(tick))
}

// Schedule returns when the loop would start each of n ticks, if tick i took work(i), and how many it gave up.
func Schedule(rate, n int, work func(i int) time.Duration) (starts []time.Duration, skipped int) {
	var zero time.Time
	c, now := schedule{rate: rate}, zero
	for i := range n {
		if c.due().After(now) {
			now = c.due()
		}
		starts, skipped = append(starts, now.Sub(zero)), skipped+c.begin(now)
		now = now.Add(work(i))
	}
	return starts, skipped
}
