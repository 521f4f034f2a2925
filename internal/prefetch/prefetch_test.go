package prefetch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnyRequestIsHarmless(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		var onStack [3]byte
		Bytes(&onStack, 1<<16)
		Bytes(nil, 0)
		Bytes((*int)(nil), 64)
	}))
}
