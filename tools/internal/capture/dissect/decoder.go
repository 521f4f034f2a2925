package dissect

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/google/gopacket"

	"github.com/tickwire/tickwire/internal/packet"
	"github.com/tickwire/tickwire/tools/internal/capture"
)

// Options sets up a Decoder. With the zero value it only sums, which is many times faster than describing each packet.
type Options struct {
	// Each, if set, is given each packet that the filter picks, and may keep it. They come in the capture's order,
	// but for the first few of a connection that has neither a handshake nor a key to be recognised by.
	Each   func(*Packet)
	Filter Filter
}

// A Decoder follows the tickwire connections in a stream of packets. Its memory grows with the number of connections,
// and not of packets. It is for one goroutine.
type Decoder struct {
	options  Options
	summary  Summary
	ledger   ledger
	rates    timeline
	keys     keyring
	perMatch map[string]*Match
	finder
	library

	extractor capture.Extractor
	start     time.Time // of the first tickwire packet
	swept     time.Duration

	visit         // of the packet at hand
	plain, padded [packet.MaxSize]byte
}

// A visit is the reading of one packet.
type visit struct {
	datagram
	Envelope
	elapsed   time.Duration
	conn      *connection
	number    packet.Number
	shown     []byte // the packet with its plaintext
	duplicate bool
	late      bool // the capture has had a later one in its direction
	decrypted bool
	problem   string
	describe  bool // someone wants its items
	items     []Item
}

// A datagram is a UDP datagram with its place in the capture.
type datagram struct {
	capture.Datagram
	record int
}

// NewDecoder returns a Decoder that has seen nothing.
func NewDecoder(o Options) *Decoder {
	d := &Decoder{options: o, ledger: newLedger(), finder: newFinder(), library: newLibrary()}
	d.keys.byID, d.keys.named, d.perMatch = map[packet.ConnID]*secrets{}, map[string]*match{}, map[string]*Match{}
	d.summary.Reasons = map[string]int{}
	return d
}

// Read decodes a pcap or pcapng capture, which may be gzipped, with any keys that it embeds. It follows a live pipe.
// After an error, all that came before it still counts, and the summary says that it is truncated.
func (d *Decoder) Read(in io.Reader) error {
	r, err := capture.NewReader(in)
	if err == nil {
		r.Secrets = func(secrets io.Reader) { d.note(d.readKeys(&keyLog{in: secrets})) }
	}
	for err == nil {
		var rec capture.Record
		if rec, err = r.Next(); err == nil {
			d.addRecord(rec)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	d.summary.Truncated = true
	return err
}

// Decode takes the next packet from gopacket.
func (d *Decoder) Decode(p gopacket.Packet) { d.addRecord(capture.FromGopacket(p)) }

func (d *Decoder) addRecord(rec capture.Record) {
	d.summary.Packets++
	udp, ok := d.extractor.Extract(rec)
	switch {
	case !ok:
	case udp.Length > packet.MaxSize:
		d.addBatch(udp)
	default:
		d.add(udp)
	}
}

// addBatch splits a GSO batch into the datagrams that the wire carried, each with IP and UDP headers of its own.
func (d *Decoder) addBatch(batch capture.Datagram) {
	size := packet.SegmentSize(batch.Data)
	if size == 0 {
		if h, ok := packet.ParseHeader(batch.Data); ok && d.connections[h.ID] != nil && len(batch.Data) < batch.Length {
			d.headless++ // the second header is cut off, and nothing else gives the size
		}
		d.summary.UDPDatagrams++
		return
	}
	for at := 0; at < batch.Length; at += size {
		segment := batch
		segment.Data, segment.Length = batch.Data[min(at, len(batch.Data)):min(at+size, len(batch.Data))], min(size, batch.Length-at)
		if len(segment.Data) == 0 {
			d.summary.UDPDatagrams++
			d.headless++
			continue
		}
		d.add(segment)
	}
}

func (d *Decoder) add(udp capture.Datagram) {
	d.summary.UDPDatagrams++
	g := datagram{udp, d.summary.Packets}
	if !d.begin(g) {
		return
	}
	if d.Kind == packet.Data && d.conn == nil {
		early, sure := d.recognise()
		if !sure {
			return
		}
		for _, e := range early {
			d.begin(e)
			d.read()
		}
		d.begin(g)
	}
	d.read()
}

// begin starts a visit, and reports whether the datagram looks like one of ours.
func (d *Decoder) begin(g datagram) bool {
	data := g.Data
	if len(data) < g.Length && g.Length <= packet.MaxSize {
		data = d.padded[:g.Length]
		clear(data[copy(data, g.Data):])
	}
	envelope, ours := ParseEnvelope(data)
	d.visit = visit{datagram: g, Envelope: envelope, shown: g.Data}
	if len(data) != g.Length || !ours {
		return false
	}
	needed := d.Size
	if d.Kind == packet.Request || d.Kind == packet.Cookie {
		needed -= packet.CookieSize
	}
	if len(g.Data) < needed {
		d.headless++
		return false
	}
	if d.Kind == packet.Data || d.Kind.OfReset() {
		d.conn = d.connections[d.ID]
	}
	return !d.Kind.OfReset() || d.conn != nil
}

// read finishes a visit.
func (d *Decoder) read() {
	if d.start.IsZero() {
		d.start = d.Time
	}
	if !d.Time.IsZero() {
		d.elapsed = d.Time.Sub(d.start)
	}
	if d.conn == nil && (d.Kind == packet.Data || d.Kind == packet.Response) {
		d.conn = d.open()
	}
	filter := &d.options.Filter
	d.describe = d.options.Each != nil && filter.picks(d.record, d.elapsed, d.conn, false)
	d.ledger.spans = d.ledger.spans[:0]
	switch {
	case d.Kind != packet.Data:
		d.readClear()
	case d.conn == nil:
		d.giveUp(tooMany, 0)
	default:
		d.readData()
	}
	if d.duplicate {
		d.ledger.spans = append(d.ledger.spans[:0], span{duplicateAccount, 8 * d.Length})
	}
	if filter.picks(d.record, d.elapsed, d.conn, true) {
		d.count()
		if d.describe {
			d.options.Each(d.packet())
		}
	}
	d.sweep()
}

// giveUp puts the packet's bytes from offset on down to a reason.
func (d *Decoder) giveUp(reason string, offset int) {
	d.fail(reason)
	d.ledger.cut(8 * offset)
	d.ledger.mark(undecodableAccount, 8*d.Length)
}

func (d *Decoder) fail(reason string) {
	if d.problem == "" {
		d.problem = reason
	}
	if d.conn != nil {
		d.conn.unread = true
	}
}

func (d *Decoder) direction() direction {
	if d.ToClient {
		return down
	}
	return up
}

func (d *Decoder) count() {
	s := &d.summary
	if s.TickwirePackets == 0 {
		d.rates.start = d.elapsed
	}
	s.TickwirePackets++
	s.Seconds = max(s.Seconds, (d.elapsed - d.rates.start).Seconds())
	d.ledger.post(d.direction())
	if d.conn != nil {
		d.conn.picked = true
		d.countInMatch(d.conn)
	}
	if d.Kind != packet.Data {
		s.ClearPackets++
	}
	if d.decrypted {
		s.Decrypted++
	}
	if d.problem != "" {
		s.Undecodable++
		s.Reasons[d.problem]++
	}
	if d.duplicate {
		s.Duplicates++
	} else {
		s.HeaderBytes += int64(d.Headers)
		d.rates.add(d.elapsed, d.direction(), d.Length+d.Headers)
	}
}

func (d *Decoder) packet() *Packet {
	p := &Packet{
		Record: d.record, Time: d.Time, Seconds: d.elapsed.Seconds(), From: d.From, To: d.To,
		Direction: d.direction().String(), Kind: d.Kind.String(), Bytes: d.Length,
		Duplicate: d.duplicate, Undecodable: d.problem, Items: d.items,
		Data: slices.Clone(d.shown), Spans: d.ledger.named(),
	}
	if year := p.Time.Year(); year < 1 || year > 9999 { // a damaged stamp, which JSON cannot hold
		p.Time = time.Time{}
	}
	if c := d.conn; c != nil {
		p.ID, p.Connection, p.Match, p.Player = c.id, c.name, c.matchName, c.player
	}
	if d.Kind == packet.Data && d.problem != badTag && d.problem != tooMany {
		p.Number = new(uint64(d.number))
	}
	return p
}

// item adds an item to the packet at hand. The caller has checked that it is to be described.
func (d *Decoder) item(kind string, about ...Field) *Item {
	d.items = append(d.items, Item{Kind: kind, About: about})
	return &d.items[len(d.items)-1]
}
