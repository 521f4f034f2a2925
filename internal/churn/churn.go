// Package churn says how bots come and go, so that a load test and a simulation do it alike.
package churn

import (
	"math/rand/v2"
	"time"
)

// Stay returns how long a bot plays: the mean, give or take a half.
func Stay(mean time.Duration, random *rand.Rand) time.Duration {
	return time.Duration(float64(mean) * (0.5 + random.Float64()))
}

// Pause returns how long a bot's place stays empty after it has left, so that a full server has freed the seat.
func Pause(rtt time.Duration) time.Duration { return 500*time.Millisecond + 2*rtt }
