package prefetch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAskingForAnyMemoryNeitherFaultsNorAllocates(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		Value((*[4096]byte)(nil))
		Slice([]int{1, 2, 3})
		Slice([]int(nil))
	}))
}
