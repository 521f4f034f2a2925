// Package client plays in a match: it predicts the player's own moves, and draws everyone else smoothly.
//
// It has no loop of its own. A program calls Update once a frame with the state of the controls, and draws the world
// that comes back, which is the game's own struct:
//
//	c, err := client.Dial(ctx, MyGame, "example.org:7777", client.Config{Name: "Ada"})
//	...
//	defer c.Close()
//	for {
//		world, err := c.Update(readControls())
//		if err != nil {
//			return err // why the match is over for this player
//		}
//		for id, dot := range world.Dots.All() {
//			draw(id, dot)
//		}
//	}
//
// A [Client] owns a UDP socket and reads the clock. The [Core] inside it does neither, and runs on any
// [transport.Carrier] in any time. docs/netcode.md explains the timelines.
package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/transport"
)

// A Client is one player in a match, over UDP. One goroutine at a time may use it.
// While its program makes no updates, as when it loads a level, it stays connected in the background.
type Client[W, I any] struct {
	mu      sync.Mutex // against the background
	core    *Core
	socket  *transport.Socket
	input   I
	updated time.Time
	stop    chan struct{}
	stopped sync.WaitGroup
}

const (
	// pollInterval is how often a client is looked after while its program is not doing that.
	pollInterval = 100 * time.Millisecond
	// nextAddressAfter is how long one of a name's addresses may stay silent before the next is tried too.
	nextAddressAfter = 250 * time.Millisecond
)

// Dial joins the match at an address such as "example.org:7777", and returns once there is a world to draw.
// If the server refuses, the error is a [transport.Reason] that says why.
func Dial[W, I any](ctx context.Context, g game.Game[W, I], address string, config Config) (*Client[W, I], error) {
	servers, err := resolve(ctx, address)
	if err != nil {
		return nil, err
	}
	joined, err := join(ctx, g, servers, config)
	if err != nil {
		return nil, fmt.Errorf("cannot join %s: %w", address, err)
	}
	c := &Client[W, I]{core: joined.core, socket: joined.socket, updated: time.Now(), stop: make(chan struct{})}
	c.stopped.Go(c.keepAlive)
	return c, nil
}

func resolve(ctx context.Context, address string) (servers []netip.AddrPort, err error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not a host and a port: %w", address, err)
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "udp", service)
	if err != nil {
		return nil, err
	}
	if host == "" {
		host = "localhost"
	}
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, addr := range addrs {
		servers = append(servers, netip.AddrPortFrom(addr.Unmap(), uint16(port)))
	}
	return servers, err
}

// An attempt is a try at one address.
type attempt struct {
	core   *Core
	socket *transport.Socket
}

func (a attempt) abandon() {
	a.core.Close()
	_ = a.core.Poll(time.Now(), a.socket) // the goodbye
	_ = a.socket.Close()
}

// join tries the addresses, each a moment after the one before, until one of them answers.
func join(ctx context.Context, rules game.Rules, servers []netip.AddrPort, config Config) (winner attempt, err error) {
	var attempts []attempt
	defer func() {
		for _, a := range attempts {
			if a != winner {
				a.abandon()
			}
		}
	}()
	var nextAt time.Time
	for ticker := time.Tick(5 * time.Millisecond); ; {
		now, waiting := time.Now(), false
		for _, a := range attempts {
			err = a.core.Update(now, a.socket, nil)
			var reason transport.Reason
			switch {
			case err == nil && a.core.State() != Connecting:
				return a, nil
			case err == nil && a.core.conn.ServerKey() != (transport.PublicKey{}):
				waiting, servers = true, nil // it has answered, and a token works only once
			case err == nil:
				waiting = true
			case !errors.As(err, &reason) || reason.Code != transport.CodeTimeout:
				return attempt{}, err
			}
		}
		if len(servers) > 0 && (!waiting || now.After(nextAt)) {
			var a attempt
			if a.core, err = NewCore(now, rules, servers[0], config); err != nil {
				return attempt{}, err
			}
			a.core.shared = true
			if a.socket, err = transport.DialSocket(servers[0], transport.SocketOptions{}); err == nil {
				attempts, nextAt, waiting = append(attempts, a), now.Add(nextAddressAfter), true
			}
			servers = servers[1:]
		}
		if !waiting && len(servers) == 0 {
			return attempt{}, err
		}
		select {
		case <-ctx.Done():
			return attempt{}, ctx.Err()
		case <-ticker:
		}
	}
}

func (c *Client[W, I]) keepAlive() {
	for ticker := time.Tick(pollInterval); ; {
		select {
		case <-c.stop:
			return
		case <-ticker:
		}
		c.mu.Lock()
		if now := time.Now(); now.Sub(c.updated) > pollInterval {
			_ = c.core.Poll(now, c.socket) // the next Update returns the error
		}
		c.mu.Unlock()
	}
}

// Update is one frame: it takes the state of the controls, and returns the world to draw, which is for reading only
// and holds until the next Update. It never blocks. After an error the client is closed, and the world stays as it was.
//
// A field of the input that is tagged edge acts once each time that it goes from zero to something.
func (c *Client[W, I]) Update(input I) (*W, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.input, c.updated = input, time.Now()
	err := c.core.Update(c.updated, c.socket, &c.input)
	return c.core.World().(*W), err
}

// Close leaves the match and releases the socket. Call it also after Update has returned an error.
func (c *Client[W, I]) Close() error {
	select {
	case <-c.stop:
		return nil
	default:
	}
	close(c.stop)
	c.stopped.Wait()
	attempt{c.core, c.socket}.abandon()
	return nil
}

// locked calls a method of the core while the background keeps off it.
func locked[T any](mu *sync.Mutex, method func() T) T {
	mu.Lock()
	defer mu.Unlock()
	return method()
}

// Player returns the player's number.
func (c *Client[W, I]) Player() game.Player { return c.core.Player() }

// Step returns the drawn tick, the level, the params and the frame's shots.
func (c *Client[W, I]) Step() *game.Step { return c.core.Step() }

// Secret returns what a new client must have in its Config to take back this player's seat.
func (c *Client[W, I]) Secret() Secret { return c.core.Secret() }

// State returns how the client stands.
func (c *Client[W, I]) State() State { return locked(&c.mu, c.core.State) }

// Stats returns the client's figures so far.
func (c *Client[W, I]) Stats() Stats { return locked(&c.mu, c.core.Stats) }

// SetOptions changes how the world is drawn, from the next Update on.
func (c *Client[W, I]) SetOptions(options Options) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.core.SetOptions(options)
}

// Send sends one of the game's commands, reliably and in order. See [Core.Send].
func (c *Client[W, I]) Send(command any) (Request, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.Send(command)
}

// NextReply returns the next reply, if one has come.
func (c *Client[W, I]) NextReply() (Reply, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.NextReply()
}
