//go:build !js

package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/term"

	"github.com/tickwire/tickwire/transport"
)

// create makes a file that cannot be made again, such as a capture or a recording. It overwrites one only under --force.
// A pipe or a device is opened as it is.
func (a *app) create(path string, perm os.FileMode) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.OpenFile(path, os.O_WRONLY, 0)
	}
	if a.force {
		_ = os.Remove(path) // so that the new file gets perm; if this fails, so does the next call
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists: choose another name, or overwrite it with --force", path)
	}
	return f, err
}

// loadKey reads a key file, and warns if others can read it too. No path gives no key.
func loadKey[K any](a *app, path string, load func(string) (K, error)) (key K, err error) {
	if path == "" {
		return key, nil
	}
	if key, err = load(path); errors.Is(err, fs.ErrNotExist) {
		return key, fmt.Errorf("there is no key file %s: %s token --help says how to make one", path, a.name)
	}
	if exposed := transport.CheckKeyFile(path); err == nil && exposed != nil {
		a.log.Warn(exposed.Error())
	}
	return key, err
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
