package botclient

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/internal/churn"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/netsim"
)

// A slot is one of the swarm's Count. Under churn it holds one connection after another.
type slot struct {
	number, visits int // visits counts its connections
	link           *Link
	bot            *Bot          // nil between connections
	due            time.Time     // when the next connection starts, or when this one leaves; zero is never
	stay           time.Duration // how long this connection plays, under churn
	seated, joined bool          // this connection has played; any has
	heard          uint64        // the packets that it had received a round trip after it was due to leave, or 0
	farewells      int           // the ticks left in which to say goodbye
	socket         io.Closer
	flow           flow
	endRecording   func() error
}

func (w *worker) dial(s *slot, now time.Time) (err error) {
	s.visits++
	random := rand.New(rand.NewPCG(w.Seed, uint64(s.number)<<32|uint64(s.visits)))
	config := client.Config{
		Name: fmt.Sprintf("bot-%d", s.number), Bot: true, BotSeed: random.Uint64(), ServerKey: w.ServerKey, DialTimeout: w.dialTimeout(s.link),
		Match: w.Match, Data: w.Data,
	}
	if w.Spectate {
		config.Spectator, config.Follow = true, game.Player(s.number)
	}
	if s.visits > 1 {
		config.Name += fmt.Sprintf("-%d", s.visits)
	}
	if w.TokenKey != (transport.TokenKey{}) {
		// The id is not from the seed, or two swarms would take each other's seats.
		who := transport.Identity{Player: rand.Uint64() | 1, Match: w.Match}
		if config.Token, err = w.TokenKey.Mint(w.ServerKey, who, now.Add(5*time.Minute)); err != nil {
			return err
		}
	}
	carrier, err := w.openSocket(s.link, random.Uint64())
	if err != nil {
		return explainSocketError(err, w.Count)
	}
	s.socket, s.flow, s.heard = carrier, flow{}, 0
	if w.Record != nil {
		if config.Recorder, s.endRecording, err = w.Record(config.Name); err != nil {
			return errors.Join(explainSocketError(err, w.Count), carrier.Close())
		}
	}
	core, err := client.NewCore(now, w.rules, w.server, config)
	if err != nil {
		return errors.Join(err, s.release())
	}
	s.bot = w.tally.add(now, core, carrier, config.Name, s.link.Name, s.joined)
	s.stay, s.farewells, s.due = churn.Stay(w.Churn, random), farewellTicks, time.Time{}
	w.update(s, now)
	return nil
}

type socket interface {
	transport.Carrier
	io.Closer
}

func (s *swarm) openSocket(link *Link, seed uint64) (socket, error) {
	if link.Profile == (netsim.Profile{}) {
		return transport.DialSocket(s.server, transport.SocketOptions{})
	}
	return netsim.Dial(s.server, link.Profile, seed)
}

func (s *swarm) dialTimeout(link *Link) time.Duration {
	switch {
	case s.DialTimeout > 0:
		return s.DialTimeout
	case link.Profile == netsim.Profile{}:
		return 4 * time.Second
	}
	return 15 * time.Second
}

func (w *worker) update(s *slot, now time.Time) {
	err := s.bot.Update(now)
	w.listen(s, err == nil)
	if !s.due.IsZero() && now.After(s.due) && s.mayLeave(now) {
		s.bot.core.Close()
	}
	switch {
	case err != nil:
		w.windDown(s, now, err)
	case s.seated:
		w.tally.detail.Frames++
	case s.bot.playing:
		s.seated, s.joined = true, true
		w.answered.Store(true)
		w.playing, w.rate = w.playing+1, s.bot.core.Stats().TickRate
		if s.stay > 0 {
			s.due = now.Add(s.stay)
		}
	}
}

// mayLeave is called for a bot that is due to leave, and reports whether the server has answered it since.
// One that left sooner would take a dead server for a live one.
func (s *slot) mayLeave(now time.Time) bool {
	link := s.bot.core.Stats().Link
	if s.heard == 0 && now.After(s.due.Add(link.RTT)) { // what came sooner may have been on its way
		s.heard = link.PacketsReceived
	}
	return s.heard > 0 && link.PacketsReceived > s.heard
}

// windDown is called each tick for a connection that has ended, until it has said its goodbyes.
func (w *worker) windDown(s *slot, now time.Time, why error) {
	if s.seated {
		s.seated, w.playing = false, w.playing-1
	}
	left := errors.Is(why, client.ErrLeft)
	if s.bot.meter.down.datagrams > 0 {
		w.answered.Store(true)
	} else if !left && !w.answered.Load() {
		w.abort(failure{w.unreachable(s.socket)})
	}
	s.farewells--
	if s.farewells > 0 {
		return
	}
	if err := s.release(); err != nil {
		w.abort(failure{err})
	}
	reason, _ := errors.AsType[transport.Reason](why)
	hostGoesOn := reason.Code == transport.CodeApp+wire.CloseEnded && s.bot.core.Match() != "" && w.Match == ""
	s.bot, s.due = nil, time.Time{}
	if left || hostGoesOn && w.Churn > 0 {
		s.due = now.Add(churn.Pause(s.link.Profile.RTT))
	} else {
		w.open--
	}
}

func (s *slot) release() error {
	err := s.socket.Close()
	if s.endRecording != nil {
		err = errors.Join(err, s.endRecording())
	}
	s.socket, s.endRecording = nil, nil
	return err
}
