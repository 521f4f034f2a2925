// Command tickwire serves, load-tests and inspects matches of the two bundled games, and starts new ones.
// Run "tickwire demo" to see it work. docs/commands.md is the reference.
package main

import (
	"github.com/tickwire/tickwire/game/arena"
	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/tools/cli"
)

func main() { cli.Main(royale.Game, arena.Game) }
