//go:build !race

package need

// Race reports whether the race detector is on. It allocates, and slows code about tenfold.
const Race = false
