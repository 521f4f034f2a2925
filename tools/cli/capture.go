//go:build !js

package cli

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/tickwire/tickwire/tools/internal/capture"
	"github.com/tickwire/tickwire/transport"
)

func (h *host) openKeyLog() error {
	if h.keyLog == "" {
		return nil
	}
	f, err := os.OpenFile(h.keyLog, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	h.log.Info("logging keys: whoever has this file can read the match's packets", "file", h.keyLog)
	h.config.KeyLog, h.closers = f, append(h.closers, f.Close)
	return nil
}

func (h *host) openCapture() error {
	if h.capture == "" {
		return nil
	}
	f, err := h.createFile(h.capture)
	if err != nil {
		return err
	}
	w := capture.NewWriter(f)
	h.closers = append(h.closers, func() error {
		if n := w.Dropped(); n > 0 {
			h.log.Warn("the capture lacks packets, as its disk was too slow or full", "packets", n)
		}
		return w.Close()
	})
	if keys := h.config.KeyLog; keys != nil {
		h.config.KeyLog = io.MultiWriter(w.KeyLog(), keys)
	} else {
		h.config.KeyLog = w.KeyLog()
	}
	h.carrier = tap{w.Wrap(h.carrier, h.socket.LocalAddr()), h.carrier}
	h.log.Info("capturing, with the keys embedded: whoever has this file can read the match", "file", h.capture)
	return nil
}

// A tap reads and writes through a capture, and waits on the socket behind it.
type tap struct {
	transport.Carrier
	socket waitingCarrier
}

func (t tap) Wait(ctx context.Context, deadline time.Time) error { return t.socket.Wait(ctx, deadline) }
func (t tap) Wake()                                              { t.socket.Wake() }
