package hugepage

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mappingOf returns what the kernel says of the mapping that holds an address, by the name of each line.
func mappingOf(t *testing.T, address uintptr) map[string]string {
	maps, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	lines, inside := map[string]string{}, false
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		if _, err := fmt.Sscanf(line, "%x-%x ", &from, &to); err == nil {
			inside = from <= address && address < to
		} else if name, value, _ := strings.Cut(line, ":"); inside {
			lines[name] = value
		}
	}
	return lines
}

var kept []byte

func TestLaterAllocationsAreAdvisedAndTheRestCostsNoMemory(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("this kernel has no transparent huge pages")
	}
	kept = make([]byte, 4<<20)
	kept = nil
	runtime.GC() // which leaves used memory at the end of the heap

	Prepare(256 << 20)
	kept = make([]byte, 16<<20)
	mapping := mappingOf(t, uintptr(unsafe.Pointer(&kept[len(kept)-1])))
	assert.Contains(t, strings.Fields(mapping["VmFlags"]), "hg")
	var residentKiB int
	_, err := fmt.Sscan(mapping["Rss"], &residentKiB)
	require.NoError(t, err)
	assert.Less(t, residentKiB, 64<<10)
}
