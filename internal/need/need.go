// Package need states what a test requires beyond Go itself.
//
// Where a requirement is missing the test is skipped, so that "go test ./..." passes on any machine.
// When the environment variable CI is set it fails instead, so that CI cannot pass by skipping.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Shared returns the path of a file or folder in the public data, the folder "shared" beside the checkout.
// The name is separated by slashes, as in "links/5g-urban.csv".
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(checkout(), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "../shared/"+name+", beside the checkout")
	}
	return path
}

// Program returns the path of the named program, found on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "the program "+name+" on PATH")
	}
	return path
}

// Root requires that the test runs as root.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "to run as root")
	}
}

// Long skips the test unless TICKWIRE_LONG=1. It never fails, because CI runs the long tests in one step only.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("TICKWIRE_LONG") != "1" {
		t.Skip("a long test: set TICKWIRE_LONG=1 to run it")
	}
}

// Missing ends a test that has found for itself that it lacks something, such as "IPv6 on loopback".
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("this test needs %s, and CI is set", what)
	}
	t.Skipf("this test needs %s", what)
}

// checkout returns the root of the repository, wherever the test has moved its working directory.
func checkout() string {
	if _, file, _, ok := runtime.Caller(0); ok && filepath.IsAbs(file) {
		return filepath.Join(filepath.Dir(file), "..", "..")
	}
	// -trimpath has hidden the source's place, but a test starts in its package's folder.
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "need")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
