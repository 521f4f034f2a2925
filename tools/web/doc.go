// Package web is the page on which a game is played in a browser, and its replays are watched.
//
// Package tools/cli uses it for --web, so most authors need only give their game a Draw and a Controls. A program
// that embeds the server builds the page's files once, from a main package that calls Main under GOOS=js:
//
//	err := web.Build(ctx, "./cmd/page", "site")
//
// and serves them beside its match:
//
//	carrier := transportweb.NewCarrier(socket, transportweb.Config{})
//	page, err := web.Match("site", MyGame.Name, match.PublicKey(), carrier)
//	...
//	go http.Serve(listener, page)
//	err = match.Run(ctx, carrier)
//
// [Replay] serves the viewer of a recording from the same files. Neither handler checks Host, so a program that
// listens on loopback should refuse names that are not its own.
//
// The page runs the Go client and the game's own rules as WebAssembly. docs/browser.md says more.
package web
