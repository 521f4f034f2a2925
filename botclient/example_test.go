package botclient_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/botclient"
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/transport"
)

// Five bots play for two seconds, on a server in the same program.
func ExampleRun() {
	socket, err := transport.OpenSocket(netip.MustParseAddrPort("127.0.0.1:0"), transport.SocketOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer socket.Close()
	s, err := server.New(arena.Game, server.Config{})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() { _ = s.Run(ctx, socket) }()

	report, err := botclient.Run(ctx, arena.Game, socket.LocalAddr().String(), botclient.Config{Count: 5, Duration: 2 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Connected, "joined and", report.Dropped, "were dropped")
	// Output: 5 joined and 0 were dropped
}

// Two swarms' reports become one. They may come from other machines, as JSON.
func ExampleMerge() {
	near, far := simulate(6, "rtt=20ms"), simulate(2, "rtt=200ms")
	saved, err := json.Marshal(far)
	if err != nil {
		log.Fatal(err)
	}
	far, err = botclient.ReadReport(bytes.NewReader(saved))
	if err != nil {
		log.Fatal(err)
	}

	all := botclient.Merge(near, far)
	fmt.Printf("%d bots: half within %.0f ms, and the slowest at %.0f\n", all.Connected, *all.RTTMsP50, *all.RTTMsP99)
	fmt.Printf("the far ones alone: %.0f ms\n", *all.Links()["rtt=200ms"].RTTMsP50)
	// Output:
	// 8 bots: half within 21 ms, and the slowest at 201
	// the far ones alone: 201 ms
}
