package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/transport/netsim"
)

const (
	tick        = time.Second / 60
	headerBytes = 28 // IPv4 and UDP
	inputBytes  = 40
	stateBytes  = 200
	bulkBytes   = 1_000_000
	// patience is how long a reliable message may take before the measurement gives up.
	patience = time.Minute
)

// A probe sends a numbered message each tick, and notes how late each arrives. Lateness counts from
// when the message was due, so a send that blocks hides nothing.
type probe struct {
	start time.Time

	mu      sync.Mutex
	numbers []int
	delays  []float64 // in milliseconds
}

func (p *probe) due(number int) time.Time { return p.start.Add(time.Duration(number) * tick) }

// send sends the messages numbered from first up to end.
func (p *probe) send(ctx context.Context, s session, l lane, size, first, end int) error {
	message := make([]byte, size)
	for number := first; number < end; number++ {
		binary.BigEndian.PutUint32(message, uint32(number))
		if err := pause(ctx, time.Until(p.due(number))); err != nil {
			return err
		}
		if err := s.send(l, message); err != nil {
			return err
		}
	}
	return nil
}

func (p *probe) arrived(_ lane, message []byte) {
	number := int(binary.BigEndian.Uint32(message))
	delay := time.Since(p.due(number))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.numbers, p.delays = append(p.numbers, number), append(p.delays, delay.Seconds()*1000)
}

// between returns the delays of the messages numbered from first up to end that have arrived.
func (p *probe) between(first, end int) (delays []float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, number := range p.numbers {
		if number >= first && number < end {
			delays = append(delays, p.delays[i])
		}
	}
	return delays
}

// awaitAll checks that count messages arrive, each once and in order.
func (p *probe) awaitAll(ctx context.Context, count int) error {
	for deadline := time.Now().Add(patience); len(p.between(0, count)) < count; {
		if err := pause(ctx, 10*time.Millisecond); err != nil {
			return err
		} else if time.Now().After(deadline) {
			return errors.New("reliable messages did not arrive")
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, number := range p.numbers {
		if number != i {
			return fmt.Errorf("reliable message %d arrived in place %d", number, i)
		}
	}
	return nil
}

// sideBySide runs trial on several pairs of each library, all at once, so that each meets the same machine.
// The pairs of every library get the same seeds.
func sideBySide[R any](ctx context.Context, libs []library, pairs int, p netsim.Profile, trial func(context.Context, *pair) (R, error)) ([][]R, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	results := make([][]R, len(libs))
	var trials sync.WaitGroup
	for i, lib := range libs {
		results[i] = make([]R, pairs)
		for j := range pairs {
			trials.Go(func() {
				pair, err := connect(ctx, lib, p, uint64(j))
				if err == nil {
					results[i][j], err = trial(ctx, pair)
				}
				if err != nil {
					cancel(fmt.Errorf("%s: %w", lib.name, err))
				}
			})
		}
	}
	trials.Wait()
	return results, context.Cause(ctx)
}

func compareLatency(ctx context.Context, s settings) error {
	type result struct {
		delays []float64
		traffic
	}
	count := max(int(cmp.Or(s.duration, 20*time.Second)/tick), 1)
	warmUp, pairs, libs := min(count/4, 60), cmp.Or(s.players, 10), s.libraries()
	t := newTable(s.out, fmt.Sprintf("64-byte reliable ordered messages, 60 a second, 100 ms round trip; %d for each row", count*pairs),
		"loss each way", "library", "median ms", "99th percentile ms", "of the best peer's", "bytes a message, both ways, with IP and UDP")
	for _, loss := range []netsim.Chance{5 * netsim.Percent, 20 * netsim.Percent} {
		results, err := sideBySide(ctx, libs, pairs, netsim.Profile{RTT: 100 * time.Millisecond, Loss: loss},
			func(ctx context.Context, p *pair) (result, error) {
				messages := &probe{start: time.Now()}
				go p.client.receive(messages.arrived)
				go p.server.receive(func(lane, []byte) {})
				if err := messages.send(ctx, p.server, reliable, 64, 0, warmUp); err != nil {
					return result{}, err
				}
				before := p.trafficSince(traffic{})
				if err := messages.send(ctx, p.server, reliable, 64, warmUp, warmUp+count); err != nil {
					return result{}, err
				}
				spent := p.trafficSince(before)
				err := messages.awaitAll(ctx, warmUp+count)
				return result{messages.between(warmUp, warmUp+count), spent}, err
			})
		if err != nil {
			return err
		}
		delays, bytes, bestPeer := make([][]float64, len(libs)), make([]float64, len(libs)), 0.0
		for i, lib := range libs {
			for _, r := range results[i] {
				delays[i] = append(delays[i], r.delays...)
				bytes[i] += r.bytesUp + r.bytesDown + headerBytes*(r.packetsUp+r.packetsDown)
			}
			if p99 := percentile(delays[i], 99); lib.name != libraries[0].name {
				bestPeer = min(cmp.Or(bestPeer, p99), p99)
			}
		}
		for i, lib := range libs {
			p99, ratio := percentile(delays[i], 99), "-"
			if bestPeer > 0 {
				ratio = figure(p99 / bestPeer)
			}
			t.row(loss, lib.name, median(delays[i]), p99, ratio, bytes[i]/float64(count*pairs))
		}
	}
	return nil
}

// A transfer is the outcome of one megabyte beside a stream.
type transfer struct {
	took           time.Duration
	before, during []float64 // the stream's delays
	sentDuring     int
}

func compareBulk(ctx context.Context, s settings) error {
	link := netsim.Profile{RTT: 100 * time.Millisecond, Loss: netsim.Percent, Rate: 5e6}
	quiet := max(int(cmp.Or(s.duration, 3*time.Second)/tick), 30)
	t := newTable(s.out, "1 MB over 5 Mbit/s with a 250 ms queue, 100 ms, 1% loss, beside 200 bytes at 60 Hz; from the send to the last byte's arrival",
		"library", "seconds", "% of the link", "stream's 99th percentile before, ms", "during", "rise", "% of the stream lost")
	// The libraries take turns, or the bursts of one would delay the stream of another in this process.
	for _, lib := range s.libraries() {
		results, err := sideBySide(ctx, []library{lib}, cmp.Or(s.rounds, 7), link, func(ctx context.Context, p *pair) (transfer, error) {
			return transferBesideStream(ctx, p, quiet)
		})
		if err != nil {
			return err
		}
		var seconds, shares, before, during []float64
		sent := 0
		for _, r := range results[0] {
			seconds = append(seconds, r.took.Seconds())
			shares = append(shares, 100*8*bulkBytes/r.took.Seconds()/float64(link.Rate))
			before, during, sent = append(before, r.before...), append(during, r.during...), sent+r.sentDuring
		}
		if len(before) == 0 || len(during) == 0 {
			return fmt.Errorf("%s: none of the stream arrived", lib.name)
		}
		was, is := percentile(before, 99), percentile(during, 99)
		t.row(lib.name, median(seconds), spread(shares), was, is, is-was, 100-100*float64(len(during))/float64(sent))
	}
	return nil
}

// transferBesideStream starts the transfer once the stream has run alone for quiet ticks.
func transferBesideStream(ctx context.Context, p *pair, quiet int) (transfer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(quiet)*tick+patience, errors.New("the megabyte did not arrive whole"))
	defer cancel()
	payload := make([]byte, bulkBytes)
	rand.Read(payload)
	states, inputs, done := &probe{start: time.Now()}, &probe{start: time.Now()}, make(chan time.Time, 1)
	go p.server.receive(func(lane, []byte) {})
	go p.client.receive(func(l lane, message []byte) {
		if l == stream {
			states.arrived(l, message)
		} else if now := time.Now(); slices.Equal(message, payload) {
			done <- now
		}
	})
	// A failure to send shows as messages that do not arrive.
	go func() { _ = states.send(ctx, p.server, stream, stateBytes, 0, 1<<30) }()
	go func() { _ = inputs.send(ctx, p.client, stream, inputBytes, 0, 1<<30) }()

	if err := pause(ctx, time.Until(states.due(quiet))); err != nil {
		return transfer{}, err
	}
	start := time.Now()
	go func() { _ = p.server.send(bulk, payload) }()
	select {
	case end := <-done:
		last := int(end.Sub(states.start) / tick)
		err := pause(ctx, time.Second) // for the stream's stragglers
		return transfer{end.Sub(start), states.between(0, quiet), states.between(quiet, last), last - quiet}, err
	case <-ctx.Done():
		return transfer{}, context.Cause(ctx)
	}
}

// compareOverhead has the server answer each input at once, so that every library can put its ack in the answer.
func compareOverhead(ctx context.Context, s settings) error {
	count, libs := max(int(cmp.Or(s.duration, 5*time.Second)/tick), 1), s.libraries()
	type result struct {
		traffic
		answers int64
	}
	results, err := sideBySide(ctx, libs, 1, netsim.Profile{RTT: 20 * time.Millisecond}, func(ctx context.Context, p *pair) (result, error) {
		var answers atomic.Int64
		inputs, state, warmUp := &probe{start: time.Now()}, make([]byte, stateBytes), min(count, 60)
		go p.client.receive(func(lane, []byte) {})
		go p.server.receive(func(lane, []byte) {
			if p.server.send(stream, state) == nil {
				answers.Add(1)
			}
		})
		// The counts are read just before a send is due, when the last one and its answer have reached the relay.
		upTo := func(first, end int) error {
			return cmp.Or(inputs.send(ctx, p.client, stream, inputBytes, first, end), pause(ctx, tick*7/8))
		}
		if err := upTo(0, warmUp); err != nil {
			return result{}, err
		}
		before, answered := p.trafficSince(traffic{}), answers.Load()
		err := upTo(warmUp, warmUp+count)
		return result{p.trafficSince(before), answers.Load() - answered}, err
	})
	if err != nil {
		return err
	}
	t := newTable(s.out, "A steady exchange at 60 Hz, 40 bytes up and 200 down; UDP payload beyond the message, acks included",
		"library", "bytes added, up", "down", "packets a message, up", "down")
	for i, lib := range libs {
		r := results[i][0]
		up, down := float64(count), float64(r.answers)
		t.row(lib.name, r.bytesUp/up-inputBytes, r.bytesDown/down-stateBytes, r.packetsUp/up, r.packetsDown/down)
	}
	return nil
}
