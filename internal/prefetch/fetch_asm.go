//go:build (amd64 || arm64) && !purego

package prefetch

// fetch asks for the line at from, and those that follow it up to end.
func fetch(from, end uintptr)
