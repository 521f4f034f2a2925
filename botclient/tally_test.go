package botclient

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/transport/netsim"
)

// A match is a server and tallied bots in virtual time.
type match struct {
	testing.TB
	rules   *world.Rules
	network *netsim.Network
	server  *server.Server
	host    *netsim.Host
	bots    []*Bot
	inBots  time.Duration // real time
}

func newMatch(t testing.TB, g game.Rules, config server.Config) *match {
	m := &match{TB: t, rules: new(world.Rules), network: netsim.NewNetwork(time.Unix(1e9, 0), 1)}
	require.NoError(t, g.Compile(m.rules))
	var err error
	config.Seed = 1
	m.server, err = server.New(m.rules, config)
	require.NoError(t, err)
	m.host = m.network.Server()
	return m
}

// join adds a bot to a tally, and returns its end of the network.
func (m *match) join(tally *Tally, link string) *netsim.Host {
	profile, err := netsim.Parse(link)
	require.NoError(m, err)
	host, n := m.network.Client(profile), len(m.bots)
	core, err := client.NewCore(m.network.Now(), m.rules, m.host.Addr(), client.Config{Bot: true, BotSeed: uint64(n)})
	require.NoError(m, err)
	m.bots = append(m.bots, tally.Add(m.network.Now(), core, host, fmt.Sprint("bot-", n), link))
	return host
}

func (m *match) tick() {
	now := m.network.Now().Add(time.Second / time.Duration(m.server.Config().TickRate))
	m.network.AdvanceTo(now)
	_ = m.server.Tick(now, m.host) // the bots' report says how it ended
	start := time.Now()
	for _, b := range m.bots {
		_ = b.Update(now)
	}
	m.inBots += time.Since(start)
}

func (m *match) run(d time.Duration) {
	for end := m.network.Now().Add(d); m.network.Now().Before(end); {
		m.tick()
	}
}

// newSwarm returns a match whose bots have all been playing for a while.
func newSwarm(b *testing.B, count int) *match {
	m, tally := newMatch(b, royale.Game, server.Config{MaxPlayers: count, HandshakeRate: 20_000}), NewTally()
	for range count {
		m.join(tally, "")
	}
	m.run(2 * time.Second)
	return m
}

// BenchmarkBotFrame times all that a bot does in a tick, but for its socket. Bots see as much in each size of match,
// so what grows is the wait for memory.
func BenchmarkBotFrame(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			m := newSwarm(b, count)
			best, total := time.Hour, time.Duration(0)
			for b.Loop() {
				m.inBots = 0
				m.tick()
				best, total = min(best, m.inBots), total+m.inBots
			}
			b.ReportMetric(float64(best.Nanoseconds())/float64(count), "best-ns/frame")
			b.ReportMetric(float64(total.Nanoseconds())/float64(count*b.N), "mean-ns/frame")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkPrefetch leaves out prefetching on every other tick, and reports how much longer the bots' frames then take.
func BenchmarkPrefetch(b *testing.B) {
	m := newSwarm(b, 1000)
	defer func() { prefetch.Off = false }()
	var took [2]time.Duration
	for b.Loop() {
		for turn, off := range []bool{false, true} {
			prefetch.Off, m.inBots = off, 0
			m.tick()
			took[turn] += m.inBots
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(took[1])/float64(took[0]), "without/with")
}

// The bots of a tally share their scratch memory, and draw only what they read. Clients on their own do neither.
func TestTalliedBotsPlayAsClientsOnTheirOwnDo(t *testing.T) {
	play := func(tally *Tally, recorder client.Recorder) (hash uint64, stats []client.Stats) {
		m := newMatch(t, royale.Game, server.Config{MaxPlayers: 12, Params: map[string]int{"map": 200}})
		var cores []*client.Core
		var updates []func(time.Time) error
		for i, link := range slices.Repeat([]string{"clean", "mobile", "rtt=700ms,loss=3%"}, 4) {
			profile, err := netsim.Parse(link)
			require.NoError(t, err)
			host := m.network.Client(profile)
			core, err := client.NewCore(m.network.Now(), m.rules, m.host.Addr(), client.Config{Bot: true, BotSeed: uint64(i), Recorder: recorder})
			require.NoError(t, err)
			update := func(now time.Time) error { return core.Update(now, host, nil) }
			if tally != nil {
				update = tally.Add(m.network.Now(), core, host, "", link).Update
			}
			cores, updates = append(cores, core), append(updates, update)
		}
		for range 20 * 60 {
			m.tick()
			for _, update := range updates {
				require.NoError(t, update(m.network.Now()))
			}
		}
		for _, core := range cores {
			stats = append(stats, core.Stats())
		}
		return m.server.StateHash(), stats
	}
	hash, stats := play(nil, onlooker{})
	talliedHash, talliedStats := play(NewTally(), nil)
	assert.Equal(t, hash, talliedHash)
	assert.Equal(t, stats, talliedStats)
	assert.Greater(t, stats[2].PendingInputs, 32, "a long round trip outgrows a client's first room for inputs")
}

type onlooker struct{}

func (onlooker) Record(*replica.Call) {}

func TestTallyMeasuresTheLinkThatItIsGiven(t *testing.T) {
	m, tally := newMatch(t, arena.Game, server.Config{}), NewTally()
	var hosts []*netsim.Host
	for range 8 {
		hosts = append(hosts, m.join(tally, "rtt=120ms,loss=5%"))
	}
	m.run(20 * time.Second)
	r := tally.Report(m.network.Now())

	require.NoError(t, r.Err())
	assert.Equal(t, []int{8, 8, 8, 0}, []int{r.Bots, r.Connected, r.Joins, r.Dropped})
	assert.InDelta(t, 120, *r.RTTMsP50, 3)
	assert.InDelta(t, 5, *r.LossPct, 1)
	assert.InDelta(t, 20*0.95, *r.SnapshotsPerS, 0.4)
	assert.InDelta(t, 7, *r.PlayersSeen, 0.2)
	assert.Nil(t, r.SwarmLatePct, "nothing here was paced")
	assert.InEpsilon(t, float64(r.BytesUp)*8/1000/20/8, *r.UpKbitS, 0.01)

	var sent int64
	for _, host := range hosts {
		up, _ := host.Stats()
		sent += up.Bytes + 28*up.Packets
	}
	assert.Equal(t, sent, r.BytesUp, "it counts what an interface would, the handshake too")
}

func TestMergedTalliesEqualOneTallyOfAllTheirBots(t *testing.T) {
	play := func(near, far *Tally) time.Time {
		m := newMatch(t, arena.Game, server.Config{})
		for range 9 {
			m.join(near, "clean")
		}
		m.join(far, "rtt=400ms,loss=3%")
		m.run(5 * time.Second)
		return m.network.Now()
	}
	all, near, far := NewTally(), NewTally(), NewTally()
	whole := all.Report(play(all, all))
	end := play(near, far)
	merged := Merge(saved(t, near.Report(end)), saved(t, far.Report(end)))

	assert.Equal(t, whole.Figures, merged.Figures)
	assert.Equal(t, whole.Timeline(), merged.Timeline())
	assert.Equal(t, whole.Links(), merged.Links())
	assert.InDelta(t, 20, *merged.RTTMsP50, 2, "the mean of the two medians would be 210")
	assert.InDelta(t, 400, *merged.RTTMsP99, 8)
	assert.Equal(t, "bot-9", merged.Worst()[0].Name)
}

func TestRefusalsAndDropsAreCountedWithTheirReasons(t *testing.T) {
	m, tally := newMatch(t, arena.Game, server.Config{MaxPlayers: 2}), NewTally()
	unlucky := m.join(tally, "clean")
	m.join(tally, "clean")
	m.run(time.Second)
	m.join(tally, "clean")
	unlucky.SetProfile(netsim.Profile{Loss: 100 * netsim.Percent})
	m.run(12 * time.Second)
	r := tally.Report(m.network.Now())

	assert.Equal(t, []int{3, 2, 1, 1}, []int{r.Bots, r.Connected, r.Refused, r.Dropped})
	assert.ErrorContains(t, r.Err(), "1 of 3 bots could not join: server full")
	assert.ErrorContains(t, r.Err(), "1 of 2 bots were dropped: timed out")
	assert.Equal(t, "bot-0", r.Worst()[0].Name)
}

func TestAMatchThatEndsHasDroppedNobody(t *testing.T) {
	brief := arena.Game
	brief.Update = func(s *game.Step, _ *arena.World) {
		if s.Tick() == 30 {
			s.End(nil)
		}
	}
	m, tally := newMatch(t, brief, server.Config{}), NewTally()
	m.join(tally, "clean")
	m.run(3 * time.Second)
	require.Equal(t, client.Closed, m.bots[0].core.State())
	assert.NoError(t, tally.Report(m.network.Now()).Err())
}

func TestWhatWasNotMeasuredIsNil(t *testing.T) {
	r := NewTally().Report(time.Unix(0, 0))
	assert.Equal(t, Figures{}, r.Figures)
	assert.Nil(t, r.JoinMsMax)
}

func TestTimelineCountsBotsThatStayAsAConstant(t *testing.T) {
	m, tally := newMatch(t, royale.Game, server.Config{TickRate: 64, SnapshotRate: 64}), NewTally()
	for range 3 {
		m.join(tally, "clean")
	}
	m.run(8 * time.Second)
	moments := tally.Report(m.network.Now()).Timeline()
	require.Greater(t, len(moments), 6)
	for _, moment := range moments[2 : len(moments)-1] {
		assert.InDelta(t, 3, moment.Playing, 0.02, moment.Start)
	}
}

func TestALinkOnWhichNobodyJoinedIsInTheReport(t *testing.T) {
	m, tally := newMatch(t, arena.Game, server.Config{}), NewTally()
	var sent int64
	hosts := []*netsim.Host{m.join(tally, "clean"), m.join(tally, "loss=100%"), m.join(tally, "loss=100%")}
	m.run(2 * time.Second)
	r := saved(t, tally.Report(m.network.Now()))

	require.Contains(t, r.Links(), "loss=100%")
	assert.Equal(t, Figures{}, r.Links()["loss=100%"])
	connected, bots := r.Joined("loss=100%")
	assert.Equal(t, [2]int{0, 2}, [2]int{connected, bots})
	for _, host := range hosts {
		up, _ := host.Stats()
		sent += up.Bytes + 28*up.Packets
	}
	assert.Equal(t, sent, r.BytesUp, "their attempts were on the wire too")
}

func TestRejoinsAreNotFurtherBots(t *testing.T) {
	m, tally := newMatch(t, arena.Game, server.Config{RejoinGrace: time.Minute}), NewTally()
	unlucky := m.join(tally, "clean")
	m.join(tally, "clean")
	for range 3 {
		m.run(5 * time.Second)
		unlucky.SetProfile(netsim.Profile{Loss: 100 * netsim.Percent})
		m.run(11 * time.Second)
		unlucky.SetProfile(netsim.Profile{})
	}
	m.run(5 * time.Second)
	r := saved(t, tally.Report(m.network.Now()))
	assert.Equal(t, [2]int{5, 3}, [2]int{r.Joins, r.Dropped})
	assert.EqualError(t, r.Err(), "1 of 2 bots were dropped, 3 times in all: timed out: nothing heard for 10s (the first 15.1 s into the run)")
}

func TestPacketsSentIntoASilenceAreNotCountedAsDelivered(t *testing.T) {
	m, tally := newMatch(t, arena.Game, server.Config{}), NewTally()
	host := m.join(tally, "clean")
	m.run(3 * time.Second)
	host.SetProfile(netsim.Profile{Loss: 100 * netsim.Percent})
	m.run(11 * time.Second)
	r := tally.Report(m.network.Now())

	for _, moment := range r.Timeline()[4:12] {
		assert.Nil(t, moment.LossPct, "nothing was known at %v", moment.Start)
	}
	up, _ := host.Stats()
	assert.InDelta(t, up.Lost, r.detail().Links["clean"].Lost, 10)
}

func TestASpectatorHasNoMispredictionsToMeasure(t *testing.T) {
	m, tally := newMatch(t, arena.Game, server.Config{MaxSpectators: 1}), NewTally()
	m.join(NewTally(), "clean")
	core, err := client.NewCore(m.network.Now(), m.rules, m.host.Addr(), client.Config{Bot: true, Spectator: true})
	require.NoError(t, err)
	m.bots = append(m.bots, tally.Add(m.network.Now(), core, m.network.Client(netsim.Profile{}), "watcher", ""))
	m.run(2 * time.Second)
	r := saved(t, tally.Report(m.network.Now()))
	assert.Positive(t, *r.SnapshotsPerS)
	assert.Nil(t, r.MispredictedPct)
}
