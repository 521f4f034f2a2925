//go:build !js

package web_test

import (
	"bytes"
	"context"
	"log"
	"net/http"
	"net/netip"
	"os"

	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/web"
	"github.com/tickwire/tickwire/transport"
	transportweb "github.com/tickwire/tickwire/transport/web"
)

// A program that embeds the server mounts the page among its own handlers. The folder "site" is from Build.
func ExampleMatch() {
	match, err := server.New(arena.Game, server.Config{})
	if err != nil {
		log.Fatal(err)
	}
	socket, err := transport.OpenSocket(netip.MustParseAddrPort("127.0.0.1:7777"), transport.SocketOptions{})
	if err != nil {
		log.Fatal(err)
	}
	carrier := transportweb.NewCarrier(socket, transportweb.Config{})
	if err := carrier.ListenWebTransport(netip.MustParseAddrPort("127.0.0.1:8080")); err != nil {
		log.Fatal(err)
	}
	page, err := web.Match("site", arena.Game.Name, match.PublicKey(), carrier)
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/play/", http.StripPrefix("/play", page))
	go func() { log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil)) }()
	if err := match.Run(context.Background(), carrier); err != nil {
		log.Fatal(err)
	}
}

// The folder "cmd/page" is a main package, tagged js, whose main is web.Main(MyGame). Build it once for each release,
// and ship "site" beside the server.
func ExampleBuild() {
	if err := web.Build(context.Background(), "cmd/page", "site"); err != nil {
		log.Fatal(err)
	}
}

// The viewer opens a recording at half speed, as player 7 had it.
func ExampleReplay() {
	recording, err := os.ReadFile("match.rec")
	if err != nil {
		log.Fatal(err)
	}
	viewer, err := web.Replay(context.Background(), "site", bytes.NewReader(recording), int64(len(recording)), web.ReplayOptions{Player: 7, Speed: 0.5})
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/watch/", http.StripPrefix("/watch", viewer))
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
