package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// startOnCore starts cmd, if pin is set then on the given one of the cores that this process may use.
// A child inherits the cores of the thread that starts it, and Go sets its GOMAXPROCS by them.
func startOnCore(cmd *exec.Cmd, core int, pin bool) error {
	if !pin {
		return cmd.Start()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	for id, skip := 0, core%allowed.Count(); one.Count() == 0; id++ {
		if allowed.IsSet(id) {
			if skip--; skip < 0 {
				one.Set(id)
			}
		}
	}
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		return err
	}
	defer func() { _ = unix.SchedSetaffinity(0, &allowed) }()
	return cmd.Start()
}

// cpuTime reads a process's CPU clock, which counts nanoseconds where /proc counts ticks of 10 ms.
func cpuTime(pid int) (time.Duration, error) {
	const scheduled = 2 // the kind of clock that clock_getcpuclockid(3) names
	var used unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|scheduled), &used); err != nil {
		return 0, fmt.Errorf("the CPU clock of process %d: %w", pid, err)
	}
	return time.Duration(used.Nano()), nil
}

// peakMiB returns the most memory that a running process has had resident.
func peakMiB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(rest, &kib)
	return kib / 1024, err
}
