// Package cli makes a whole command of a game: a server, a swarm of bots, a simulator, a capture decoder, a replay
// viewer and a browser client.
//
//	func main() { cli.Main(MyGame) }
//
// "tickwire new" writes such a program. docs/commands.md lists the commands, their flags and their reports.
// Built for GOOS=js, the same program is the browser client and nothing else.
package cli
