package sim_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/sim"
	"github.com/tickwire/tickwire/transport/netsim"
)

func ExampleRun() {
	link, err := netsim.Parse("far")
	if err != nil {
		log.Fatal(err)
	}
	report, err := sim.Run(context.Background(), royale.Game, sim.Config{
		Bots: 10, Duration: 5 * time.Second, Link: link,
		Server: server.Config{Params: map[string]int{"map": 150}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Connected, "bots, and", *report.HitAgreement, "% of their hits counted")
	// Output: 10 bots, and 100 % of their hits counted
}

func ExampleMatch() {
	match, err := sim.NewMatch(royale.Game, server.Config{})
	if err != nil {
		log.Fatal(err)
	}
	player, err := match.Join(netsim.Profile{}, client.Config{Name: "Ada"})
	if err != nil {
		log.Fatal(err)
	}
	player.Input = &royale.Input{Forward: 1}
	for _, match.Frozen = range []bool{false, true, false} {
		if err := match.Run(time.Second); err != nil {
			log.Fatal(err)
		}
		fmt.Println(player.State())
	}
	// Output:
	// playing
	// stalled
	// playing
}
