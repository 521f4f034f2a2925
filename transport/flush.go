package transport

import (
	"math/bits"
	"time"

	"github.com/tickwire/tickwire/internal/packet"
)

// A draft is a packet being written.
type draft struct {
	p       []byte
	now     time.Duration
	end     int   // where the frames must stop
	last    cargo // the last fragment, and where it ends
	lastEnd int
	riders  uint16
	crowded bool // something that could have left did not fit
	sentPacket
}

func (d *draft) room() int { return d.end - len(d.p) }

// begin starts a packet with its header and its ack.
func (c *Conn) begin(d *draft, now time.Duration, out *Batch, fullAck bool) {
	n := c.flight.next()
	h := packet.Header{ID: c.id, Low: uint32(n), ToClient: c.server, Long: n-c.flight.known >= longNumberGap}
	*d = draft{now: now, end: c.limit - packet.TagSize}
	d.p, d.confirms = c.acks.append(h.Append(out.begin()), now, fullAck)
}

// load notes that the packet carries a fragment, or a message with a notice.
func (c *Conn) load(d *draft, ch *channel, number uint64) {
	if d.cargo++; d.cargo == 1 {
		d.cargoAt = uint32(c.flight.cargo.tail)
	}
	c.flight.cargo.push(cargo{number, ch.index})
}

// seal finishes a packet that follows burst bytes in this flush, and returns the sum with its own.
func (c *Conn) seal(d *draft, out *Batch, to path, burst int) int {
	p := c.sealer.Seal(d.p, c.flight.next())
	out.commit(p, to)
	size := len(p) + ipOverhead
	d.at, d.size, d.burst = d.now, uint16(size), uint32(burst+size)
	c.record(d.sentPacket)
	if d.urgency != ackNever {
		c.pacer.spend(size) // bare acks are free, or a download could silence the other direction
	}
	c.congestion.sent += int64(size)
	c.traffic.bytesOut += uint64(len(p))
	c.sentAt = d.now
	return burst + size
}

// sendFrame sends one frame in a packet of its own, whatever the pacer says.
func (c *Conn) sendFrame(now time.Duration, out *Batch, to path, frame []byte) {
	var d draft
	c.begin(&d, now, out, to == c.path && len(frame) < c.limit/2)
	d.p, d.urgency = append(d.p, frame...), ackAtOnce
	c.seal(&d, out, to, 0)
}

// Flush appends to out what this connection has to send now: normally one packet, or none.
// [Endpoint.Flush] does that for all connections, and must still be called for handshakes and events.
func (c *Conn) Flush(now time.Time, out *Batch) { c.flush(c.endpoint.since(now), out) }

func (c *Conn) flush(now time.Duration, out *Batch) {
	if !c.stirred && now < c.wake {
		return
	}
	c.stirred = false
	if now > c.wake {
		c.forgive(now)
	}
	if c.state == stateOpen || c.state == stateFinishing {
		c.flushOpen(now, out)
	}
	switch c.state {
	case stateDialing, stateJoining:
		c.flushHandshake(now, out)
	case stateProving, stateDeciding:
		c.awaitJoin(now)
	}
	if c.state == stateClosing {
		c.flushClose(now, out)
	}
}

func (c *Conn) flushOpen(now time.Duration, out *Batch) {
	if !c.alive(now) {
		return
	}
	c.pacer.refill(now, c.rate(now), 0)
	if c.errands {
		c.flushErrands(now, out)
	}
	if now >= c.flight.probeAt(&c.rtt) {
		c.probe(now, out)
	}
	c.flushData(now, out)
	if c.flight.bytes == 0 && now >= c.heardAt+c.endpoint.keepAlive {
		c.ping(now, out)
	}
	if now >= c.trimAt {
		c.trim(now)
	}
	c.wake = min(c.acks.due, c.flight.probeAt(&c.rtt), now+c.endpoint.keepAlive)
	if c.flight.bytes == 0 {
		c.wake = min(c.wake, c.heardAt+c.endpoint.keepAlive)
	}
	if c.busy != 0 {
		c.wake = min(c.wake, c.reviewBacklog(now))
	}
	if c.state == stateFinishing {
		c.reviewFinish(now)
	}
}

func (c *Conn) flushData(now time.Duration, out *Batch) {
	var d draft
	for burst := 0; burst == 0 && now >= c.acks.due || c.owed != 0 || c.busy != 0 && c.worthAPacket(now, burst); {
		c.begin(&d, now, out, burst == 0)
		bare := len(d.p)
		if c.owed != 0 {
			c.packCredits(&d)
		}
		c.packChannels(&d)
		// A long ack that leaves no room for a message goes ahead alone.
		longAck := d.crowded && bare > packetOverhead-packet.TagSize
		if len(d.p) == bare && (burst > 0 || now < c.acks.due && !longAck || d.confirms == 0) {
			if burst == 0 && d.confirms == 0 {
				c.acks.due = never
			}
			return
		}
		burst = c.seal(&d, out, c.path, burst)
		c.acks.due, c.acks.unacked = never, 0
	}
}

// worthAPacket reports whether a busy channel has a reason to start a packet. Riders alone have none until they have waited,
// and after the first packet reliable data waits until it can fill one.
func (c *Conn) worthAPacket(now time.Duration, burst int) bool {
	if !c.pacer.solvent() {
		return false
	}
	for busy := c.busy; busy != 0; busy &= busy - 1 {
		ch := c.ranked(bits.TrailingZeros16(busy))
		if ch.reliable == nil {
			if ch.queued > 0 {
				return true
			}
		} else if bytes, any := ch.reliable.pending(); any {
			if c.windowOpen() && c.pacer.bytes() >= c.burstFor(bytes, burst) {
				return true
			}
		} else if burst == 0 && now >= c.sentAt+riderWait {
			return true
		}
	}
	return false
}

// packetFor is what the pacer must hold for one packet with up to bytes of frames.
func (c *Conn) packetFor(bytes int) int { return min(bytes+packetOverhead, c.limit) + ipOverhead }

// burstFor is what the pacer must hold to go on with bytes of reliable data, after burst bytes in this flush.
// A backlog leaves a few milliseconds' worth at a time: that saves system calls, and the spread of a burst shows the link's rate.
func (c *Conn) burstFor(bytes, burst int) int {
	const quantum = 4 * time.Millisecond
	if burst > 0 || c.flight.probes > 0 {
		return c.packetFor(bytes)
	}
	return max(c.packetFor(bytes), min(bytes, bytesIn(quantum, c.congestion.rate)))
}

func (c *Conn) ranked(rank int) *channel { return &c.channels[c.endpoint.ranked[rank]] }

func (c *Conn) packCredits(d *draft) {
	for d.credits, d.urgency = c.owed, ackAtOnce; c.owed != 0; c.owed &= c.owed - 1 {
		i := uint8(bits.TrailingZeros16(c.owed))
		r := c.channels[i].reliable
		r.granted = r.read
		d.p = packet.AppendCredit(d.p, i, r.grant(r.read))
	}
}

// packChannels fills the packet by priority. Reliable channels of one priority take turns to lead.
func (c *Conn) packChannels(d *draft) {
	for left := c.busy; left != 0; {
		rank := bits.TrailingZeros16(left)
		ch := c.ranked(rank)
		if ch.reliable == nil {
			c.packMessages(d, ch)
			left &^= ch.bit
			continue
		}
		equals := left & c.endpoint.equals[rank]
		if after := equals &^ (2<<c.turn - 1); after != 0 {
			rank = bits.TrailingZeros16(after)
			ch = c.ranked(rank)
		}
		before := d.cargo - d.riders
		c.packFragments(d, ch)
		left &^= ch.bit
		if _, more := ch.reliable.pending(); more && c.windowOpen() {
			if d.cargo-d.riders > before {
				c.turn = uint8(rank)
			}
			return // what is left of the pacer's balance is this channel's, or a lower one could starve it
		}
	}
}

// reviewBacklog looks at what a flush has left behind, and returns when to try again.
func (c *Conn) reviewBacklog(now time.Duration) time.Duration {
	wake, rate := never, c.rate(now)
	for busy := c.busy; busy != 0; busy &= busy - 1 {
		ch := c.ranked(bits.TrailingZeros16(busy))
		if ch.reliable == nil {
			if c.expire(now, ch); ch.queued == 0 {
				c.busy &^= ch.bit
			} else {
				wake = min(wake, c.pacer.when(0, rate), ch.stuckSince+maxUnreliableWait/2)
			}
		} else if bytes, any := ch.reliable.pending(); any {
			if c.windowOpen() {
				wake = min(wake, c.pacer.when(c.burstFor(bytes, 0), rate))
			}
		} else if riders := ch.reliable.riders(); riders == 0 {
			c.busy &^= ch.bit
		} else {
			wake = min(wake, max(c.sentAt+riderWait, c.pacer.when(c.packetFor(riders), rate)))
		}
	}
	return max(wake, now+time.Millisecond)
}

func (c *Conn) rate(now time.Duration) int64 {
	if c.flight.probes > 0 && now-c.flight.waitSince > time.Second+c.rtt.base {
		return min(c.congestion.rate, playRate)
	}
	return c.congestion.rate
}

// Budget is the size of the largest unreliable message that should be sent now, by a caller who sends one each interval.
// It leaves in one packet with the next Flush, beside the acks and a share of any reliable data that waits.
// Budget is 0 when the link has no room for a useful message in this tick.
func (c *Conn) Budget(now time.Time, interval time.Duration) int {
	const useful = 64
	if c.state != stateOpen {
		return 0
	}
	t := c.endpoint.since(now)
	rate := c.rate(t)
	c.pacer.refill(t, rate, interval)
	if !c.pacer.solvent() {
		return 0
	}
	share := bytesIn(min(interval, time.Second), rate)
	paid := max(share, c.pacer.bytes())
	overhead := packet.LongHeader + c.acks.size() + packet.MaxMessageHeader + packet.TagSize
	room := c.limit - max(overhead, packetOverhead+packet.MaxMessageHeader)
	for busy := c.busy; busy != 0; busy &= busy - 1 {
		if ch := c.ranked(bits.TrailingZeros16(busy)); ch.reliable == nil {
			paid, room = paid-ch.queue.len(), room-ch.queue.len()
		} else if bytes, any := ch.reliable.pending(); any || ch.reliable.riders() > 0 {
			bytes += ch.reliable.riders()
			paid = min(paid, max(share, c.packetFor(0)+useful)) - min(bytes, share/3)
			if bytes <= room/3 {
				room -= bytes
			}
		}
	}
	if budget := min(room, paid-overhead-ipOverhead); budget >= useful {
		return budget
	}
	return 0
}

// trim gives back the memory of bursts that are over.
func (c *Conn) trim(now time.Duration) {
	c.trimAt = now + 5*time.Second
	c.flight.packets.trim()
	c.flight.cargo.trim()
	c.notices.trim()
	c.unread.loose.trim()
	c.unread.kept.trim()
	c.unread.keptData.trim()
	for i := range c.channels {
		c.channels[i].queue.trim()
		if r := c.channels[i].reliable; r != nil {
			r.stream.trim()
			r.fragments.trim()
			r.waiting.trim()
		}
	}
}
