package botclient

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/histogram"
)

// Figures are what a player felt. One that was not measured is nil.
type Figures struct {
	SnapshotsPerS   *float64 `json:"snapshots_per_s" help:"for each bot"`
	RTTMsP50        *float64 `json:"rtt_ms_p50" help:"round trip, less the wait for a tick"`
	RTTMsP99        *float64 `json:"rtt_ms_p99"`
	LossPct         *float64 `json:"loss_pct" help:"of packets, both ways together"`
	DownKbitS       *float64 `json:"down_kbit_s" help:"for each bot, with IP and UDP headers"`
	UpKbitS         *float64 `json:"up_kbit_s"`
	EntitiesSeen    *float64 `json:"entities_seen" help:"in a bot's view, on average"`
	PlayersSeen     *float64 `json:"players_seen" help:"other living players among those"`
	MispredictedPct *float64 `json:"mispredicted_pct" help:"snapshots that disagreed with the prediction"`
	ExtrapolatedPct *float64 `json:"extrapolated_pct" help:"draws of another player with no later state"`
}

// A Report is what a swarm measured. Its JSON holds all that [Merge] needs; [ReadReport] reads it back.
type Report struct {
	Bots      int `json:"bots"`
	Connected int `json:"connected" help:"bots that joined"`
	Dropped   int `json:"dropped" help:"connections that ended against the bot's will"`
	Refused   int `json:"refused" help:"attempts to join that were refused or not answered"`
	Joins     int `json:"joins" help:"more than connected only under churn"`
	// JoinMsMax is the longest that a bot took from its first packet to its first frame.
	JoinMsMax *float64 `json:"join_ms_max" help:"from a bot's first packet to its first frame"`
	Figures
	BytesDown int64 `json:"bytes_down" help:"for all bots, with IP and UDP headers"`
	BytesUp   int64 `json:"bytes_up"`
	// SwarmLatePct is the share of the bots' frames that came a tick late or never, as the swarm had no CPU for them.
	SwarmLatePct *float64 `json:"swarm_late_pct" help:"frames that the swarm itself was too busy for"`

	// Detail is what the figures are computed from. Set it to nil to leave it out of the JSON.
	Detail *Detail `json:"detail,omitempty"`
}

// Detail holds a report's sums and histograms. Its fields are for encoding/json; read it through the report's methods.
type Detail struct{ detail }

const detailVersion = 1

type detail struct {
	Version   int                 `json:"version"`
	Bots      int                 `json:"bots"`
	Connected int                 `json:"connected"`
	Joins     int                 `json:"joins"`
	Dropped   map[string]int      `json:"dropped"` // by reason
	Refused   map[string]int      `json:"refused"`
	JoinTimes histogram.Histogram `json:"join_us"`
	Frames    int64               `json:"frames"`
	Late      int64               `json:"late_frames"`
	Links     map[string]*sample  `json:"links"`
	Timeline  timeline            `json:"timeline"`
	Worst     []BotReport         `json:"worst"`
}

func newDetail() *Detail {
	return &Detail{detail{
		Version: detailVersion, Dropped: map[string]int{}, Refused: map[string]int{}, Links: map[string]*sample{}, Timeline: timeline{Step: 1},
	}}
}

// A BotReport describes one connection. Its round trips are the mean and the longest.
type BotReport struct {
	Name string `json:"name"`
	Link string `json:"link"`
	// Error says why it was dropped or refused, if it was.
	Error   string  `json:"error,omitempty"`
	Seconds float64 `json:"seconds"`
	// MissedPct is the share of the snapshots due to it that it did not get. Bots are ranked by it.
	MissedPct       float64 `json:"missed_pct"`
	RTTMsMean       float64 `json:"rtt_ms_mean"`
	RTTMsMax        float64 `json:"rtt_ms_max"`
	LossPct         float64 `json:"loss_pct"`
	MispredictedPct float64 `json:"mispredicted_pct"`
	ExtrapolatedPct float64 `json:"extrapolated_pct"`
}

const (
	mostWorst = 10
	// mostReasons bounds the texts that a server can make a swarm keep.
	mostReasons = 32
)

func (d *detail) rank(bots ...BotReport) {
	d.Worst = append(d.Worst, bots...)
	slices.SortStableFunc(d.Worst, func(a, b BotReport) int {
		return cmp.Or(cmp.Compare(min(len(b.Error), 1), min(len(a.Error), 1)), cmp.Compare(b.MissedPct, a.MissedPct), cmp.Compare(b.RTTMsMax, a.RTTMsMax))
	})
	d.Worst = d.Worst[:min(len(d.Worst), mostWorst)]
}

func countReason(reasons map[string]int, reason string, n int) {
	if _, known := reasons[reason]; !known && len(reasons) >= mostReasons {
		reason = "other reasons"
	}
	reasons[reason] += n
}

func (d *detail) link(name string) *sample {
	if d.Links[name] == nil {
		d.Links[name] = new(sample)
	}
	return d.Links[name]
}

func (d *detail) merge(other *detail) {
	d.Bots, d.Connected, d.Joins = d.Bots+other.Bots, d.Connected+other.Connected, d.Joins+other.Joins
	d.Frames, d.Late = d.Frames+other.Frames, d.Late+other.Late
	d.JoinTimes = d.JoinTimes.Merge(other.JoinTimes)
	for _, reason := range slices.Sorted(maps.Keys(other.Dropped)) {
		countReason(d.Dropped, reason, other.Dropped[reason])
	}
	for _, reason := range slices.Sorted(maps.Keys(other.Refused)) {
		countReason(d.Refused, reason, other.Refused[reason])
	}
	for name, s := range other.Links {
		d.link(name).merge(s)
	}
	d.Timeline.merge(&other.Timeline)
	d.rank(other.Worst...)
}

func (d *Detail) report() Report {
	var all sample
	for _, s := range d.Links {
		all.merge(s)
	}
	return Report{
		Bots: d.Bots, Connected: d.Connected, Dropped: sum(d.Dropped), Refused: sum(d.Refused), Joins: d.Joins,
		JoinMsMax: d.JoinTimes.Millis(100), Figures: all.figures(),
		BytesDown: all.BytesDown, BytesUp: all.BytesUp, SwarmLatePct: ratio(d.Late, d.Frames, 100), Detail: d,
	}
}

func sum(reasons map[string]int) (total int) {
	for _, n := range reasons {
		total += n
	}
	return total
}

func (r Report) detail() *Detail { return cmp.Or(r.Detail, newDetail()) }

// Merge returns the report that one swarm of all those bots would have made. It adds up counts and histograms, and
// never averages percentiles. A report without its Detail adds nothing.
func Merge(reports ...Report) Report {
	merged := newDetail()
	for _, r := range reports {
		merged.merge(&r.detail().detail)
	}
	return merged.report()
}

// Err returns nil if every bot joined and none was dropped, and otherwise says what went wrong most often.
func (r Report) Err() error {
	var errs []error
	if r.Refused > 0 {
		errs = append(errs, fmt.Errorf("%d of %d bots could not join: %s", r.Refused, r.Joins+r.Refused, commonest(r.detail().Refused)))
	} else if r.Connected < r.Bots {
		errs = append(errs, fmt.Errorf("%d of %d bots had not joined when the run ended", r.Bots-r.Connected, r.Bots))
	}
	if r.Dropped > 0 {
		errs = append(errs, fmt.Errorf("%d of %d bots were dropped: %s", r.Dropped, r.Joins, commonest(r.detail().Dropped)))
	}
	return errors.Join(errs...)
}

func commonest(reasons map[string]int) (most string) {
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		if reasons[reason] > reasons[most] {
			most = reason
		}
	}
	return most
}

// A Moment is a stretch of a run.
type Moment struct {
	Start  time.Time
	Length time.Duration
	// Playing is the mean number of bots in the match.
	Playing float64
	Figures
}

// Timeline returns the run in at most 120 moments of a second or more.
func (r Report) Timeline() (moments []Moment) {
	t := r.detail().Timeline
	for _, p := range t.Points {
		moments = append(moments, Moment{time.Unix(p.Unix, 0), time.Duration(t.Step) * time.Second, float64(p.PlayMs) / float64(1000*t.Step), p.figures()})
	}
	return moments
}

// Links returns the figures of the bots on each link, by its name.
func (r Report) Links() map[string]Figures {
	links := map[string]Figures{}
	for name, s := range r.detail().Links {
		links[name] = s.figures()
	}
	return links
}

// Worst returns up to ten connections: those that failed, and then those that missed the most snapshots.
func (r Report) Worst() []BotReport { return slices.Clone(r.detail().Worst) }

// maxReport is far more than a report takes.
const maxReport = 32 << 20

// ReadReport reads a report's JSON, of at most 32 MiB, and computes its figures afresh from its Detail.
func ReadReport(in io.Reader) (Report, error) {
	var r Report
	decoder := json.NewDecoder(io.LimitReader(in, maxReport))
	switch err := decoder.Decode(&r); {
	case errors.Is(err, io.EOF):
		return Report{}, errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return Report{}, errors.New("it is cut short, or over 32 MiB")
	case err != nil:
		return Report{}, fmt.Errorf("it is not a report in JSON: %w", err)
	case decoder.More():
		return Report{}, errors.New("there is more in it than one report")
	case r.Detail == nil:
		return Report{}, errors.New("it has no histograms")
	case r.Detail.Version != detailVersion:
		return Report{}, fmt.Errorf("it is of version %d, and this build reads version %d", r.Detail.Version, detailVersion)
	}
	if err := r.Detail.check(); err != nil {
		return Report{}, fmt.Errorf("it is damaged: %w", err)
	}
	return Merge(r), nil
}

func (d *detail) check() error {
	const mostCount, mostSeconds = 1 << 53, 1 << 36
	t := &d.Timeline
	if t.Step < 1 || t.Step > mostSeconds || t.Step&(t.Step-1) != 0 || len(t.Points) > mostPoints || len(d.Links) > maxLinks {
		return errors.New("its timeline or its list of links is out of range")
	}
	numbers := []int64{int64(d.Bots), int64(d.Connected), int64(d.Joins), d.Frames, d.Late}
	for _, n := range slices.AppendSeq(slices.Collect(maps.Values(d.Dropped)), maps.Values(d.Refused)) {
		numbers = append(numbers, int64(n))
	}
	errs := []error{d.JoinTimes.Check()}
	for _, s := range d.Links {
		if s == nil {
			return errors.New("a link has no figures")
		}
		for _, field := range s.fields() {
			numbers = append(numbers, *field)
		}
		errs = append(errs, s.RTT.Check())
	}
	for _, p := range t.Points {
		if p.Unix < 0 || p.Unix > mostSeconds {
			return errors.New("a time is out of range")
		}
		errs = append(errs, p.RTT.Check())
	}
	if slices.Min(numbers) < 0 || slices.Max(numbers) > mostCount {
		return errors.New("a count is out of range")
	}
	return cmp.Or(errs...)
}
