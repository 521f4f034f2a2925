//go:build !js

package cli

import (
	"crypto/rand"
	"os"
)

// outputs are the files of a run that may yet fail to start. What --force replaces is only set aside until it has.
type outputs struct {
	app      *app
	made     map[string]os.FileInfo
	setAside map[string]string // by the path that each had
}

func (a *app) newOutputs() *outputs {
	return &outputs{a, map[string]os.FileInfo{}, map[string]string{}}
}

// create is app.create, for a file that only its owner may read.
func (o *outputs) create(path string) (*os.File, error) {
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		for _, made := range o.made {
			if os.SameFile(made, old) {
				return nil, usagef("%s is given for two files: name each its own", path)
			}
		}
		if o.app.force {
			aside := path + ".old-" + rand.Text()[:8]
			if err := os.Rename(path, aside); err != nil {
				return nil, err
			}
			o.setAside[path] = aside
		}
	}
	f, err := o.app.create(path, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		o.made[path] = info
	}
	return f, nil
}

// keep removes the files that were replaced.
func (o *outputs) keep() {
	for _, aside := range o.setAside {
		_ = os.Remove(aside) // if it stays, it only takes room
	}
}

// undo removes the new files, which must be closed, and puts the old ones back.
func (o *outputs) undo() {
	for path := range o.made {
		_ = os.Remove(path) // the error that stopped the run says more
	}
	for path, aside := range o.setAside {
		if err := os.Rename(aside, path); err != nil {
			o.app.log.Warn("a file could not be put back", "file", path, "now_at", aside, "error", err)
		}
	}
}
