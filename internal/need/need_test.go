package need

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

// verdict records the first way in which a test was ended.
type verdict struct {
	testing.TB
	ended string
}

func (v *verdict) end(how string) {
	if v.ended == "" {
		v.ended = how
	}
}

func (v *verdict) Skip(...any)           { v.end("skipped") }
func (v *verdict) Skipf(string, ...any)  { v.end("skipped") }
func (v *verdict) Fatalf(string, ...any) { v.end("failed") }

func TestWhatIsMissingSkipsButFailsInCI(t *testing.T) {
	t.Setenv("TICKWIRE_LONG", "")
	for ci, want := range map[string]string{"": "skipped", "true": "failed"} {
		t.Setenv("CI", ci)
		program, data, long := verdict{TB: t}, verdict{TB: t}, verdict{TB: t}
		Program(&program, "no-such-program")
		Shared(&data, "no/such/file")
		Long(&long)
		assert.Equal(t, want, program.ended)
		assert.Equal(t, want, data.ended)
		assert.Equal(t, "skipped", long.ended)
	}
}

func TestCheckoutIsTheModuleRoot(t *testing.T) {
	assert.FileExists(t, filepath.Join(checkout(), "go.mod"))
}
