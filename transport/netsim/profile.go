// Package netsim makes bad links: delay, jitter, loss, reordering, duplication, corruption,
// a rate limit with a queue, stalls, outages, changes of address, and recorded traces.
//
// A [Profile] describes a link. [Parse] reads one from a name, a list or a trace's path:
//
//	mobile
//	rtt=150ms,jitter=10ms,loss=5%
//	drive.csv
//
// There are three ways to put a link under a program, and each gives it a [transport.Carrier]:
//
//   - [NewNetwork] makes a server and its clients in virtual time. It reads no clock and uses only integers,
//     so one seed gives the same packets at the same times on every machine.
//   - [Dial] opens a client's real socket behind a link.
//   - [Wrap] puts a link between any carrier and each of its peers.
package netsim

import (
	"fmt"
	"time"
)

// A Chance is a probability in millionths, such as 5 * Percent or Percent / 2.
type Chance int32

// Percent is one chance in a hundred.
const Percent Chance = 10_000

const certain = 100 * Percent

// A Profile describes a link. The zero value is a perfect one, with no delay.
//
// RTT and Jitter are for the round trip, and each direction takes half. Chances, Rate and Queue
// are for each direction alone. Stalls and outages hit both directions at once.
type Profile struct {
	// RTT is the mean round-trip time, on top of any Trace.
	RTT time.Duration
	// Jitter is how far a round trip may be above or below RTT. It never reorders packets.
	Jitter time.Duration

	// Loss is the share of packets that is lost at random.
	Loss Chance
	// Burst is the mean number of packets in a run of losses. Below 2, each loss is independent.
	Burst int
	// Reorder is the share of packets that falls behind, by Jitter and another 20 to 50 ms.
	Reorder Chance
	// Duplicate is the share of packets that arrives twice.
	Duplicate Chance
	// Corrupt is the share of packets that has one bit flipped.
	Corrupt Chance

	// Rate is the capacity in bits a second, IPv4 and UDP headers counted. Zero is no limit.
	Rate int64
	// Queue is the longest that a packet waits for Rate; one that would wait longer is lost. Zero is 250 ms.
	Queue time.Duration
	// MTU is the largest UDP payload that passes. Larger ones vanish. Zero is [transport.MaxDatagram].
	MTU int

	// Stall holds packets, and lets them go in order when it ends.
	Stall Episode
	// Outage loses every packet that is sent during it.
	Outage Episode
	// Move is the time between changes of the client's address. Zero is never.
	Move time.Duration

	// Trace adds recorded delay and loss. It loops, and each link starts at its own offset.
	Trace *Trace
}

// An Episode is a recurring spell of trouble. The zero value never happens.
//
// Each link has its own phase, which its regular episodes and its moves share.
// So an outage and a move with the same period begin together.
type Episode struct {
	// Min and Max bound the length of a spell. A Max below Min means Min.
	Min, Max time.Duration
	// Every is the period. Each holds one spell.
	Every time.Duration
	// Irregular puts the spell anywhere in its period, and not at the start.
	Irregular bool
}

// named holds each profile as the list that makes it. A spike of latency is a stall, as in recordings of real links.
var named = []struct{ name, list string }{
	{"clean", "rtt=20ms"},
	{"wifi", "rtt=25ms,loss=0.5%,stall=50ms..250ms/~4s"},
	{"mobile", "rtt=55ms,jitter=10ms,loss=1%,stall=300ms/~20s,outage=4.5s/1m,move=1m"},
	{"satellite", "rtt=40ms,jitter=10ms,loss=1%,burst=3,stall=100ms/15s,outage=750ms/1m"},
	{"far", "rtt=150ms,jitter=5ms,loss=1%"},
	{"awful", "rtt=265ms,jitter=40ms,loss=10%,burst=3,reorder=2%,duplicate=2%,corrupt=2%"},
}

// Names lists the profiles that [Parse] knows by name.
func Names() []string {
	names := make([]string, len(named))
	for i, n := range named {
		names[i] = n.name
	}
	return names
}

// The limits on what Parse takes.
const (
	maxDelay  = time.Minute
	maxPeriod = 24 * time.Hour
	maxBurst  = 10_000
	minRate   = 1000
	maxRate   = 100e9

	defaultQueue = 250 * time.Millisecond
)

// Validate reports the first field that is out of range. A link with such a profile
// does no harm, but what it does is not defined. [Parse] returns only valid profiles.
func (p Profile) Validate() error {
	for _, s := range p.settings() {
		if err := s.value.check(); err != nil {
			return fmt.Errorf("%s: %w", s.key, err)
		}
	}
	return nil
}
