//go:build !unix

package botclient

import "math"

func fileLimit() uint64 { return math.MaxUint64 }
