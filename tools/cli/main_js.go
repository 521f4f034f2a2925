package cli

import "github.com/tickwire/tickwire/game"

// Main is the browser's client for the given games.
func Main(games ...game.Rules) {}
