package fixed_test

import (
	"fmt"

	"github.com/tickwire/tickwire/game/fixed"
)

// Aim at a target, and find the wall that is in the way.
func Example() {
	eye, target := fixed.Vec{Z: 165}, fixed.Vec{X: 3000, Y: 4000, Z: 100}
	yaw, pitch := target.Sub(eye).Angles()
	fmt.Println(yaw, pitch, target.Sub(eye).Len())

	wall := fixed.Box{Min: fixed.Vec{X: 1500}, Max: fixed.Vec{X: 1600, Y: 3000, Z: 300}}
	shot, blocked := fixed.Ray{From: eye, To: eye.Add(fixed.Heading(yaw, pitch, 20000))}.Cut(wall)
	fmt.Println(shot.To, blocked)
	// Output:
	// 531 -7 5000
	// {1500 1998 135} true
}

// Two keys at once are no faster than one.
func ExampleVec_Resize() {
	fmt.Println(fixed.Vec{X: 1}.Resize(700), fixed.Vec{X: 1, Y: -1}.Resize(700))
	// Output: {700 0 0} {495 -495 0}
}

// Turn towards a heading by at most 5 degrees.
func ExampleAngle_Sub() {
	yaw, want := 358*fixed.Degree, 20*fixed.Degree
	fmt.Println((yaw + min(max(want.Sub(yaw), -5*fixed.Degree), 5*fixed.Degree)).Wrap())
	// Output: 30
}
