//go:build !js

package web_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"net/netip"
	"time"

	"github.com/coder/websocket"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/web"
)

// A browser's message comes out of the carrier as a datagram, just as one from the UDP socket does.
func Example() {
	socket, err := transport.OpenSocket(netip.MustParseAddrPort("127.0.0.1:0"), transport.SocketOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer socket.Close()
	carrier := web.NewCarrier(socket, web.Config{})
	defer carrier.Close()
	site := httptest.NewServer(carrier)
	defer site.Close()

	ctx := context.Background()
	browser, _, err := websocket.Dial(ctx, site.URL, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = browser.CloseNow() }()
	_ = browser.Write(ctx, websocket.MessageBinary, []byte("hello"))

	batch := make([]transport.Datagram, 8)
	for n := 0; n == 0; n, _ = carrier.ReadBatch(batch) {
		_ = carrier.Wait(ctx, time.Time{})
	}
	fmt.Printf("%s\n", batch[0].Data)
	// Output: hello
}
