package intmap_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/internal/intmap"
)

func TestMapAgreesWithGos(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		keys := make([]uint32, 1+random.IntN(60))
		for i := range keys {
			keys[i] = max(1, random.Uint32()>>random.IntN(32))
		}
		var m intmap.Map
		model := map[uint32]int{}
		for step := range 300 {
			switch key := keys[random.IntN(len(keys))]; random.IntN(20) {
			case 0:
				m.Reserve(random.IntN(40))
			case 1, 2, 3, 4, 5, 6:
				m.Delete(key)
				delete(model, key)
			default:
				m.Set(key, step)
				model[key] = step
			}
			for _, key := range append(keys, 0) {
				want, ok := model[key]
				if !ok {
					want = -1
				}
				if got := m.Get(key); got != want {
					t.Fatalf("seed %d, step %d: key %d has %d, not %d", seed, step, key, got, want)
				}
			}
		}
	}
}

func TestKeysComeAndGoWithoutAllocating(t *testing.T) {
	var m intmap.Map
	m.Reserve(101)
	key := uint32(100)
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		for range 10_000 {
			key++
			m.Set(key, 1)
			m.Delete(key - 100)
		}
	}))
}
