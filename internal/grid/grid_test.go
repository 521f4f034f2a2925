package grid_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tickwire/tickwire/internal/grid"
)

// compare compares the distance from p to q with r.
func compare(p, q grid.Point, r int64) int {
	square := func(n int64) *big.Int { return new(big.Int).Mul(big.NewInt(n), big.NewInt(n)) }
	sum := square(int64(p.X) - int64(q.X))
	return sum.Add(sum, square(int64(p.Y)-int64(q.Y))).Cmp(square(r))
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
			"ring": func(t *rapid.T) {
				p, inner, outer := point.Draw(t, "centre"), radius.Draw(t, "inner"), radius.Draw(t, "outer")
				var want []int32
				for i, q := range model {
					if compare(p, q, inner) >= 0 && compare(p, q, outer) <= 0 {
						want = append(want, int32(i))
					}
				}
				require.ElementsMatch(t, want, g.Ring(nil, p, inner, outer))
			},
			"near": func(t *rapid.T) {
				p, r := point.Draw(t, "centre"), radius.Draw(t, "radius")
				var want []int32
				for i, q := range model {
					if compare(p, q, r) <= 0 {
						want = append(want, int32(i))
					}
				}
				require.ElementsMatch(t, want, g.Near(nil, p, r))
			},
		})
	})
}

func TestCrowdedCellsKeepEveryItem(t *testing.T) {
	const items, extent = 300, 200 // a few cells, each a chain of many blocks
	random, g, model := rand.New(rand.NewPCG(1, 0)), grid.New(items, 100), map[int32]grid.Point{}
	point := func() grid.Point { return grid.Point{X: random.Int32N(extent), Y: random.Int32N(extent)} }
	for step := range 20_000 {
		if i := random.Int32N(items); random.IntN(10) < []int{1, 9}[step/2000%2] {
			g.Remove(int(i))
			delete(model, i)
		} else {
			model[i] = point()
			g.Put(int(i), model[i])
		}
		if step%20 == 0 {
			p, r := point(), random.Int64N(extent)
			var want []int32
			for i, q := range model {
				if p.Within(q, r) {
					want = append(want, i)
				}
			}
			require.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(g.Near(nil, p, r))))
		}
	}
}
