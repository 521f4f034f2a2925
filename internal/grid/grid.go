// Package grid finds the items near a point, at a cost that follows how many are near and not how many there are.
package grid

import "math/bits"

// A Point is a place on the ground.
type Point struct{ X, Y int32 }

// Within reports whether q is at most r from p.
func (p Point) Within(q Point, r int64) bool {
	dx, dy := int64(p.X)-int64(q.X), int64(p.Y)-int64(q.Y)
	r = min(r, 1<<31-1)
	return max(dx, -dx, dy, -dy) <= r && dx*dx+dy*dy <= r*r
}

// A Grid files items, numbered from 0, under square cells. The cells wrap around a fixed table, so the world
// needs no bounds and the grid allocates only for a higher item than it has met.
type Grid struct {
	cellBits, sideBits uint
	heads              []int32 // each cell's first item, plus one
	items              []item
}

type item struct {
	at         Point
	next, prev int32 // neighbours in the cell, plus one
	filed      bool
}

// New returns a grid for about the given number of items, which suits searches of about the given radius.
func New(items int, radius int64) *Grid {
	g := &Grid{
		cellBits: uint(min(30, max(1, bits.Len64(uint64(radius)))-1)),
		sideBits: uint(max(3, (bits.Len(uint(items))+1)/2)),
	}
	g.heads, g.items = make([]int32, 1<<(2*g.sideBits)), make([]item, items)
	return g
}

func (g *Grid) cell(column, row int64) *int32 {
	mask := int64(1)<<g.sideBits - 1
	return &g.heads[(row&mask)<<g.sideBits|column&mask]
}

func (g *Grid) cellAt(p Point) *int32 {
	return g.cell(int64(p.X)>>g.cellBits, int64(p.Y)>>g.cellBits)
}

// At returns where the item is filed, if it is.
func (g *Grid) At(i int) (Point, bool) {
	if i >= len(g.items) {
		return Point{}, false
	}
	return g.items[i].at, g.items[i].filed
}

// Put files the item at p, in place of wherever it was.
func (g *Grid) Put(i int, p Point) {
	if i >= len(g.items) {
		g.items = append(g.items, make([]item, i+1-len(g.items))...)
	}
	it, head := &g.items[i], g.cellAt(p)
	if it.filed && g.cellAt(it.at) == head {
		it.at = p
		return
	}
	g.Remove(i)
	*it = item{at: p, next: *head, filed: true}
	if *head != 0 {
		g.items[*head-1].prev = int32(i + 1)
	}
	*head = int32(i + 1)
}

// Remove takes the item out, if it is in.
func (g *Grid) Remove(i int) {
	if i >= len(g.items) || !g.items[i].filed {
		return
	}
	it := &g.items[i]
	if it.next != 0 {
		g.items[it.next-1].prev = it.prev
	}
	if it.prev != 0 {
		g.items[it.prev-1].next = it.next
	} else {
		*g.cellAt(it.at) = it.next
	}
	it.filed = false
}

// Near appends to found the items that are at most r from p, which must not be negative. Their order depends on how they were filed.
func (g *Grid) Near(found []int32, p Point, r int64) []int32 {
	span := func(centre int32) (first, last int64) {
		first = (int64(centre) - r) >> g.cellBits
		return first, min((int64(centre)+r)>>g.cellBits, first+1<<g.sideBits-1)
	}
	left, right := span(p.X)
	top, bottom := span(p.Y)
	r = min(r, 1<<31-1)
	for row := top; row <= bottom; row++ {
		for column := left; column <= right; column++ {
			for i := *g.cell(column, row); i != 0; i = g.items[i-1].next {
				// Whether an item is near is a toss of a coin, so it is added and then perhaps taken back, with no branch.
				at, n := g.items[i-1].at, len(found)
				dx, dy := int64(at.X)-int64(p.X), int64(at.Y)-int64(p.Y)
				dx, dy = min(max(dx, -dx), r+1), min(max(dy, -dy), r+1)
				if found = append(found, i-1); uint64(dx*dx)+uint64(dy*dy) <= uint64(r*r) {
					n++
				}
				found = found[:n]
			}
		}
	}
	return found
}
