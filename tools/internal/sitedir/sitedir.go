// Package sitedir knows a folder that holds a built page, and keeps one for the running program.
package sitedir

import (
	"fmt"
	"os"
	"path/filepath"
)

var required = []string{"game.wasm", "replay.wasm", "wasm_exec.js", "index.html"}

// Check says whether dir holds a built page.
func Check(dir string) error {
	for _, name := range required {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("%s has no %s: write the page's files there with `web build`", dir, name)
		}
	}
	return nil
}
