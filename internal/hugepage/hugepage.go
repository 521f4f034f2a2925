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
	"sync"
)

const most = 1 << 30

var once sync.Once

// Prepare asks for huge pages for the next size bytes of heap, up to 1 GiB, which cost no memory until they are used.
// It is for a program to call as it starts, not for a library. Only the first call counts, and none under
// GODEBUG=disablethp=1.
//
// It allocates that much, advises the system, and frees it again. The runtime keeps the addresses, with their advice,
// and prefers them to new ones.
func Prepare(size int) {
	if !supported || size <= 0 || strings.Contains(os.Getenv("GODEBUG"), "disablethp=1") {
		return
	}
	once.Do(func() {
		// The runtime clears all of an allocation if any of it has been used before. The first piece takes that part.
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		first := make([]byte, m.HeapIdle+1<<20)
		advise(make([]byte, min(size, most)))
		advise(first)
		runtime.GC()
	})
}
