// Package hugepage asks the system to back Go's heap with huge pages.
//
// A tick touches a few lines on each of thousands of pages, far more than the CPU keeps translations for, and in a
// virtual machine a translation costs more than the line. Many systems give huge pages only to those who ask, and
// Go's runtime does not ask.
package hugepage

import (
	"os"
	"runtime"
	"strings"
)

// Prepare asks for huge pages for the next size bytes of heap, which cost no memory until they are used. It is for a
// program to call as it starts, not for a library. It does nothing under GODEBUG=disablethp=1.
//
// It allocates that much, advises the system, and frees it again. The runtime keeps the addresses, with their advice,
// and prefers them to new ones.
func Prepare(size int) {
	if supported && !strings.Contains(os.Getenv("GODEBUG"), "disablethp=1") {
		advise(make([]byte, size))
		runtime.GC()
	}
}
