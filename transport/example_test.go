package transport_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/netsim"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A server and a client, with the default channels: 0 is unreliable, and 1 is reliable and ordered.
func Example() {
	ctx := context.Background()
	listener, err := transport.Listen("127.0.0.1:0", transport.Config{})
	check(err)
	defer listener.Close()

	client, err := transport.Dial(ctx, listener.Addr().String(), transport.Config{}, transport.DialOptions{ServerKey: listener.PublicKey()})
	check(err)
	defer client.Close()
	_, err = client.Send(1, []byte("hello"))
	check(err)

	peer, err := listener.Accept(ctx)
	check(err)
	message, err := peer.Receive(ctx)
	check(err)
	fmt.Printf("%s on channel %d\n", message.Data, message.Channel)
	// Output: hello on channel 1
}

// A matchmaker shares a token key with its servers, and tells them who each player is.
func ExampleTokenKey_Mint() {
	ctx, tokenKey := context.Background(), transport.NewTokenKey()
	listener, err := transport.Listen("127.0.0.1:0", transport.Config{TokenKey: tokenKey})
	check(err)
	defer listener.Close()

	token, err := tokenKey.Mint(listener.PublicKey(), transport.Identity{Player: 42}, time.Now().Add(time.Minute))
	check(err)

	client, err := transport.Dial(ctx, listener.Addr().String(), transport.Config{}, transport.DialOptions{Token: token})
	check(err)
	defer client.Close()
	peer, err := listener.Accept(ctx)
	check(err)
	who, _ := peer.Identity()
	fmt.Println("player", who.Player)

	_, err = transport.Dial(ctx, listener.Addr().String(), transport.Config{}, transport.DialOptions{Token: token})
	fmt.Println(err)
	// Output:
	// player 42
	// bad token: it has been used
}

// The cores take the time as an argument, so these ten seconds on a bad link pass at once.
func ExampleEndpoint() {
	link, err := netsim.Parse("rtt=150ms,loss=20%")
	check(err)
	network := netsim.NewNetwork(time.Now(), 1)
	serverHost, clientHost := network.Server(), network.Client(link)
	server, err := transport.NewEndpoint(transport.Config{Accept: true})
	check(err)
	client, err := transport.NewEndpoint(transport.Config{})
	check(err)
	conn, err := client.Connect(network.Now(), serverHost.Addr(), transport.DialOptions{})
	check(err)

	in, out := make([]transport.Datagram, 64), new(transport.Batch)
	tick := func(endpoint *transport.Endpoint, carrier transport.Carrier, onEvent func(transport.Event)) {
		n, err := carrier.ReadBatch(in)
		check(err)
		for _, d := range in[:n] {
			endpoint.Receive(network.Now(), d)
		}
		for event, ok := endpoint.NextEvent(); ok; event, ok = endpoint.NextEvent() {
			onEvent(event)
		}
		endpoint.Flush(network.Now(), out)
		check(carrier.WriteBatch(out.Datagrams))
		out.Reset()
	}
	for range 600 {
		network.AdvanceTo(network.Now().Add(time.Second / 60))
		tick(server, serverHost, func(event transport.Event) {
			if event.Kind == transport.Connected {
				_, err := event.Conn.Send(1, []byte("welcome"))
				check(err)
				event.Conn.Finish(transport.Reason{Code: transport.CodeApp, Text: "the match is over"})
			}
		})
		tick(client, clientHost, func(transport.Event) {})
		for m, ok := conn.Receive(); ok; m, ok = conn.Receive() {
			fmt.Printf("%s\n", m.Data)
		}
	}
	fmt.Println(conn.Err())
	// Output:
	// welcome
	// the match is over
}
