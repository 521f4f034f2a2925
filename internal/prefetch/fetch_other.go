//go:build !(amd64 || arm64) || purego

package prefetch

func fetch(_, _ uintptr) {}
