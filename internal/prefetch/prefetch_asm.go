//go:build (amd64 || arm64) && !purego

package prefetch

// Bytes asks for the size bytes at pointer, which is any pointer, or an interface that holds one. It may be nil.
//
//go:noescape
func Bytes(pointer any, size int)
