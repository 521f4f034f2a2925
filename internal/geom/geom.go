// Package geom is the integer geometry that judges a shot. Package game/fixed offers it to a game's author.
package geom

// A Vec is a point in a game's position units. Z is up.
type Vec struct{ X, Y, Z int32 }

// A Box is aligned with the axes, and includes its faces.
type Box struct{ Min, Max Vec }

// A Ray is the segment between two points.
type Ray struct{ From, To Vec }

// Whole is the share of a ray that reaches its end.
const Whole = 1 << 24

// Grow returns the box with every face moved out by d.
func (b Box) Grow(d int32) Box {
	return Box{Vec{b.Min.X - d, b.Min.Y - d, b.Min.Z - d}, Vec{b.Max.X + d, b.Max.Y + d, b.Max.Z + d}}
}

// Centre returns the middle of the box.
func (b Box) Centre() Vec { return Ray{b.Min, b.Max}.At(Whole / 2) }

// At returns the point that lies the given share of Whole along the ray.
func (r Ray) At(share int32) Vec {
	along := func(a, b int32) int32 { return a + int32(((int64(b)-int64(a))*int64(share)+Whole/2)>>24) }
	return Vec{along(r.From.X, r.To.X), along(r.From.Y, r.To.Y), along(r.From.Z, r.To.Z)}
}

// Enters returns the share of the ray at which it first touches the box, which is 0 if it starts inside.
func (r Ray) Enters(b Box) (share int32, ok bool) {
	if apart(r.From.X, r.To.X, b.Min.X, b.Max.X) || apart(r.From.Y, r.To.Y, b.Min.Y, b.Max.Y) ||
		apart(r.From.Z, r.To.Z, b.Min.Z, b.Max.Z) {
		return 0, false
	}
	inX, outX := slab(r.From.X, r.To.X, b.Min.X, b.Max.X)
	inY, outY := slab(r.From.Y, r.To.Y, b.Min.Y, b.Max.Y)
	inZ, outZ := slab(r.From.Z, r.To.Z, b.Min.Z, b.Max.Z)
	in, out := max(0, inX, inY, inZ), min(Whole, outX, outY, outZ)
	if in > out {
		return 0, false
	}
	return int32(in), true
}

func apart(from, to, low, high int32) bool { return max(from, to) < low || min(from, to) > high }

// slab returns the shares between which one coordinate of a ray lies from low to high. They are known to overlap.
func slab(from, to, low, high int32) (in, out int64) {
	length := int64(to) - int64(from)
	if length == 0 {
		return 0, Whole
	}
	a, b := (int64(low)-int64(from))*Whole/length, (int64(high)-int64(from))*Whole/length
	return min(a, b), max(a, b)
}
