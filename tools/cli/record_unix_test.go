//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARingIsSavedOnRequestAndAtTheEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "last.rec")
	server, address := startServer(t, "--game=arena", "--record", path, "--record-last=10s")
	bots := start(t, nil, "bots", address, "--game=arena", "--count=1")
	server.await(t, "player connected")
	server.signal(t, syscall.SIGUSR1)
	requested := server.await(t, `saved the last of the match" file=(\S+)`)
	bots.stop(t, os.Interrupt)
	assert.Zero(t, server.stop(t, os.Interrupt).status)
	for _, file := range []string{requested, path} {
		assert.Equal(t, true, run(t, "replay", "verify", file, "--json").report(t, 0)["verified"])
	}
}
