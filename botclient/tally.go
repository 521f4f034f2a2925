package botclient

import (
	"errors"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/internal/histogram"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/transport"
)

// sampleInterval is how often a bot's round trip and counts are read.
const sampleInterval = 100 * time.Millisecond

// A Tally makes a [Report] of clients that the caller drives, as in virtual time. It reads no clock, so the same
// run gives the same report on any machine. One goroutine owns it and its bots.
type Tally struct {
	detail *detail
	start  time.Time
	bots   []*Bot // those that have not ended, in no order
	links  map[string]*linkTally
	joins  histogram.Recorder

	scratch replica.Scratch

	second int64 // the Unix time that counts and rtt are for
	counts counts
	rtt    histogram.Recorder
	recent sample // the second before
}

type linkTally struct {
	name string
	rtt  histogram.Recorder
}

// NewTally returns a tally with no bots.
func NewTally() *Tally {
	return &Tally{detail: newDetail(), links: map[string]*linkTally{}, joins: histogram.NewRecorder(), rtt: histogram.NewRecorder()}
}

// A Bot is one client in a [Tally].
type Bot struct {
	tally *Tally
	index int // in the tally's bots
	name  string
	link  *linkTally
	core  *client.Core
	meter meter

	dialled, began time.Time // when it was made, and when it first had a world
	playing, ended bool
	stopped        bool // its figures are final, and only its fate is open
	again          bool // it stands in for a bot that has been counted as connected

	drops, rejoins int64  // its client's, as far as they have been counted
	dropped        string // why it last was

	// Whether a packet has arrived is learned only from the server, so those sent since it was last heard are not yet counted.
	sent, unanswered, received int64
	givenUp                    int64 // those that were unanswered when a connection was lost

	due            time.Time // when the next sample is
	counted        counts    // its totals as of the last sample
	early          int64     // the snapshots that came before it began
	snapshotRate   int
	rttSum, rttMax time.Duration
	rttSamples     int64
}

// Add takes in a client that was made just now. The names of the bot and of its link are for the report.
func (t *Tally) Add(now time.Time, core *client.Core, carrier transport.Carrier, name, link string) *Bot {
	t.detail.addBot(link)
	return t.add(now, core, carrier, name, link, false)
}

// Replace takes in a new player in the place of this bot, which has ended, on the same link. The two count as one bot with two joins.
func (b *Bot) Replace(now time.Time, core *client.Core, carrier transport.Carrier, name string) *Bot {
	return b.tally.add(now, core, carrier, name, b.link.name, b.again || b.playing)
}

func (t *Tally) add(now time.Time, core *client.Core, carrier transport.Carrier, name, link string, again bool) *Bot {
	if t.start.IsZero() {
		t.start = now
	}
	if t.links[link] == nil {
		t.links[link] = &linkTally{link, histogram.NewRecorder()}
	}
	b := &Bot{core: core, meter: meter{carrier: carrier, scratch: &t.scratch}, tally: t, index: len(t.bots), name: name, link: t.links[link], dialled: now, again: again}
	t.bots = append(t.bots, b)
	return b
}

// Update calls the client's Update with its carrier and no input, and returns its error.
func (b *Bot) Update(now time.Time) error {
	err := b.core.Update(now, &b.meter, nil)
	switch {
	case b.ended:
	case err != nil:
		b.end(now, err)
	case b.playing:
		if !b.stopped && !now.Before(b.due) {
			b.sample(now)
		}
	case b.core.State() != client.Connecting:
		b.begin(now)
	}
	return err
}

func (b *Bot) begin(now time.Time) {
	t := b.tally
	b.playing, b.began, b.due = true, now, now.Add(sampleInterval)
	t.joins.Add(now.Sub(b.dialled))
	t.detail.Joins++
	if !b.again {
		t.detail.Connected++
		t.detail.link(b.link.name).Connected++
	}
	// The snapshots that came before the first frame took none of the time that the rate is over.
	b.early = b.core.Stats().Snapshots
}

func (b *Bot) sample(now time.Time) {
	t, s, played := b.tally, b.core.Stats(), now.Sub(b.began).Milliseconds()
	// Samples keep their phase, so that each second of the timeline gets a whole second of each bot.
	b.due, b.snapshotRate = now.Add(sampleInterval-now.Sub(b.began)%sampleInterval), s.SnapshotRate
	sent, received := int64(s.Link.PacketsSent), int64(s.Link.PacketsReceived)
	if b.unanswered += sent - b.sent; received > b.received {
		b.unanswered = 0
	}
	b.sent, b.received = sent, received
	total := counts{
		OnlineMs: now.Sub(b.dialled).Milliseconds(), PlayMs: played,
		DatagramsDown: b.meter.down.datagrams, DatagramsUp: b.meter.up.datagrams, BytesDown: b.meter.down.bytes, BytesUp: b.meter.up.bytes,
		Sent: sent - b.unanswered + received + int64(s.Link.PacketsMissed), Lost: int64(s.Link.PacketsLost+s.Link.PacketsMissed) + b.givenUp,
		Snapshots: s.Snapshots - b.early, Mispredicted: s.Mispredicted, Draws: s.Draws, Extrapolated: s.Extrapolated,
		EntityMs: int64(s.EntitiesSeen * float64(played)), PlayerMs: int64(s.PlayersSeen * float64(played)),
	}
	if b.core.Player() == game.Nobody || b.core.Options().NoPrediction {
		total.Unpredicted = total.Snapshots
	}
	if second := now.Unix(); second != t.second {
		t.endSecond()
		t.second = second
	}
	t.counts.add(&total, 1)
	t.counts.add(&b.counted, -1)
	if rtt := s.Link.LatestRTT; rtt > 0 && total.DatagramsDown > b.counted.DatagramsDown {
		t.rtt.Add(rtt)
		b.link.rtt.Add(rtt)
		b.rttSum, b.rttMax, b.rttSamples = b.rttSum+rtt, max(b.rttMax, rtt), b.rttSamples+1
	}
	b.counted = total
	// A bot that gets its seat back was dropped all the same, and has joined again.
	for b.drops < s.Drops {
		b.drop(now, b.core.LastDrop())
	}
	t.detail.Joins += int(s.Rejoins - b.rejoins)
	t.detail.Rejoins += int(s.Rejoins - b.rejoins)
	b.rejoins = s.Rejoins
}

// drop counts the end of a connection against the bot's will.
func (b *Bot) drop(now time.Time, why error) {
	t := b.tally
	if b.drops > 0 {
		t.detail.Redrops++
	}
	b.drops, b.dropped = b.drops+1, why.Error()
	countReason(t.detail.Dropped, b.dropped, 1)
	t.detail.noteDrop(now.Sub(t.start).Milliseconds())
	if wasLost(why) {
		lost := counts{Sent: b.unanswered, Lost: b.unanswered}
		t.counts.add(&lost, 1)
		b.counted.add(&lost, 1)
		b.givenUp, b.unanswered = b.givenUp+b.unanswered, 0
	}
}

// wasLost reports whether a connection ended by mishap, and not because either end chose to.
func wasLost(err error) bool {
	reason, _ := errors.AsType[transport.Reason](err)
	return reason.Lost()
}

// stop takes the bot's last figures, as the run is over. From then on it counts as dropped only if its connection is found to be lost.
func (b *Bot) stop(now time.Time) {
	switch {
	case b.ended:
	case b.playing:
		b.sample(now)
		b.stopped = true
	default:
		b.end(now, nil)
	}
}

func (t *Tally) endSecond() {
	if t.counts != (counts{}) {
		t.recent = sample{t.counts, t.rtt.Histogram()}
		t.detail.Timeline.add(t.second, &t.recent)
	}
	t.counts = counts{}
	t.rtt.Reset()
}

// end counts the bot, once. Its error is nil if the run is over.
func (b *Bot) end(now time.Time, err error) {
	if b.ended {
		return
	}
	t := b.tally
	last := t.bots[len(t.bots)-1]
	t.bots[b.index], last.index, t.bots[len(t.bots)-1] = last, b.index, nil
	t.bots, b.ended = t.bots[:len(t.bots)-1], true

	reason, _ := errors.AsType[transport.Reason](err)
	if errors.Is(err, client.ErrLeft) || b.playing && reason.Code == transport.CodeApp+wire.CloseEnded {
		err = nil // a match that ends as its rules say has dropped nobody
	}
	if !b.playing {
		t.detail.UnjoinedDown, t.detail.UnjoinedUp = t.detail.UnjoinedDown+b.meter.down.bytes, t.detail.UnjoinedUp+b.meter.up.bytes
		if err != nil {
			countReason(t.detail.Refused, err.Error(), 1)
			t.detail.rank(b.report(err.Error()))
		}
		return
	}
	if !b.stopped {
		b.sample(now)
	}
	counted := b.drops > b.rejoins // it was reconnecting, however that ended
	if err != nil && !counted && (!b.stopped || wasLost(err)) {
		b.drop(now, err)
	}
	t.detail.link(b.link.name).add(&b.counted, 1)
	t.detail.rank(b.report(b.dropped))
}

// Report ends the tally, and returns what its bots have measured until now.
func (t *Tally) Report(now time.Time) Report {
	for len(t.bots) > 0 {
		t.bots[0].end(now, nil)
	}
	t.endSecond()
	t.detail.JoinTimes = t.joins.Histogram()
	for name, link := range t.links {
		t.detail.link(name).RTT = link.rtt.Histogram()
	}
	return t.detail.report()
}
