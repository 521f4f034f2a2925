package grid_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tickwire/tickwire/internal/grid"
)

func within(p, q grid.Point, r int64) bool {
	square := func(n int64) *big.Int { return new(big.Int).Mul(big.NewInt(n), big.NewInt(n)) }
	sum := square(int64(p.X) - int64(q.X))
	return sum.Add(sum, square(int64(p.Y)-int64(q.Y))).Cmp(square(r)) <= 0
}

func TestGridFindsWhatAScanFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		extent := rapid.SampledFrom([]int32{10, 1000, math.MaxInt32}).Draw(t, "extent")
		point := rapid.Custom(func(t *rapid.T) grid.Point {
			axis := rapid.Int32Range(-extent-1, extent)
			return grid.Point{X: axis.Draw(t, "x"), Y: axis.Draw(t, "y")}
		})
		radius, item := rapid.Int64Range(0, int64(extent)), rapid.IntRange(0, 20)
		g, model := grid.New(item.Draw(t, "items"), radius.Draw(t, "usual radius")), map[int]grid.Point{}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				i, p := item.Draw(t, "item"), point.Draw(t, "at")
				g.Put(i, p)
				model[i] = p
			},
			"remove": func(t *rapid.T) {
				i := item.Draw(t, "item")
				g.Remove(i)
				delete(model, i)
			},
			"at": func(t *rapid.T) {
				i := item.Draw(t, "item")
				want, there := model[i]
				got, filed := g.At(i)
				require.True(t, filed == there && (!there || got == want))
			},
			"near": func(t *rapid.T) {
				p, r := point.Draw(t, "centre"), radius.Draw(t, "radius")
				var want []int32
				for i, q := range model {
					if within(p, q, r) {
						want = append(want, int32(i))
					}
				}
				require.ElementsMatch(t, want, g.Near(nil, p, r))
			},
		})
	})
}
