package hugepage

import "golang.org/x/sys/unix"

const supported = true

// advise ignores failure, which means that the system has no huge pages.
func advise(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
