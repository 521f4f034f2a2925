package pace

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSleepNeverEndsEarlyAndAllocatesNothing(t *testing.T) {
	var s Sleeper
	defer s.Close()
	ctx, early := t.Context(), 0
	allocs := testing.AllocsPerRun(50, func() {
		deadline := time.Now().Add(300 * time.Microsecond)
		if s.Until(ctx, deadline) != nil || time.Now().Before(deadline) {
			early++
		}
	})
	assert.Zero(t, early)
	assert.Zero(t, allocs)
	assert.NoError(t, s.Until(ctx, time.Now().Add(-time.Hour)))
}

func TestWakeEndsOneSleepWhetherItComesBeforeOrDuring(t *testing.T) {
	var s Sleeper
	defer s.Close()
	s.Wake()
	require.NoError(t, s.Until(t.Context(), time.Time{}))
	for range 500 {
		go s.Wake()
		require.NoError(t, s.Until(t.Context(), time.Time{}))
	}
	deadline := time.Now().Add(5 * time.Millisecond)
	require.NoError(t, s.Until(t.Context(), deadline))
	assert.False(t, time.Now().Before(deadline))
}

func TestContextAndCloseEndASleep(t *testing.T) {
	var s Sleeper
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	require.ErrorIs(t, s.Until(ctx, time.Time{}), context.DeadlineExceeded)

	time.AfterFunc(time.Millisecond, s.Close)
	var err error
	for err == nil {
		err = s.Until(t.Context(), time.Time{})
	}
	require.ErrorIs(t, err, net.ErrClosed)
	require.ErrorIs(t, s.Until(t.Context(), time.Time{}), net.ErrClosed)
}
