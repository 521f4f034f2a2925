package main

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A contender is a server whose process is measured, and the load that goes with it.
type contender struct {
	name        string
	serve, load player
}

const bareLoop = "bare loop"

func contenders() []contender {
	all := []contender{{bareLoop, serveBare, loadBare}, tickwireCore}
	for _, lib := range libraries {
		all = append(all, contender{lib.name, lib.serve, lib.load})
	}
	return all
}

func (s settings) contenders() (names []string) {
	for _, c := range contenders() {
		if c.name == bareLoop || strings.HasPrefix(c.name, s.only) {
			names = append(names, c.name)
		}
	}
	return names
}

func (s settings) tick() time.Duration { return time.Second / time.Duration(s.tickRate) }

// A crowd uses a library as its documentation does: a goroutine reads each session, and one loop writes to them all.
type crowd struct {
	received *atomic.Int64
	mu       sync.Mutex
	sessions []session
}

func (c *crowd) add(s session) {
	go s.receive(func(lane, []byte) { c.received.Add(1) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sessions = append(c.sessions, s)
}

func (c *crowd) run(interval time.Duration, size int) error {
	if interval == 0 {
		select {}
	}
	message := make([]byte, size)
	return everyTick(interval, func(time.Time) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, s := range c.sessions {
			_ = s.send(stream, message) // a failure shows in the count of messages received
		}
		return nil
	})
}

func (lib library) serve(r role, received *atomic.Int64, ready func(netip.AddrPort)) error {
	c := &crowd{received: received}
	addr, err := lib.listen(context.Background(), c.add)
	if err != nil {
		return err
	}
	ready(addr)
	return c.run(r.Tick, stateBytes)
}

// load sends one message on each new session, so that an idle one has been used, and the server can count it.
func (lib library) load(r role, received *atomic.Int64, ready func(netip.AddrPort)) error {
	c := &crowd{received: received}
	for range r.Players {
		s, err := lib.dial(context.Background(), r.Server)
		if err != nil {
			return err
		}
		c.add(s)
		if err := s.send(stream, make([]byte, inputBytes)); err != nil {
			return err
		}
	}
	ready(netip.AddrPort{})
	return c.run(r.Tick, inputBytes)
}

// A cost is what a server spent in the steady state.
type cost struct {
	micros   float64 // of CPU, for a player and a tick
	allocs   float64 // for a tick
	received float64 // the percentage of messages that arrived, in the worse direction
}

func measureCost(ctx context.Context, s settings, r role, d time.Duration) (cost, error) {
	server, err := startRole(ctx, s, r)
	if err != nil {
		return cost{}, err
	}
	defer server.stop()
	r.Server, r.Profile = server.addr, ""
	load, err := startRole(ctx, s, r)
	if err != nil {
		return cost{}, err
	}
	defer load.stop()
	// The first answer may start a thread, which allocates.
	_, err = server.ask("")
	if err := cmp.Or(err, pause(ctx, min(d, time.Second))); err != nil {
		return cost{}, err
	}

	start := time.Now()
	serverBefore, err1 := server.ask("")
	loadBefore, err2 := load.ask("")
	shares, err3 := cpuShare(ctx, d, server.cmd)
	ticks := float64(time.Since(start)) / float64(r.Tick)
	serverAfter, err4 := server.ask("")
	loadAfter, err5 := load.ask("")
	if err := cmp.Or(err1, err2, err3, err4, err5); err != nil {
		return cost{}, fmt.Errorf("%s: %w", r.Contender, err)
	}
	received := min(serverAfter.Received-serverBefore.Received, loadAfter.Received-loadBefore.Received)
	return cost{
		micros:   microsEach(shares[0], r.Players, r.Tick),
		allocs:   float64(serverAfter.Allocs-serverBefore.Allocs) / ticks,
		received: 100 * float64(received) / ticks / float64(r.Players),
	}, nil
}

// microsEach turns a share of a core into microseconds for a player and a tick.
func microsEach(share float64, players int, tick time.Duration) float64 {
	return share * tick.Seconds() * 1e6 / float64(players)
}

// compareCPU lets the contenders take turns, and compares each with the bare loop of the same round.
func compareCPU(ctx context.Context, s settings) error {
	names, players := s.contenders(), cmp.Or(s.players, 100)
	rounds := make([]struct{ micros, ratios, allocs, received []float64 }, len(names))
	for round := range cmp.Or(s.rounds, 7) {
		for i, name := range names {
			r := role{Contender: name, Players: players, Tick: s.tick()}
			if i == 1 {
				r.Profile = s.profile
			}
			c, err := measureCost(ctx, s, r, cmp.Or(s.duration, 2*time.Second))
			if err != nil {
				return err
			}
			all := &rounds[i]
			all.micros, all.allocs, all.received = append(all.micros, c.micros), append(all.allocs, c.allocs), append(all.received, c.received)
			all.ratios = append(all.ratios, c.micros/rounds[0].micros[round])
		}
	}
	t := newTable(s.out, fmt.Sprintf("A server's CPU, user and system: %d clients, %d Hz, 40 bytes in and 200 out", players, s.tickRate),
		"server", "µs for a client and a tick", "times the bare loop", "allocations a tick", "% of messages received")
	for i, name := range names {
		t.row(name, spread(rounds[i].micros), spread(rounds[i].ratios), median(rounds[i].allocs), median(rounds[i].received))
	}
	return nil
}

func compareMemory(ctx context.Context, s settings) error {
	players := cmp.Or(s.players, 500)
	t := newTable(s.out, fmt.Sprintf("A server's live heap and stacks, with %d idle connections less with none", players), "server", "KiB a connection")
	for _, lib := range s.libraries() {

		bytes, err := weighConnections(ctx, s, role{Contender: lib.name, Players: players})
		if err != nil {
			return fmt.Errorf("%s: %w", lib.name, err)
		}
		t.row(lib.name, float64(bytes)/float64(players)/1024)
	}
	return nil
}

func weighConnections(ctx context.Context, s settings, r role) (int64, error) {
	server, err := startRole(ctx, s, r)
	if err != nil {
		return 0, err
	}
	defer server.stop()
	empty, err := server.ask("weigh")
	if err != nil {
		return 0, err
	}
	r.Server = server.addr
	load, err := startRole(ctx, s, r)
	if err != nil {
		return 0, err
	}
	defer load.stop()
	if err := pause(ctx, cmp.Or(s.duration, time.Second)); err != nil {
		return 0, err
	}
	full, err := server.ask("weigh")
	if err == nil && full.Received < int64(r.Players) {
		err = fmt.Errorf("the server heard from %d clients of %d", full.Received, r.Players)
	}
	return full.Bytes - empty.Bytes, err
}
