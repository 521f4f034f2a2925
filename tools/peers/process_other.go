//go:build !linux

package main

import (
	"errors"
	"net/netip"
	"os/exec"
	"sync/atomic"
	"time"
)

var errNeedsLinux = errors.New("this measurement needs Linux")

func startOnCore(*exec.Cmd, int, bool) error                    { return errNeedsLinux }
func cpuTime(int) (time.Duration, error)                        { return 0, errNeedsLinux }
func peakMiB(int) (float64, error)                              { return 0, errNeedsLinux }
func serveBare(role, *atomic.Int64, func(netip.AddrPort)) error { return errNeedsLinux }
