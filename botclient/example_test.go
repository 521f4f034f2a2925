package botclient_test

import (
	"context"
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
