//go:build !js

package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/tools/replay"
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
	f, err := h.createFile(h.record, 0o600)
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

// recordBots returns what gives each of a swarm's connections a file in a folder. One that never joins leaves none.
func (a *app) recordBots(dir string, options replay.Options) (func(name string) (client.Recorder, func() error, error), error) {
	if dir == "" {
		return nil, nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	options.Logger = a.log
	return func(name string) (client.Recorder, func() error, error) {
		path := filepath.Join(dir, name+".rec")
		f, err := a.create(path, 0o600)
		if err != nil {
			return nil, nil, err
		}
		r := replay.NewClientRecorder(f, options)
		return r, func() error {
			if err := cmp.Or(r.Close(), f.Close()); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
				return os.Remove(path)
			}
			return nil
		}, nil
	}, nil
}
