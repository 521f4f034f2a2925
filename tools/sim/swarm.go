package sim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire/botclient"
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/internal/churn"
)

// churnStep is how often bots come and go.
const churnStep = 100 * time.Millisecond

// A swarm is the bots of a run.
type swarm struct {
	run    *gauges
	config *Config
	tally  *botclient.Tally
	slots  []slot
	made   int // how many bots there have been
	random *rand.Rand
}

// A slot holds one bot or, under churn, one after another.
type slot struct {
	link  *botclient.Link
	match *gauge

	index   int
	player  *Player
	counted *botclient.Bot
	due     time.Duration // when the bot leaves, or once it has, when the next comes; zero until it plays
}

func startSwarm(run *gauges, config *Config) (*swarm, error) {
	s := &swarm{run: run, config: config, tally: botclient.NewTally(), random: rand.New(rand.NewPCG(config.Server.Seed, 0))}
	links, err := botclient.Deal(config.Links, config.Bots)
	for i := 0; i < len(links) && err == nil; i++ {
		s.slots = append(s.slots, slot{link: links[i], match: run.all[i%len(run.all)]})
		err = s.fill(&s.slots[i])
	}
	return s, err
}

// fill puts a new bot in a slot.
func (s *swarm) fill(at *slot) error {
	watched := &screen{gauge: at.match}
	if s.config.BotRecorder != nil {
		watched.next = s.config.BotRecorder(s.made)
	}
	own := botConfig(client.Config{Options: s.config.Options, Recorder: watched, Match: at.match.name}, s.config.Server.Seed, s.made)
	bot, err := s.run.Join(at.link.Profile, own)
	if err != nil {
		return err
	}
	if at.counted == nil {
		at.counted = s.tally.Add(s.run.Now(), bot.Core, bot.Link, own.Name, at.link.Name)
	} else {
		at.counted = at.counted.Replace(s.run.Now(), bot.Core, bot.Link, own.Name)
	}
	watched.player, bot.update = bot, at.counted.Update
	at.index, at.player, at.due = s.made, bot, 0
	s.made++
	return nil
}

// pass lets time pass, in which bots come and go.
func (s *swarm) pass(d time.Duration) error {
	if s.config.Churn == 0 {
		return s.run.pass(d)
	}
	for ; d > 0; d -= churnStep {
		if err := s.run.pass(min(d, churnStep)); err != nil {
			return err
		}
		for i := range s.slots {
			if err := s.churn(&s.slots[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *swarm) churn(at *slot) error {
	switch now, bot := s.run.now, at.player; {
	case at.due == 0:
		if bot.State() != client.Connecting {
			at.due = now + churn.Stay(s.config.Churn, s.random)
		}
	case now < at.due:
	case bot.Err() == nil:
		bot.Close()
		at.due = now + churn.Pause(at.link.Profile.RTT)
	case errors.Is(bot.Err(), client.ErrLeft) && !at.match.truth.Ended:
		s.run.remove(bot)
		if s.config.BotLeft != nil {
			s.config.BotLeft(at.index)
		}
		return s.fill(at)
	}
	return nil
}

// startAudience joins the spectators of a run, and returns their tally.
func startAudience(run *gauges, config *Config) (*botclient.Tally, error) {
	audience, matches := botclient.NewTally(), len(run.all)
	links, err := botclient.Deal(config.Links, config.Spectators)
	for i, link := range links {
		own := spectatorConfig(config.Options, i)
		own.Match, own.Follow = run.all[i%matches].name, game.Player(i/matches+1)
		spectator, err := run.Join(link.Profile, own)
		if err != nil {
			return nil, err
		}
		spectator.update = audience.Add(run.Now(), spectator.Core, spectator.Link, own.Name, link.Name).Update
	}
	return audience, err
}

// spectatorConfig returns the configuration of the spectator with the given index.
func spectatorConfig(options client.Options, index int) client.Config {
	c := botConfig(client.Config{Options: options, Spectator: true, Follow: game.Player(index + 1)}, 0, index)
	c.Name = fmt.Sprintf("spectator %d", index+1)
	return c
}

// botConfig makes a client's configuration that of the bot with the given index.
func botConfig(c client.Config, seed uint64, index int) client.Config {
	c.Name, c.Bot, c.BotSeed = fmt.Sprintf("bot %d", index+1), true, seed<<16^uint64(index)
	// A bot may start in an outage, of up to 8 s on a recorded link, and need some round trips after it.
	c.DialTimeout = 20 * time.Second
	return c
}
