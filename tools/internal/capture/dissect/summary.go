package dissect

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// A Summary sums up a capture. All but its first two counts are of the packets that the filter picked.
// A figure that could not be measured is nil.
type Summary struct {
	Packets         int `json:"packets"`       // records in the file
	UDPDatagrams    int `json:"udp_datagrams"` // after IP reassembly
	TickwirePackets int `json:"tickwire_packets"`
	ClearPackets    int `json:"clear_packets"` // handshakes and resets, which need no key
	Decrypted       int `json:"decrypted"`
	Undecodable     int `json:"undecodable"` // in whole or in part
	Duplicates      int `json:"duplicates"`  // second copies, which count above too
	Connections     int `json:"connections"`

	Filter    string  `json:"filter,omitempty"` // what it picked, if not all
	Truncated bool    `json:"truncated"`
	Seconds   float64 `json:"seconds"` // from the first tickwire packet to the last

	// Reasons counts the undecodable packets by their cause.
	Reasons map[string]int `json:"undecodable_reasons"`
	// Notes says what else the capture lacks, and how to get it.
	Notes []string `json:"notes"`

	// Bits says what the tickwire packets' UDP payloads were spent on, and sums to them exactly.
	Bits map[string]int64 `json:"bits"`
	// Uses is the same in groups and by direction, largest first.
	Uses []Use `json:"-"`
	// HeaderBytes is the IP and UDP headers around those payloads, duplicates aside.
	HeaderBytes int64 `json:"ip_udp_header_bytes"`

	Hints         []Hint       `json:"waste"`
	PerConnection []Connection `json:"per_connection"`      // by match and player
	PerMatch      []Match      `json:"per_match,omitempty"` // of a host of many
	Timeline      Timeline     `json:"timeline"`
}

// A Use is one entry of [Summary.Bits].
type Use struct {
	Group    string // such as "snapshot" or "table.Players"; empty for the transport's own
	Name     string
	Up, Down int64 // bits
}

// A Connection sums up the whole of one connection, as far as the capture has it.
type Connection struct {
	ID     string         `json:"id"`
	Match  string         `json:"match,omitempty"` // on a host of many, its last
	Player *int           `json:"player"`
	Name   string         `json:"name"`
	Client netip.AddrPort `json:"client"` // its last address
	Server netip.AddrPort `json:"server"`
	Keys   bool           `json:"keys"`

	FirstSeconds float64 `json:"first_s"`
	LastSeconds  float64 `json:"last_s"`

	// Requests counts the client's handshake packets. Two is the least: one fetches the cookie.
	Requests int `json:"handshake_requests"`
	// HandshakeMs is the time from the first of them to the server's first data packet.
	HandshakeMs *float64 `json:"handshake_ms"`

	RTTMsP50 *float64 `json:"rtt_ms_p50"`
	RTTMsP99 *float64 `json:"rtt_ms_p99"`
	Up       Flow     `json:"up"`
	Down     Flow     `json:"down"`

	Snapshots       *int     `json:"snapshots"`
	Inputs          *int     `json:"inputs"`
	BaselineAgeMean *float64 `json:"baseline_age_mean"` // in ticks
	BaselineAgeMax  *int64   `json:"baseline_age_max"`

	Stays []Stay `json:"matches,omitempty"` // the first few that it was in

	AddressChanges int    `json:"address_changes"`
	Moves          []Move `json:"moves,omitempty"` // the first few of them

	ClosedBy    string `json:"closed_by,omitempty"` // "client" or "server"; empty if the capture shows no close
	CloseReason string `json:"close_reason,omitempty"`
}

// A Flow is one direction of a connection, without duplicates.
type Flow struct {
	Packets   int      `json:"packets"`
	Bytes     int64    `json:"bytes"`      // of UDP payload
	WireBytes int64    `json:"wire_bytes"` // with IP and UDP headers
	KbitS     *float64 `json:"kbit_s"`     // of those
	// Missing counts the packet numbers that the capture lacks: lost before its place on the path, or dropped by it.
	Missing int `json:"missing"`
	// LossPct is the share of packets that the receiver's acks passed over, wherever they were lost.
	LossPct   *float64 `json:"loss_pct"`
	Reordered int      `json:"reordered"`
	Resends   *int     `json:"resends"` // of pieces of reliable messages
	SilenceMs float64  `json:"longest_silence_ms"`
}

// A Move is a change of a client's address.
type Move struct {
	Seconds float64        `json:"seconds"`
	From    netip.AddrPort `json:"from"`
	To      netip.AddrPort `json:"to"`
}

// Summary sums up the packets so far. Decoding may go on afterwards.
func (d *Decoder) Summary() *Summary {
	s := d.summary
	s.Reasons, s.Notes, s.Timeline = maps.Clone(s.Reasons), d.notes(), d.rates.report()
	s.Filter = d.options.Filter.String()
	s.Bits, s.PerConnection = map[string]int64{}, []Connection{}
	var total int64
	for _, e := range d.ledger.entries {
		if n := e.bits[up] + e.bits[down]; n > 0 {
			s.Bits[e.key], total = n, total+n
			s.Uses = append(s.Uses, Use{e.group, e.name, e.bits[up], e.bits[down]})
		}
	}
	slices.SortFunc(s.Uses, func(a, b Use) int {
		return cmp.Or(cmp.Compare(b.Up+b.Down, a.Up+a.Down), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
	s.Hints = d.hints(total)
	for _, c := range d.all {
		if c.picked && c.final != nil {
			s.PerConnection = append(s.PerConnection, *c.final)
		} else if c.picked {
			s.PerConnection = append(s.PerConnection, c.report())
		}
	}
	player := func(c Connection) int { return *cmp.Or(c.Player, new(math.MaxInt)) }
	slices.SortStableFunc(s.PerConnection, func(a, b Connection) int {
		return cmp.Or(compareNames(a.Match, b.Match), cmp.Compare(player(a), player(b)))
	})
	s.Connections, s.PerMatch = len(s.PerConnection), d.matchSums()
	return &s
}

func (c *connection) report() Connection {
	r := Connection{
		ID: c.name, Name: c.playerName, Client: c.client, Server: c.server, Keys: c.keyed, Match: c.matchName, Stays: slices.Clone(c.stays),
		FirstSeconds: c.first.Seconds(), LastSeconds: max(c.first, c.last).Seconds(),
		Requests: c.requests, HandshakeMs: c.accepted, Up: c.flow(up), Down: c.flow(down),
		Snapshots: c.known(c.snapshots), Inputs: c.known(c.inputs),
		AddressChanges: c.moved, Moves: slices.Clone(c.moves), ClosedBy: c.closedBy, CloseReason: c.reason,
	}
	if c.player != 0 {
		r.Player = new(c.player)
	}
	if c.rtt != nil {
		r.RTTMsP50 = new(milliseconds(time.Duration(c.rtt.ValueAtQuantile(50)) * rttUnit))
		r.RTTMsP99 = new(milliseconds(time.Duration(c.rtt.ValueAtQuantile(99)) * rttUnit))
	}
	if c.ages.count > 0 {
		r.BaselineAgeMean, r.BaselineAgeMax = new(float64(c.ages.sum)/float64(c.ages.count)), new(c.ages.max)
	}
	return r
}

// known returns a count of messages, or nil if none was found and they may all be in packets that could not be read.
func (c *connection) known(n int) *int {
	if n == 0 && c.unread {
		return nil
	}
	return &n
}

func (c *connection) flow(dir direction) Flow {
	t, s := c.traffic[dir], &c.streams[dir]
	f := Flow{
		Packets: t.packets, Bytes: t.bytes, WireBytes: t.bytes + t.headers, Missing: s.missing(),
		Reordered: s.reordered, SilenceMs: milliseconds(c.silence[dir]),
	}
	if c.opened {
		f.Resends = new(c.resends[dir])
	}
	if life := c.last - c.first; life > 0 {
		f.KbitS = new(float64(f.WireBytes) * 8 / 1000 / life.Seconds())
	}
	if a := &s.acks; a.judged > 0 {
		f.LossPct = new(100 * float64(a.lost) / float64(a.judged))
	}
	return f
}

// note keeps an error for the summary.
func (d *Decoder) note(err error) {
	const most = 8
	if err != nil && len(d.summary.Notes) < most {
		d.summary.Notes = append(d.summary.Notes, err.Error())
	}
}

// remedies says how to get what each reason withholds.
var remedies = [][3]string{
	{noKey, "packets with no key", "Run the server with --keylog FILE and give decode that run's file with the same flag, or record with --capture, which embeds the keys."},
	{badTag, "packets that fail their tag", "They were damaged on the way, or the key log is of another run."},
	{snapped, "packets cut by the snap length", wholePackets},
	{noSchema, "packets that came without the game's schema", "Capture from before a player joins, or use the server's whole key log, which holds it."},
	{noCodes, "packets in codes that the capture lacks", "Use the server's whole key log, which holds them."},
	{noBaseline, "packets with deltas against snapshots or inputs that the capture lacks", "Start it before the player joins, and give tcpdump a larger buffer (-B) if it drops packets."},
}

const wholePackets = "Capture with tcpdump -s 0."

func (d *Decoder) notes() []string {
	notes := append([]string{}, d.summary.Notes...)
	add := func(n int, what, remedy string) {
		if n > 0 {
			notes = append(notes, strings.TrimSpace(fmt.Sprintf("%s: %d. %s", what, n, remedy)))
		}
	}
	for _, r := range remedies {
		add(d.summary.Reasons[r[0]], r[1], r[2])
	}
	x := &d.extractor
	add(x.Headless+d.headless, "records that the snap length cut within their headers, and that are not counted", wholePackets)
	add(x.Incomplete(), "fragmented IP packets that never came together", "")
	for _, link := range slices.Sorted(maps.Keys(x.Unsupported)) {
		add(x.Unsupported[link], fmt.Sprintf("records of link type %d, which decode does not read", link), "")
	}
	add(d.unanswered(), "handshakes that led to no connection", "")
	add(d.refused, "requests that were refused for their protocol version", "")
	if d.options.Filter.Players != nil {
		nameless := slices.DeleteFunc(slices.Clone(d.all), func(c *connection) bool { return c.player != 0 })
		add(len(nameless), "connections left out because their welcome, which names the player, was not read", "Pick those by --connection.")
	}
	return notes
}
