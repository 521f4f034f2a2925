package fixed

import "github.com/tickwire/tickwire/internal/geom"

// A Box is aligned with the axes, and includes its faces.
type Box struct{ Min, Max Vec }

// Contains reports whether p is in the box or on it.
func (b Box) Contains(p Vec) bool {
	return b.Min.X <= p.X && p.X <= b.Max.X && b.Min.Y <= p.Y && p.Y <= b.Max.Y && b.Min.Z <= p.Z && p.Z <= b.Max.Z
}

// Grow returns the box with every face moved out by d.
func (b Box) Grow(d int32) Box { return Box{b.Min.Sub(Vec{d, d, d}), b.Max.Add(Vec{d, d, d})} }

// Clamp returns the point of the box that is nearest to p.
func (b Box) Clamp(p Vec) Vec {
	return Vec{min(max(p.X, b.Min.X), b.Max.X), min(max(p.Y, b.Min.Y), b.Max.Y), min(max(p.Z, b.Min.Z), b.Max.Z)}
}

// A Ray is the segment between two points.
type Ray struct{ From, To Vec }

// Cut returns the ray up to where it first touches the box, and whether it does. A ray that misses comes back whole.
// This is the very test by which the server judges a shot.
func (r Ray) Cut(b Box) (Ray, bool) {
	ray := geom.Ray{From: geom.Vec(r.From), To: geom.Vec(r.To)}
	share, ok := ray.Enters(geom.Box{Min: geom.Vec(b.Min), Max: geom.Vec(b.Max)})
	if ok {
		r.To = Vec(ray.At(share))
	}
	return r, ok
}
