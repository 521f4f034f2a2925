package match

import (
	"time"

	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/server/internal/outbox"
	"github.com/tickwire/tickwire/server/internal/snapshot"
	"github.com/tickwire/tickwire/transport"
)

// packetOverhead is the most that IPv4, UDP and the transport add to a snapshot in the steady state, in bytes.
const packetOverhead = 28 + 26

// MinBandwidth returns the least bits a second in which a player can be sent so many snapshots a second.
func MinBandwidth(snapshotRate int) int {
	return 8 * (snapshot.MinBudget + packetOverhead) * snapshotRate
}

// A Writer makes the snapshots of a round. Several may work at once, each on its own seats.
type Writer struct {
	match     *Match
	snapshots *snapshot.Writer
	interval  time.Duration // between snapshots
	failed    []*Seat       // those to expel when the round ends
	skipped   int64
	crash     *PanicError // if set, the match ends with the round
	batch     wire.BatchWriter
	packer    wire.Packer
	due       [][]byte // room for one seat's messages
	piece     [transport.MaxDatagram]byte
}

// NewWriter returns a writer for one more goroutine.
func (m *Match) NewWriter() *Writer {
	w := &Writer{match: m, snapshots: m.sender.NewWriter(len(m.writers) == 0), interval: time.Second / time.Duration(m.config.SnapshotRate)}
	m.writers = append(m.writers, w)
	return w
}

// Serve queues a seat's snapshot, events and messages on its connection, and returns that for its host to flush, or nil if there is none.
// A panic, which would end the process from a worker's goroutine, ends only the match: see [Match.Crash].
func (w *Writer) Serve(p *Seat) *transport.Conn {
	if p.viewer == nil || w.crash != nil || w.match.crash != nil {
		return nil
	}
	defer func() {
		if value := recover(); value != nil {
			w.crash = caught(value, w.match.Game.Tick)
		}
	}()
	m, conn := w.match, p.conn
	p.viewer.Update()
	p.takeNotices(p.events)
	budget := snapshot.Budget{Total: conn.Allowance(m.now, w.interval), Datagram: conn.MaxUnreliable()}
	welcomed := p.client.HasAcked()
	if !welcomed && conn.Unsent(wire.SetupChannel) > budget.Total {
		return conn // a snapshot would only hold up the welcome, without which it is of no use
	}
	number, header := p.client.Sent(), p.header()
	parts, err := w.snapshots.Write(p.client, header, budget)
	if err != nil {
		w.failed = append(w.failed, p)
		return conn
	}
	if len(parts) == 0 {
		w.skipped++
	}
	// What cannot go is lost, like any other datagram.
	inPieces := false
	for _, part := range parts {
		number++
		// The parts after one in pieces take its channel too. On the other they would overtake it, and make it stale.
		inPieces = inPieces || len(part) > budget.Datagram
		if !inPieces {
			_, _ = conn.Send(wire.StateChannel, part)
			continue
		}
		for piece := range wire.Pieces(w.piece[:], part, number, budget.Datagram) {
			_, _ = conn.Send(wire.PieceChannel, piece)
		}
	}
	if welcomed && len(parts) > 0 {
		p.events.Feed(conn, &w.batch, m.Game.Tick, header.LastInput)
		w.snapshots.SendParcels(conn)
	}
	if len(p.mailbox.due) > 0 && len(parts) > 0 {
		w.sendMessages(p, len(parts))
	}
	return conn
}

// header says how the seat's inputs stand.
func (p *Seat) header() wire.Header {
	return wire.Header{LastInput: p.inputs.applied, Queue: p.inputs.len(), Idle: p.inputs.madeUp}
}

// takeNotices passes on the transport's word on the reliable messages that have arrived. The batches are of that outbox.
func (p *Seat) takeNotices(events *outbox.Outbox) {
	for notice, ok := p.conn.NextNotice(); ok; notice, ok = p.conn.NextNotice() {
		switch {
		case !notice.Delivered:
		case notice.Channel == wire.EventChannel:
			events.Confirm()
		case notice.Channel == wire.SetupChannel && p.client != nil:
			p.client.Arrived(notice.ID)
		}
	}
}

// EndRound closes a round in which every seat has been served.
func (m *Match) EndRound() {
	for _, w := range m.writers {
		if w.crash != nil {
			m.endWith(w.crash)
			return
		}
	}
	m.tracker.EndRound()
	if m.Game.Screens.Wanted {
		m.noteSendings()
	}
	m.forgetMessages()
	for _, w := range m.writers {
		for _, p := range w.failed {
			m.expel(p, transport.Reason{Code: transport.CodeProtocol, Text: "the server could not write a snapshot"})
		}
		w.failed = w.failed[:0]
	}
}
