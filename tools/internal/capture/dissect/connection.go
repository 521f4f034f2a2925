package dissect

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/mirror"
	"github.com/tickwire/tickwire/internal/packet"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/transport"
)

// The reasons why a packet, or part of one, is undecodable.
const (
	noKey      = "no key"
	badTag     = "damaged, or the wrong key"
	snapped    = "cut by the snap length"
	badFrame   = "malformed frame"
	badMessage = "malformed message"
	noSchema   = "schema not captured"
	noCodes    = "codes not captured"
	noBaseline = "baseline not captured"
	overtaken  = "snapshot overtaken by a later one"
	lateInputs = "inputs overtaken by later ones"
	pastLevel  = "from a level that has ended"
	afterClose = "long after the close"
	tooMany    = "past the decoder's limits"
)

// maxMoves is how many address changes are listed. All are counted.
const maxMoves = 16

// A connection is what is known of one, from its first packet on.
type connection struct {
	id             packet.ConnID
	name           string
	attempt        uint64 // 0 if the handshake was not captured
	requests       int
	client, server netip.AddrPort
	first, last    time.Duration
	traffic        [2]traffic
	picked         bool // by the filter
	keyed          bool
	opened, unread bool // a packet has been decrypted; one has been undecodable

	whereabouts
	player     int
	playerName string
	tick       schema.Tick // of its newest snapshot, if ticking
	ticking    bool

	closedBy, reason string

	// The session is let go a while after the close, and final then holds the connection's figures.
	*session
	final *Connection
}

// A session is the state that reading a connection's packets takes.
type session struct {
	locked      int      // packets that came before its keys
	secrets     *secrets // once it is keyed
	seatsPassed int      // of those in the secrets
	streams     [2]stream
	next        [2]packet.Number // one more than the highest in the capture
	assemblers  [2][packet.MaxChannels]*packet.Assembler
	chunks      [2]packet.Chunks
	resends     [2]int
	silence     [2]time.Duration // the longest between two packets
	heard       [2]time.Duration
	rtt         *hdrhistogram.Histogram
	accepted    *float64 // milliseconds from its first request to the server's first data
	moves       []Move
	moved       int

	plain         bool   // it carries no game
	match, logged *match // whose schema it uses, and the one that the key log gives
	codes         [wire.CodesTags]*codec.Codes
	newestCodes   *codec.Codes
	inParcel      bool   // the last message that began on the setup channel is a Parcel
	earlyCodes    []byte // a Codes message that overtook the Welcome
	mirror        *mirror.Mirror
	lowTicks      bool // only the low bits of its ticks are known
	laterLevel    bool // its newest Welcome, or the coming one, is not for the match's first level
	leaving       bool // its generation has ended, and the next has not been welcomed
	generation
	inputs    int
	snapshots int
	ages      struct{ sum, count, max int64 }
}

type traffic struct {
	packets        int
	bytes, headers int64
}

func (t *traffic) add(g datagram) {
	t.take(&traffic{1, int64(g.Length), int64(g.Headers)})
}

// take moves other's counts to t.
func (t *traffic) take(other *traffic) {
	t.packets += other.packets
	t.bytes += other.bytes
	t.headers += other.headers
	*other = traffic{}
}

func (d *Decoder) readData() {
	c, dir, header := d.conn, d.direction(), d.Header.Size()
	d.ledger.mark(headerAccount, 8*header)
	if c.session == nil {
		d.number = packet.Number(d.Header.Low)
		d.giveUp(afterClose, header)
		return
	}
	if !c.keyed {
		d.unlock(c)
	}
	s := &c.streams[dir]
	d.number = d.Header.Number(s.top)
	switch {
	case len(d.Data) < d.Length:
		d.giveUp(snapped, header)
	case !c.keyed:
		d.giveUp(noKey, header)
	case !d.decrypt(s):
		d.giveUp(badTag, header)
	}
	if !d.decrypted && (d.problem == badTag || !s.believes(d.number, d.elapsed)) {
		c.traffic[dir].add(d.datagram)
		return
	}
	var newest, gap bool
	d.duplicate, newest, gap = s.arrive(d.number, d.elapsed, d.decrypted)
	if d.duplicate {
		return
	}
	if gap || !d.decrypted {
		c.streams[1-dir].acks.gap = true
	}
	d.late = d.number < c.next[dir]
	if dir == up && (d.number > c.next[up] || !d.decrypted) {
		c.chained = false
	}
	if dir == down && !d.late {
		c.place.miss(d.number-c.next[down], d.decrypted)
	}
	c.next[dir] = max(c.next[dir], d.number+1)
	d.hear(newest)
	if d.decrypted {
		c.opened = true
		if dir == down {
			d.followSeats()
		}
		if plain := d.shown[header : d.Length-packet.TagSize]; packet.IsChunk(plain) {
			d.readChunk(plain, newest)
		} else {
			d.readFrames(plain, header, newest)
		}
		d.ledger.mark(tagAccount, 8*d.Length)
	}
}

func (d *Decoder) decrypt(s *stream) bool {
	header := d.Header.Size()
	plain, n, ok := s.follower.Open(append(d.plain[:0], d.Data[:header]...), d.Data)
	if ok {
		d.shown, d.number, d.decrypted = append(plain, d.Data[len(plain):]...), n, true
	}
	return ok
}

// hear notes a new data packet's size, time and address.
func (d *Decoder) hear(newest bool) {
	c, dir := d.conn, d.direction()
	c.traffic[dir].add(d.datagram)
	if c.streams[dir].seen > 1 {
		c.silence[dir] = max(c.silence[dir], d.elapsed-c.heard[dir])
	}
	c.heard[dir], c.last = d.elapsed, max(c.last, d.elapsed)
	if dir == down && c.accepted == nil && c.requests > 0 {
		c.accepted = new(milliseconds(d.elapsed - c.first))
	}
	if dir == up && newest && d.From != c.client {
		c.moved++
		if len(c.moves) < maxMoves {
			c.moves = append(c.moves, Move{d.elapsed.Seconds(), c.client, d.From})
		}
		c.client = d.From
	}
}

// readChunk reads a share of a plaintext that was split for a narrow path. The last chunk's packet shows the frames of the whole.
// Their bits lie in several packets, so all go to one account.
func (d *Decoder) readChunk(plain []byte, newest bool) {
	whole, usable := d.conn.chunks[d.direction()].Add(d.number, plain)
	if d.describe {
		d.item("chunk", Field{"bytes", len(plain) - packet.ChunkHeader}, Field{"usable", usable})
	}
	if !usable {
		d.conn.streams[1-d.direction()].acks.gap = true // it may have ended a plaintext with an ack
	}
	header := d.Header.Size()
	d.readFrames(whole, header, newest)
	d.ledger.cut(8 * header)
	d.ledger.mark(chunksAccount, 8*(header+len(plain)))
}

// readFrames reads a plaintext that starts at that offset of its packet.
func (d *Decoder) readFrames(plain []byte, offset int, newest bool) {
	frames := packet.ReadFrames(plain)
	for frames.Next() {
		f := &frames.Frame
		offset += f.Size
		switch f.Kind {
		case packet.FrameAck:
			d.ledger.mark(ackAccount, 8*offset)
			d.readAck(f, newest)
		case packet.FrameMessage:
			d.ledger.mark(framesAccount, 8*(offset-len(f.Data)))
			d.readMessage(f, 8*offset)
		case packet.FrameFragment, packet.FrameSlice:
			d.ledger.mark(framesAccount, 8*(offset-len(f.Data)))
			d.ledger.mark(d.readFragment(f), 8*offset)
		default:
			d.ledger.mark(controlAccounts+account(f.Kind), 8*offset)
			d.readControlFrame(f)
		}
	}
	if frames.Err() != nil {
		d.fail(badFrame)
		d.ledger.mark(undecodableAccount, 8*(d.Length-packet.TagSize))
	}
}

func (d *Decoder) readControlFrame(f *packet.Frame) {
	var about Fields
	switch f.Kind {
	case packet.FrameJoin:
		about = d.readJoin(f.Data)
	case packet.FrameClose:
		reason := transport.Reason{Code: transport.Code(f.Value), Text: string(f.Data)}.Error()
		about = Fields{{"code", f.Value}, {"reason", reason}}
		d.close(d.direction(), reason)
	case packet.FrameCredit:
		about = Fields{{"channel", f.Channel}, {"credit", f.Value}}
	case packet.FrameChallenge, packet.FrameAnswer:
		about = Fields{{"value", fmt.Sprintf("%016x", f.Value)}}
	case packet.FramePadding:
		about = Fields{{"bytes", f.Size}}
	case packet.FrameStall:
		about = Fields{{"seconds", f.Value}}
	}
	if d.describe {
		d.item(f.Kind.String(), about...)
	}
}

// readJoin shows the token's size alone, since it may still be good for a connection.
func (d *Decoder) readJoin(data []byte) Fields {
	join, ok := packet.ParseJoin(data)
	if !ok {
		d.fail(badFrame)
		return nil
	}
	about := Fields{{"limit", join.Limit}, {"channels", len(join.Channels)}, {"token_bytes", len(join.Token)}}
	var hello wire.Hello
	d.conn.plain = wire.ReadControl(join.Hello, nil, &hello) != nil
	if d.conn.plain {
		return append(about, Field{"hello_bytes", len(join.Hello)})
	}
	d.conn.playerName = hello.Name
	if hello.Spectator {
		about = append(about, Field{"spectator", true}, Field{"follow", hello.Follow})
	}
	return append(about, Field{"game", hello.Game}, Field{"rules", hello.Rules}, Field{"name", hello.Name})
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
