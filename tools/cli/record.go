//go:build !js

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tickwire/tickwire/botclient"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/tools/replay"
	"github.com/tickwire/tickwire/tools/sim"
)

const recordUsage = "record the match in this `file`, for replay"

type recordOptions struct {
	record     string
	recordLast time.Duration
}

func (o *recordOptions) add(flags *pflag.FlagSet) {
	flags.StringVar(&o.record, "record", "", recordUsage)
	durationFlag(flags, &o.recordLast, "record-last",
		"keep only this much of the match, in memory, and write it to --record at the end or after a panic; SIGUSR1 saves a copy")
}

func (h *host) openRecording() error {
	if h.record == "" {
		if h.recordLast > 0 {
			return usagef("--record-last needs --record, to say where it is written")
		}
		return nil
	}
	f, err := h.createFile(h.record)
	if err != nil {
		return err
	}
	if options := (replay.Options{Logger: h.log}); h.recordLast == 0 {
		r := replay.NewServerRecorder(f, options)
		h.config.Recorder, h.closers = r, append(h.closers, r.Close)
	} else {
		h.keepRing(replay.NewRing(h.recordLast, "", options), f)
	}
	return nil
}

func (h *host) keepRing(ring *replay.Ring, f *os.File) {
	requests, saved := make(chan os.Signal, 1), make(chan struct{})
	notifyOfSaveRequests(requests)
	go func() {
		defer close(saved)
		for range requests {
			extension := filepath.Ext(h.record)
			path := strings.TrimSuffix(h.record, extension) + time.Now().UTC().Format("-20060102-150405.000") + extension
			if err := ring.Save(path); err != nil {
				h.log.Error("the last of the match could not be saved", "file", path, "cause", err)
			} else {
				h.log.Info("saved the last of the match", "file", path)
			}
		}
	}()
	h.config.Recorder, h.closers = ring, append(h.closers, func() error {
		signal.Stop(requests)
		close(requests)
		<-saved
		closed := ring.Close()
		_, err := ring.WriteTo(f)
		return cmp.Or(closed, err)
	})
}

// openRecorder makes a file, and a recorder on it. The function closes both, and removes a file that nothing went into.
func openRecorder[R io.Closer](o *outputs, path string, wait bool, newRecorder func(io.Writer, replay.Options) R) (r R, end func() error, err error) {
	f, err := o.create(path)
	if err != nil {
		return r, nil, err
	}
	r = newRecorder(f, replay.Options{Wait: wait, Logger: o.app.log.With("file", path)})
	return r, func() error {
		if err := cmp.Or(r.Close(), f.Close()); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			return os.Remove(path)
		}
		return nil
	}, nil
}

// recordSwarm gives each of a swarm's connections a file in a folder.
func (a *app) recordSwarm(c *botclient.Config, dir string) error {
	if dir == "" {
		return nil
	}
	c.Record = func(name string) (client.Recorder, func() error, error) {
		files := a.newOutputs()
		defer files.keep()
		return openRecorder(files, filepath.Join(dir, name+".rec"), false, replay.NewClientRecorder)
	}
	return os.MkdirAll(dir, 0o777)
}

// recordSim records a simulation's server in a file, and its bots in a folder. Either may be empty.
func recordSim(files *outputs, c *sim.Config, path, dir string) (end func() error, err error) {
	var ends []func() error
	endAll := func() (first error) {
		for _, end := range ends {
			first = cmp.Or(first, end())
		}
		return first
	}
	if path != "" {
		if c.Server.Recorder, end, err = openRecorder(files, path, true, replay.NewServerRecorder); err != nil {
			return nil, err
		}
		ends = append(ends, end)
	}
	if dir == "" {
		return endAll, nil
	}
	recorders := make([]client.Recorder, c.Bots)
	err = os.MkdirAll(dir, 0o777)
	for i := 0; i < c.Bots && err == nil; i++ {
		if recorders[i], end, err = openRecorder(files, filepath.Join(dir, fmt.Sprintf("bot-%d.rec", i+1)), true, replay.NewClientRecorder); err == nil {
			ends = append(ends, end)
		}
	}
	if err != nil {
		return nil, errors.Join(err, endAll())
	}
	c.BotRecorder = func(bot int) client.Recorder { return recorders[bot] }
	return endAll, nil
}
