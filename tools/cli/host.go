//go:build !js

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/internal/capture"
	"github.com/tickwire/tickwire/tools/internal/monitor"
	"github.com/tickwire/tickwire/tools/internal/ticks"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/netsim"
	"github.com/tickwire/tickwire/transport/web"
)

// hostOptions are the settings of a real server, for serve and demo.
type hostOptions struct {
	config                server.Config
	listen                string
	link                  link
	site                  site
	capture, keyLog       string
	keyFile, tokenKeyFile string
	operateOptions
	recordOptions
}

// A waitingCarrier lets an empty server sleep.
type waitingCarrier interface {
	transport.Carrier
	Wait(ctx context.Context, deadline time.Time) error
	Wake()
}

// A host is a server with its socket, its files and whatever watches it.
type host struct {
	*app
	*hostOptions
	socket   *transport.Socket
	carrier  waitingCarrier
	browsers *web.Carrier // nil without --web
	server   *server.Server
	ticks    *ticks.Meter
	pulse    monitor.Pulse
	onTick   []func(server.Timing) // on the tick's goroutine
	closers  []func() error        // run last to first
	created  []string              // files to remove again if the server cannot start

	agonesPort uint16
}

func (a *app) openHost(o *hostOptions) (*host, error) {
	h := &host{app: a, hostOptions: o, ticks: ticks.NewMeter()}
	for _, step := range []func() error{
		h.checkAgones,
		h.loadKeys,
		h.openSocket,
		h.openKeyLog,
		h.openBrowsers,
		h.openCapture,
		h.openLink,
		h.openRecording,
		h.openServer,
		h.openSite,
		h.openMetrics,
	} {
		if err := step(); err != nil {
			_ = h.close() // the first error says more
			for _, path := range h.created {
				_ = os.Remove(path)
			}
			return nil, err
		}
	}
	return h, nil
}

func (h *host) loadKeys() (err error) {
	if h.config.Key, err = loadKey(h.app, h.keyFile, transport.LoadPrivateKey); err != nil {
		return err
	}
	h.config.TokenKey, err = loadKey(h.app, h.tokenKeyFile, transport.LoadTokenKey)
	return err
}

func (h *host) openSocket() error {
	address, err := net.ResolveUDPAddr("udp", h.listen)
	if err != nil {
		return usagef("--listen %q is not an address such as :7777 or 10.0.0.1:7777: %w", h.listen, err)
	}
	h.socket, err = transport.OpenSocket(address.AddrPort(), transport.SocketOptions{Buffer: 4096 * h.config.MaxPlayers})
	if err != nil {
		return explainListenError(err, "UDP", "--listen", h.listen)
	}
	for _, warning := range h.socket.Warnings() {
		h.log.Warn(warning)
	}
	hostname, _ := os.Hostname() // without it, servers that share a key and a port can reset each other's clients
	h.config.Instance = fmt.Sprint(hostname, " ", h.socket.LocalAddr())
	h.carrier, h.closers = h.socket, append(h.closers, h.socket.Close)
	return nil
}

// createFile is app.create for a file that lasts as long as the host. Closers that are added later run before it is closed.
func (h *host) createFile(path string, perm os.FileMode) (*os.File, error) {
	f, err := h.create(path, perm)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		h.created = append(h.created, path)
	}
	h.closers = append(h.closers, f.Close)
	return f, nil
}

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
	f, err := h.createFile(h.capture, 0o600)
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

func (h *host) openLink() error {
	if h.link.spec != "" {
		slowed := netsim.Wrap(h.carrier, h.link.profile, h.config.Seed)
		h.carrier, h.closers = slowed, append(h.closers, slowed.Close)
	}
	return nil
}

func (h *host) openServer() (err error) {
	h.config.Logger = h.log
	h.config.OnTick = func(t server.Timing) {
		h.ticks.Observe(t, h.server)
		h.pulse.Beat(t.Start, h.server.Stats().Players)
		for _, observe := range h.onTick {
			observe(t)
		}
	}
	h.server, err = h.newServer(h.config)
	return err
}

// run serves until the context or the match ends, and closes everything.
func (h *host) run(ctx context.Context) error {
	// Only joins make garbage, so collecting early costs next to nothing, and keeps churn from doubling the heap.
	if h.getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(20))
	}
	h.log.Info("listening", "address", h.socket.LocalAddr(), "public_key", h.server.PublicKey(), "seed", h.server.Config().Seed)
	ctx, end := context.WithCancel(ctx)
	defer end()
	h.pulse.Beat(time.Now(), 0)
	defer h.joinAgones(end)()
	serving, stop := h.drainAfter(ctx)
	defer stop()
	err := h.server.Run(serving, h.carrier)
	h.pulse.Stop()
	if crash, ok := errors.AsType[*server.PanicError](err); ok {
		h.log.Error("the game panicked", "tick", crash.Tick, "stack", string(crash.Stack))
	}
	if result, ended := h.server.Result(); ended {
		h.log.Info("the game has ended the match", "result", result)
	}
	return errors.Join(err, h.close())
}

func (h *host) close() (err error) {
	for _, closer := range slices.Backward(h.closers) {
		err = errors.Join(err, closer())
	}
	h.closers = nil
	return err
}
