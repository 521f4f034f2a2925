//go:build unix

package botclient

import (
	"math"
	"syscall"
)

// fileLimit returns how many files the process may have open. Go has already raised that as far as it may.
func fileLimit() uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxUint64
	}
	return uint64(limit.Cur) //nolint:unconvert // it is signed on some systems
}
