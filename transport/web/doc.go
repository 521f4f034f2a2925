// Package web carries tickwire's datagrams to and from browsers, in the same match as the UDP players.
//
// A browser cannot send UDP, so it sends each datagram, unchanged, as a WebTransport datagram or, failing that, as a
// binary WebSocket message. A [Carrier] joins those to a UDP socket, and is given to the server in the socket's place:
//
//	carrier := web.NewCarrier(socket, web.Config{})
//	defer carrier.Close()
//	err := carrier.ListenWebTransport(netip.MustParseAddrPort("127.0.0.1:8080"))
//	...
//	mux.Handle("/connect", carrier)
//	err = match.Run(ctx, carrier)
//
// A page first fetches that URL, to learn how to connect, and opens its WebSocket on the same URL. PROTOCOL.md has the
// details. Package tools/web has a page that does all this, and the handler that serves it.
//
// A browser that stops reading slows nobody: what waits for it is dropped once it is stale.
package web
