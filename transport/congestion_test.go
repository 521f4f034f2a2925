package transport_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/transport"
)

// fine is a step of virtual time that resolves delays to about a millisecond.
const fine = tick / 16

// transfer sends megabytes beside a 60 Hz stream, flushing every so many fine steps.
// It returns the rate in bits a second, and how far the 99th percentile of the stream's delay rose.
func transfer(t *testing.T, spec string, seed uint64, megabytes, flushEvery int) (bits float64, rise time.Duration) {
	r := newRig(t, seed, transport.Config{})
	n := r.join(spec)
	var ages []time.Duration
	steps, unsent, missing := 0, 0, 0
	step := func() {
		r.net.AdvanceTo(r.now().Add(fine))
		r.read(r.server)
		r.read(n)
		for m, ok := n.near.Receive(); ok; m, ok = n.near.Receive() {
			if m.Channel == 0 {
				ages = append(ages, r.age(m))
			} else {
				missing--
			}
		}
		if unsent > 0 && n.far.Stats().SendQueue < 1e6 {
			r.sendStamped(n.far, 1, 1e6)
			unsent--
		}
		if steps++; steps%16 == 0 {
			r.sendStamped(n.far, 0, 64)
			r.sendStamped(n.near, 0, 40)
		}
		if steps%flushEvery == 0 {
			r.write(r.server)
			r.write(n)
		}
	}
	for range 1000 + 7*seed {
		step()
	}
	before, start := p99(ages), r.now()
	for ages, unsent, missing = nil, megabytes, megabytes; missing > 0; step() {
		if r.now().Sub(start) > 5*time.Minute {
			t.Fatalf("stuck: %+v", n.far.Stats())
		}
	}
	return float64(megabytes) * 8e6 / r.now().Sub(start).Seconds(), p99(ages) - before
}

func TestATransferFillsTheLinkAndSparesTheStream(t *testing.T) {
	for _, c := range []struct {
		spec       string
		megabytes  int
		bits       float64 // at least
		rise       time.Duration
		seeds      uint64
		flushEvery []int
	}{
		{"rtt=100ms,loss=1%,rate=5mbit", 1, 0.75 * 5e6, 25 * ms, 10, []int{1, 16}},
		{"rtt=100ms,loss=1%,rate=5mbit", 15, 0.85 * 5e6, 25 * ms, 1, []int{1, 16}},
		{"rtt=100ms,loss=20%,rate=5mbit", 3, 0.55 * 5e6, 40 * ms, 1, []int{16}},
		{"rtt=20ms,rate=50mbit", 10, 0.80 * 50e6, 25 * ms, 1, []int{1, 16}},
		{"rtt=100ms,rate=5mbit,queue=5ms", 5, 0.80 * 5e6, 10 * ms, 1, []int{1}},
		{"rtt=50ms,rate=500kbit,queue=2s", 2, 0.80 * 500e3, 150 * ms, 1, []int{16}},
		{"wifi,rate=5mbit", 5, 0.75 * 5e6, 300 * ms, 1, []int{16}},
		{"awful,rate=5mbit", 3, 0.25 * 5e6, 300 * ms, 1, []int{16}},
	} {
		for _, every := range c.flushEvery {
			slowest, highest := 1e12, time.Duration(0)
			for seed := range c.seeds {
				bits, rise := transfer(t, c.spec, seed, c.megabytes, every)
				slowest, highest = min(slowest, bits), max(highest, rise)
			}
			name := fmt.Sprintf("%d MB on %s, flushed every %v", c.megabytes, c.spec, (fine * time.Duration(every)).Round(ms))
			t.Logf("%s, worst of %d: %.2f Mbit/s, +%v", name, c.seeds, slowest/1e6, highest.Round(ms))
			assert.GreaterOrEqual(t, slowest, c.bits, name)
			assert.LessOrEqual(t, highest, c.rise, name)
		}
	}
}

// shortTicks plays for a while, and returns the share of ticks whose budget was under size.
func (r *rig) shortTicks(n *node, size int, length time.Duration) float64 {
	short := 0
	r.run(length, func() {
		if n.far.Budget(r.now(), tick) < size {
			short++
		}
		r.play(n, size)
	})
	return float64(short) / float64(length/tick)
}

func TestJitterLossAndStallsDoNotStarveAStream(t *testing.T) {
	for _, spec := range []string{"clean", "wifi", "satellite", "far", "awful", "rtt=500ms", "rtt=100ms,loss=20%", "mobile"} {
		for _, size := range []int{110, 1100} {
			r := newRig(t, 3, transport.Config{})
			allowed := 0.01
			if spec == "mobile" && size > 200 {
				allowed = 0.08 // its outages, in which nothing arrives anyway
			}
			assert.LessOrEqual(t, r.shortTicks(r.join(spec), size, time.Minute), allowed, "%d bytes on %s", size, spec)
		}
	}
}

func TestASmallStreamMayJumpToFullPackets(t *testing.T) {
	for _, spec := range []string{"clean", "far", "awful"} {
		r := newRig(t, 1, transport.Config{})
		n := r.join(spec)
		r.shortTicks(n, 30, 20*time.Second)
		assert.Zero(t, r.shortTicks(n, 1000, 3*time.Second), spec)
	}
}

func TestTheBudgetFollowsALinkThatNarrowsAndWidens(t *testing.T) {
	r := newRig(t, 1, transport.Config{})
	n := r.join("rtt=50ms")
	r.shortTicks(n, 1100, 3*time.Second)
	n.host.SetProfile(r.profile("rtt=50ms,rate=256kbit,queue=5s"))
	r.shortTicks(n, 1100, 3*time.Second)
	before, worst := n.near.Stats(), time.Duration(0)
	r.run(time.Minute, func() { r.play(n, 1100); worst = max(worst, n.far.Stats().RTT) })
	after := n.near.Stats()
	assert.Less(t, worst, 200*ms, "the queue stays short, and does not creep")
	assert.Greater(t, float64(after.BytesReceived-before.BytesReceived+28*(after.PacketsReceived-before.PacketsReceived))*8/60, 0.9*256e3)

	n.host.SetProfile(r.profile("rtt=50ms"))
	r.shortTicks(n, 1100, 5*time.Second)
	assert.Zero(t, r.shortTicks(n, 1100, time.Second))
}

func TestALongerRouteIsNotTakenForAQueue(t *testing.T) {
	r := newRig(t, 1, transport.Config{})
	n := r.join("rtt=30ms")
	r.shortTicks(n, 500, 3*time.Second)
	n.host.SetProfile(r.profile("rtt=180ms"))
	r.shortTicks(n, 500, 2500*ms)
	assert.Zero(t, r.shortTicks(n, 500, 10*time.Second))
	assert.InDelta(t, 180*ms, n.far.Stats().MinRTT, float64(20*ms))
}

func TestALinkThatDropsWithoutQueueingIsNotOverrun(t *testing.T) {
	r := newRig(t, 1, transport.Config{})
	n := r.join("rtt=50ms,rate=256kbit,queue=20ms")
	r.shortTicks(n, 1100, time.Minute) // over twice what it carries
	s := n.far.Stats()
	assert.Less(t, float64(s.PacketsLost)/float64(s.PacketsSent), 0.15)
}

func TestTwoTransfersShareALink(t *testing.T) {
	r := newRig(t, 1, transport.Config{})
	n := r.join("rtt=60ms,rate=5mbit,queue=1s")
	first, firstEnd := n.near, n.far
	var second *transport.Conn
	var got [2]int
	worst := time.Duration(0)
	for i := range 60 * 60 {
		if i == 300 {
			second, _ = n.Connect(r.now(), r.server.host.Addr(), transport.DialOptions{Hello: []byte{0}})
		}
		r.step(tick, func() {
			for j, ends := range [][2]*transport.Conn{{firstEnd, first}, {n.far, second}} {
				if ends[1] == nil {
					continue
				}
				if ends[0].Stats().SendQueue < 200_000 {
					r.sendStamped(ends[0], 1, 20_000)
				}
				for m, ok := ends[1].Receive(); ok; m, ok = ends[1].Receive() {
					if i < 1200 {
						continue
					}
					got[j] += len(m.Data)
					worst = max(worst, ends[0].Stats().RTT)
				}
			}
		})
	}
	t.Log(got, worst)
	assert.Greater(t, min(got[0], got[1]), (got[0]+got[1])/5)
	assert.Greater(t, float64(got[0]+got[1])*8/40, 0.8*5e6)
	assert.Less(t, worst, 120*ms)
}

func TestSmallReliableMessagesOutrunLoss(t *testing.T) {
	for spec, limit := range map[string]time.Duration{"rtt=100ms": 51 * ms, "rtt=100ms,loss=5%": 85 * ms, "rtt=100ms,loss=20%": 101 * ms} {
		r := newRig(t, 1, transport.Config{})
		n := r.join(spec)
		var ages []time.Duration
		steps, before := 0, n.near.Stats().BytesSent
		for len(ages) < 3000 {
			r.step(tick/4+1, func() {
				for m, ok := n.far.Receive(); ok; m, ok = n.far.Receive() {
					ages = append(ages, r.age(m))
				}
				if steps++; steps%4 == 0 {
					r.sendStamped(n.near, 1, 64)
				}
			})
		}
		t.Logf("%s: 99th percentile %v, %d bytes a message", spec, p99(ages).Round(ms), (n.near.Stats().BytesSent-before)/3000)
		assert.LessOrEqual(t, p99(ages), limit, spec)
	}
}
