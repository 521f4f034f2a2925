package botclient_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire/botclient"
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/transport/netsim"
)

// simulate plays ten seconds of virtual time, with some bots on one kind of link.
func simulate(count int, link string) botclient.Report {
	profile, err := netsim.Parse(link)
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.New(arena.Game, server.Config{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	network := netsim.NewNetwork(time.Unix(1e9, 0), 1)
	host, tally := network.Server(), botclient.NewTally()
	bots := make([]*botclient.Bot, count)
	for i := range bots {
		core, err := client.NewCore(network.Now(), arena.Game, host.Addr(), client.Config{Bot: true, BotSeed: uint64(i)})
		if err != nil {
			log.Fatal(err)
		}
		bots[i] = tally.Add(network.Now(), core, network.Client(profile), fmt.Sprint("bot-", i), link)
	}
	for rate, tick := s.Config().TickRate, 0; tick < 10*rate; tick++ {
		network.AdvanceTo(network.Now().Add(time.Second / time.Duration(rate)))
		if err := s.Tick(network.Now(), host); err != nil {
			log.Fatal(err)
		}
		for _, bot := range bots {
			_ = bot.Update(network.Now()) // the report says why a bot has ended
		}
	}
	return tally.Report(network.Now())
}

// The caller brings the clients, their carriers and the time. Here all three are simulated.
func ExampleTally() {
	report := simulate(4, "rtt=100ms")
	fmt.Printf("%d bots got %.0f snapshots a second; failures: %v\n", report.Connected, *report.SnapshotsPerS, report.Err())
	// Output: 4 bots got 20 snapshots a second; failures: <nil>
}
