// Command kickoff is every tickwire command for the example game of that name. Try "kickoff demo --bots 6".
package main

import (
	"github.com/tickwire/tickwire/game/examples/kickoff"
	"github.com/tickwire/tickwire/tools/cli"
)

func main() { cli.Main(kickoff.Game) }
