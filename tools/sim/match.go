package sim

import (
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/internal/seed"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/netsim"
)

// A Match is a real server and real clients on a simulated network, in virtual time.
// Whatever is done to it goes the same way each time.
type Match struct {
	Server *server.Server
	// Carrier is what the server sends and receives through. It may be replaced by something that wraps it.
	Carrier transport.Carrier
	// Frozen stops the server, as if its process hung, while the network and the clients go on.
	Frozen bool
	// OnTick, if set, is called after each of the server's ticks.
	OnTick func()

	rules    *engine.Rules
	network  *netsim.Network
	host     *netsim.Host
	random   *rand.ChaCha8
	tickRate int64
	ticks    int64 // how many have been due
	now      time.Duration
	frames   frameQueue
	joined   int
}

// A Player is a client of a Match. Its fields may be changed at any time.
type Player struct {
	*client.Core
	// Link is its connection to the network.
	Link *netsim.Host
	// Carrier is what it sends and receives through: Link, unless it is replaced by something that wraps Link.
	Carrier transport.Carrier
	// Input is what each of its updates is given: a pointer to the game's input struct, or nil.
	Input any
	// FrameRate is how many updates it makes in a second. The default is the tick rate.
	FrameRate int
	// Drift is how much its clock gains, in parts per million.
	Drift int
	// Frozen stops it, as if its process hung.
	Frozen bool
	// OnFrame, if set, is called after each of its updates.
	OnFrame func()

	update     func(now time.Time) error // if set, in place of the core's Update
	order      int
	next, last time.Duration // of its updates, in true time
	gained     time.Duration // by its clock
}

// start is when virtual time begins.
var start = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// NewMatch starts a server. Its Seed also seeds the network and every key; here, zero is a seed like any other.
func NewMatch(rules game.Rules, config server.Config) (*Match, error) {
	config.Seed = seed.Fixed(config.Seed)
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], config.Seed)
	m := &Match{rules: new(engine.Rules), network: netsim.NewNetwork(start, config.Seed), random: rand.NewChaCha8(key)}
	if err := rules.Compile(m.rules); err != nil {
		return nil, err
	}
	if config.Rand == nil {
		config.Rand = m.random
	}
	var err error
	if m.Server, err = server.New(m.rules, config); err != nil {
		return nil, err
	}
	m.host, m.tickRate = m.network.Server(), int64(m.Server.Config().TickRate)
	m.Carrier = m.host
	return m, nil
}

// Now returns the virtual time.
func (m *Match) Now() time.Time { return start.Add(m.now) }

// Join adds a client behind a link of its own. It connects during the next Run.
func (m *Match) Join(link netsim.Profile, config client.Config) (*Player, error) {
	if err := link.Validate(); err != nil {
		return nil, err
	}
	config.Rand = m.random
	core, err := client.NewCore(m.Now(), m.rules, m.host.Addr(), config)
	if err != nil {
		return nil, err
	}
	// Players' frames are spread over the tick, by steps of the golden ratio.
	phase := time.Second / time.Duration(m.tickRate) * time.Duration(uint16(m.joined*40503)) >> 16
	p := &Player{Core: core, Link: m.network.Client(link), order: m.joined, next: m.now + phase, last: m.now}
	p.Carrier = p.Link
	m.joined++
	heap.Push(&m.frames, p)
	return p, nil
}

// Attach puts a bare host on the network, for a client of the caller's own making, and returns the server's address.
func (m *Match) Attach(link netsim.Profile) (*netsim.Host, netip.AddrPort) {
	return m.network.Client(link), m.host.Addr()
}

// Run lets the given time pass. Its error is the server's, but for the end of the match, which is none.
// A client's error stays in its Err.
func (m *Match) Run(d time.Duration) error {
	for end := m.now + d; ; {
		tick := time.Duration(m.ticks/m.tickRate)*time.Second + time.Duration(m.ticks%m.tickRate)*time.Second/time.Duration(m.tickRate)
		for len(m.frames) > 0 && m.frames[0].next < min(tick, end) {
			m.frame(m.frames[0])
			heap.Fix(&m.frames, 0)
		}
		if tick >= end {
			m.advance(end)
			return nil
		}
		m.advance(tick)
		if m.ticks++; m.Frozen {
			continue
		}
		if err := m.Server.Tick(m.Now(), m.Carrier); err != nil && !errors.Is(err, server.ErrStopped) {
			return err
		}
		if m.OnTick != nil {
			m.OnTick()
		}
	}
}

func (m *Match) advance(to time.Duration) {
	m.now = to
	m.network.AdvanceTo(m.Now())
}

func (m *Match) frame(p *Player) {
	m.advance(p.next)
	p.gained += (m.now - p.last) * time.Duration(p.Drift) / 1e6
	p.last, p.next = m.now, m.now+time.Second/time.Duration(cmp.Or(int64(p.FrameRate), m.tickRate))
	if p.Frozen {
		return
	}
	carrier := p.Carrier
	if p.gained != 0 {
		carrier = skewed{carrier, p.gained}
	}
	if p.update != nil {
		_ = p.update(m.Now())
	} else {
		_ = p.Update(m.Now().Add(p.gained), carrier, p.Input) // it stays in Err
	}
	if p.OnFrame != nil {
		p.OnFrame()
	}
}

// skewed stamps arrivals by a clock that has gained.
type skewed struct {
	transport.Carrier
	gained time.Duration
}

func (s skewed) ReadBatch(batch []transport.Datagram) (int, error) {
	n, err := s.Carrier.ReadBatch(batch)
	for i := range batch[:n] {
		batch[i].At = batch[i].At.Add(s.gained)
	}
	return n, err
}

// A frameQueue is a heap of players, by when their next update is due.
type frameQueue []*Player

func (q frameQueue) Len() int      { return len(q) }
func (q frameQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *frameQueue) Push(p any)   { *q = append(*q, p.(*Player)) }

func (q frameQueue) Less(i, j int) bool {
	return q[i].next < q[j].next || q[i].next == q[j].next && q[i].order < q[j].order
}

func (q *frameQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
