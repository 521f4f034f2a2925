// Package seed lets 0 be a seed like any other, in the command and in simulations alike.
package seed

import "cmp"

// Fixed returns n, but a stand-in for 0, which a server would take as a wish for a random seed.
func Fixed(n uint64) uint64 { return cmp.Or(n, 1<<63) }
