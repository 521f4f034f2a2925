package kickoff

import (
	"time"

	"github.com/tickwire/tickwire/game"
)

// An Item is in its owner's bag. The table is tagged owner, so nobody else is sent it.
type Item struct {
	Kind Kind `net:"min=1,max=2"`
}

// A Kind is what an item does.
type Kind uint8

// The kinds of item. Zero is none.
const (
	Tonic Kind = 1 + iota // gives a sprint
	Boots                 // make the next kick a hard one
)

// Buy asks for an item.
type Buy struct {
	Kind Kind `net:"min=1,max=2"`
}

// Sell gives an item back, for half of its price.
type Sell struct {
	Kind Kind `net:"min=1,max=2"`
}

// A Receipt answers a [Buy] or a [Sell].
type Receipt struct {
	Outcome Outcome `net:"max=4"`
	Kind    Kind    `net:"min=1,max=2"`
}

// An Outcome is what the shop made of a request.
type Outcome uint8

// The outcomes.
const (
	Bought Outcome = iota
	Sold
	TooDear
	BagFull
	NotInBag
)

const (
	bagSize  = 3
	maxCoins = 99
	payEvery = 2 * time.Second
)

var prices = [...]int16{Tonic: 2, Boots: 4}

// pay gives everyone a coin.
func pay(w *World) {
	for id := range w.Athletes.All() {
		w.Athletes.Edit(id).earn(1)
	}
}

func (a *Athlete) earn(coins int16) { a.Coins = min(a.Coins+coins, maxCoins) }

func buy(_ *game.Step, w *World, p game.Player, request Buy) Receipt {
	me, kind := w.Athletes.Edit(w.Athletes.Of(p)), request.Kind
	switch {
	case carried(w, p) == bagSize:
		return Receipt{BagFull, kind}
	case me.Coins < prices[kind]:
		return Receipt{TooDear, kind}
	}
	me.Coins -= prices[kind]
	w.Items.Add(p, Item{kind})
	return Receipt{Bought, kind}
}

func sell(_ *game.Step, w *World, p game.Player, request Sell) Receipt {
	kind := request.Kind
	if !take(w, p, kind) {
		return Receipt{NotInBag, kind}
	}
	w.Athletes.Edit(w.Athletes.Of(p)).earn(prices[kind] / 2)
	return Receipt{Sold, kind}
}

// take removes an item of a kind from the player's bag, and reports whether there was one.
// Move may call it, so an item works with no wait for the server.
func take(w *World, p game.Player, kind Kind) bool {
	for id, item := range w.Items.Owned(p) {
		if item.Kind == kind {
			w.Items.Remove(id)
			return true
		}
	}
	return false
}

func carried(w *World, p game.Player) (n int) {
	for range w.Items.Owned(p) {
		n++
	}
	return n
}
