//go:build !js

package web_test

import (
	"context"
	"log"
	"net/http"
	"net/netip"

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
