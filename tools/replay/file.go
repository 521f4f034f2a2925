package replay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// A file is one that a recorder made, and so closes. It is for its owner alone, as it may hold a match's seed.
type file struct{ *os.File }

func create(path string, overwrite bool) (file, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if overwrite {
		flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	}
	f, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return file{}, fmt.Errorf("%w: choose another name, or ask for it to be overwritten", err)
	} else if err != nil {
		return file{}, err
	}
	if stat, err := f.Stat(); err == nil && stat.Mode().IsRegular() && stat.Mode().Perm()&0o077 != 0 {
		_ = f.Chmod(0o600) // a file that was there has kept its mode; some disks have none to set
	}
	return file{f}, nil
}

// closeAfter closes the file, if there is one, and returns the first error.
func (f file) closeAfter(err error) error {
	if f.File == nil {
		return err
	}
	if closeErr := f.Close(); err == nil && !errors.Is(closeErr, os.ErrClosed) {
		return closeErr
	}
	return err
}
