// Package fixed is maths on integers, which gives the same result on every CPU.
package fixed

// A Vec is a point or a direction, in the game's own units. Z is up.
type Vec struct{ X, Y, Z int32 }

// A Box is aligned with the axes, and includes its faces.
type Box struct{ Min, Max Vec }

// A Ray is the segment between two points.
type Ray struct{ From, To Vec }
