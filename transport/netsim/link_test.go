package netsim

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/need"
	"github.com/tickwire/tickwire/transport"
)

const ms = time.Millisecond

var epoch = time.Unix(1_700_000_000, 0)

func mustParse(t testing.TB, spec string) Profile {
	t.Helper()
	p, err := Parse(spec)
	require.NoError(t, err)
	return p
}

// An arrival is a numbered packet that has crossed a link.
type arrival struct {
	number  int
	delay   time.Duration
	damaged bool
	transport.Datagram
}

// stream sends count packets of 97 bytes each way, one every interval, and returns what arrives in order of arrival.
func stream(p Profile, seed uint64, count int, interval time.Duration) (up, down []arrival) {
	n := NewNetwork(epoch, seed)
	server, client := n.Server(), n.Client(p)
	batch := make([]transport.Datagram, 16)
	read := func(h *Host, got *[]arrival) {
		for k := len(batch); k > 0; {
			k, _ = h.ReadBatch(batch)
			for _, d := range batch[:k] {
				// Three copies of the number outvote a flipped bit.
				a, b, c := binary.BigEndian.Uint32(d.Data), binary.BigEndian.Uint32(d.Data[4:]), binary.BigEndian.Uint32(d.Data[8:])
				number := a&b | b&c | a&c
				damaged := a != b || b != c || slices.Max(d.Data[12:]) != 0
				*got = append(*got, arrival{int(number), d.At.Sub(epoch) - time.Duration(number)*interval, damaged, d})
			}
		}
	}
	data := make([]byte, 97)
	for i := range count {
		for at := 0; at < 12; at += 4 {
			binary.BigEndian.PutUint32(data[at:], uint32(i))
		}
		_ = client.WriteBatch([]transport.Datagram{{Data: data, Peer: server.Addr()}})
		_ = server.WriteBatch([]transport.Datagram{{Data: data, Peer: client.Addr()}})
		n.AdvanceTo(n.Now().Add(interval))
		read(server, &up)
		read(client, &down)
	}
	n.AdvanceTo(n.Now().Add(time.Hour))
	read(server, &up)
	read(client, &down)
	return up, down
}

func inOrder(got []arrival) bool {
	return slices.IsSortedFunc(got, func(a, b arrival) int { return a.number - b.number })
}

// gaps returns the first number and the length of each run of missing packets.
func gaps(got []arrival) (runs [][2]int) {
	for i := 1; i < len(got); i++ {
		if missing := got[i].number - got[i-1].number - 1; missing > 0 {
			runs = append(runs, [2]int{got[i-1].number + 1, missing})
		}
	}
	return runs
}

func delays(got []arrival) (sorted []time.Duration) {
	for _, a := range got {
		sorted = append(sorted, a.delay)
	}
	slices.Sort(sorted)
	return sorted
}

func TestRoundTripAndJitterAreSplitOverTheDirections(t *testing.T) {
	up, down := stream(mustParse(t, "rtt=100ms,jitter=20ms"), 1, 5000, 50*ms)
	for _, got := range [][]arrival{up, down} {
		d := delays(got)
		require.Len(t, d, 5000)
		assert.InDelta(t, 40*ms, d[0], float64(ms/10))
		assert.InDelta(t, 50*ms, d[len(d)/2], float64(ms))
		assert.InDelta(t, 60*ms, d[len(d)-1], float64(ms/10))
	}
}

func TestJitterKeepsOrder(t *testing.T) {
	up, down := stream(mustParse(t, "rtt=50ms,jitter=200ms"), 1, 5000, ms)
	assert.True(t, inOrder(up) && inOrder(down))
	assert.GreaterOrEqual(t, delays(up)[0], time.Duration(0))
}

func TestLossHasItsShareAndItsBurstLength(t *testing.T) {
	for spec, want := range map[string][2]float64{"loss=10%": {0.1, 1 / 0.9}, "loss=10%,burst=4": {0.1, 4}, "loss=90%,burst=2": {0.9, 10}} {
		up, down := stream(mustParse(t, spec), 2, 40_000, ms)
		assert.NotEqual(t, gaps(up), gaps(down), "the directions are independent")
		lost := float64(40_000 - len(up))
		assert.InEpsilon(t, want[0], lost/40_000, 0.1, spec)
		assert.InEpsilon(t, want[1], lost/float64(len(gaps(up))), 0.1, spec)
	}
	up, _ := stream(mustParse(t, "loss=100%,burst=3"), 2, 100, ms)
	assert.Empty(t, up)
}

func TestReorderingDuplicationAndCorruptionHaveTheirShares(t *testing.T) {
	up, _ := stream(mustParse(t, "rtt=265ms,jitter=40ms,reorder=2%,duplicate=4%,corrupt=6%"), 3, 20_000, time.Second/60)
	late, corrupt, newest, seen := 0, 0, 0, map[int]bool{}
	for _, a := range up {
		if a.number < newest && !seen[a.number] {
			late++
		}
		if a.damaged {
			corrupt++
		}
		newest, seen[a.number] = max(newest, a.number), true
	}
	assert.Len(t, seen, 20_000)
	assert.InEpsilon(t, 400, late, 0.15)
	assert.InEpsilon(t, 800, len(up)-len(seen), 0.15)
	assert.InEpsilon(t, 1200, corrupt, 0.15)
}

func TestRateLimitFillsItsQueueAndDropsTheRest(t *testing.T) {
	// With its headers a packet is 1,000 bits, so this offers twice the rate for 2 s.
	up, _ := stream(mustParse(t, "rate=500kbit,queue=100ms"), 1, 2000, ms)
	assert.InDelta(t, 1050, len(up), 1)
	assert.Equal(t, 2*ms, up[0].delay)
	assert.Equal(t, 102*ms, slices.Max(delays(up)))
}

func TestPathDropsWhatIsOverItsMTU(t *testing.T) {
	fits, _ := stream(Profile{MTU: 97}, 1, 10, ms)
	over, _ := stream(Profile{MTU: 96}, 1, 10, ms)
	assert.Len(t, fits, 10)
	assert.Empty(t, over)
}

func TestWifiStallsHoldBothDirectionsAndKeepOrder(t *testing.T) {
	up, down := stream(mustParse(t, "wifi,loss=0"), 4, 12_000, 10*ms)
	require.Len(t, up, 12_000)
	require.True(t, inOrder(up))
	stalls := 0
	for i := 1; i < len(up); i++ {
		require.Equal(t, up[i].delay, down[i].delay)
		if jump := up[i].delay - up[i-1].delay; jump > 0 {
			stalls++
			assert.True(t, jump >= 40*ms && jump <= 250*ms, "a stall of %v", jump)
		}
	}
	assert.InDelta(t, 30, stalls, 1)
}

func TestMobileFallsSilentOnceAMinuteAndReturnsAtANewAddress(t *testing.T) {
	up, down := stream(mustParse(t, "mobile,loss=0,stall=0"), 5, 18_000, 10*ms)
	require.Len(t, gaps(up), 3)
	for i, gap := range gaps(up) {
		assert.Equal(t, [2]int{gaps(up)[0][0] + 6000*i, 450}, gap)
		assert.InDelta(t, 453, gaps(down)[i][1], 1, "those on their way to the old address are lost too")
	}
	for i := 1; i < len(up); i++ {
		assert.Equal(t, up[i].number != up[i-1].number+1, up[i].Peer.Addr() != up[i-1].Peer.Addr())
	}
}

func TestEveryFourthSatelliteSpikeIsSilence(t *testing.T) {
	up, _ := stream(mustParse(t, "satellite,loss=0,jitter=0"), 6, 12_000, 10*ms)
	silences := gaps(up)
	require.Len(t, silences, 2)
	assert.Equal(t, 75, silences[0][1])
	spikes := 0
	for i := 1; i < len(up); i++ {
		if up[i].delay > up[i-1].delay {
			spikes++
			assert.Zero(t, (up[i].number-silences[0][0])%1500)
		}
	}
	assert.Equal(t, 6, spikes)
}

func TestOldAddressIsDeadAfterAMove(t *testing.T) {
	n := NewNetwork(epoch, 1)
	client := n.Client(Profile{})
	old := client.Addr()
	client.Move()
	require.NoError(t, n.Server().WriteBatch([]transport.Datagram{{Data: []byte("old"), Peer: old}, {Data: []byte("new"), Peer: client.Addr()}}))
	batch := make([]transport.Datagram, 2)
	k, _ := client.ReadBatch(batch)
	assert.Equal(t, []transport.Datagram{{Data: []byte("new"), Peer: n.Server().Addr(), At: epoch}}, batch[:k])
}

func TestTraceLoopsFromEachLinksOwnOffset(t *testing.T) {
	trace, err := ReadTrace(strings.NewReader("time_ms,rtt_ms\n1000,20\n1100,\n1200,600\n1300,40\n1400,40\n1500,40\n"))
	require.NoError(t, err)
	firstLoss := map[int]bool{}
	for seed := range uint64(5) {
		up, _ := stream(Profile{Trace: trace}, seed, 6000, ms)
		require.Len(t, up, 5000)
		assert.True(t, inOrder(up))
		assert.Equal(t, 10*ms, slices.Min(delays(up)))
		assert.Equal(t, 300*ms, slices.Max(delays(up)))
		firstLoss[gaps(up)[0][0]] = true
	}
	assert.Len(t, firstLoss, 5)
}

func TestRecordedLinksKeepTheirMedianAndWorst(t *testing.T) {
	for name, want := range map[string][2]time.Duration{"urban": {18 * ms, 261 * ms}, "arterial": {16 * ms, 323 * ms}} {
		p := mustParse(t, need.Shared(t, "links/5g-"+name+".csv"))
		up, _ := stream(p, 1, int(p.Trace.length/(20*ms)), 20*ms)
		d := delays(up)
		assert.InDelta(t, want[0], 2*d[len(d)/2], float64(ms), name)
		assert.Equal(t, want[1], 2*d[len(d)-1], name)
	}
}

// The sum was taken on amd64. Whatever changes it changes every seeded simulation too.
func TestSeedGivesTheSameFatesOnEveryMachine(t *testing.T) {
	sum := func(seed uint64) string {
		h := fnv.New64a()
		up, down := stream(mustParse(t, "awful,rate=50kbit,stall=50ms..250ms/~4s,outage=1s/~9s,move=7s"), seed, 2000, time.Second/60)
		for _, a := range append(up, down...) {
			fmt.Fprintln(h, a.number, int64(a.delay), a.damaged, a.Peer)
		}
		return fmt.Sprintf("%016x", h.Sum64())
	}
	assert.Equal(t, "2249bd9d03fbb5e8", sum(1))
	assert.NotEqual(t, sum(1), sum(2))
}

func TestHostThatNeverReadsHoldsBoundedMemory(t *testing.T) {
	n := NewNetwork(epoch, 1)
	client := n.Client(Profile{})
	batch := []transport.Datagram{{Data: make([]byte, 1200), Peer: client.Addr()}}
	for range 50_000 {
		_ = n.Server().WriteBatch(batch)
	}
	_, received := client.Stats()
	assert.Positive(t, received.Overflowed)
	assert.LessOrEqual(t, (received.Packets-received.Lost)*1200, int64(maxHeld))
}

// match returns one tick of 100 clients that each send a packet, and a server that answers each.
func match(t testing.TB, spec string) (tick func()) {
	n := NewNetwork(epoch, 1)
	clients := make([]*Host, 100)
	for i := range clients {
		clients[i] = n.Client(mustParse(t, spec))
	}
	input, batch := []transport.Datagram{{Data: make([]byte, 60), Peer: n.Server().Addr()}}, make([]transport.Datagram, 256)
	return func() {
		n.AdvanceTo(n.Now().Add(time.Second / 60))
		for _, c := range clients {
			_, _ = c.ReadBatch(batch)
			_ = c.WriteBatch(input)
		}
		k, _ := n.Server().ReadBatch(batch)
		_ = n.Server().WriteBatch(batch[:k])
	}
}

func TestWarmNetworkAllocatesNothing(t *testing.T) {
	tick := match(t, "awful")
	for range 600 {
		tick()
	}
	assert.Zero(t, testing.AllocsPerRun(100, tick))
}

// BenchmarkNetwork moves about 200 packets an operation.
func BenchmarkNetwork(b *testing.B) {
	for _, name := range Names() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for tick := match(b, name); b.Loop(); {
				tick()
			}
		})
	}
}
