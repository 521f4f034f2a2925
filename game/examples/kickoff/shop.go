package kickoff

import (
	"time"

	"github.com/tickwire/tickwire/game"
)

const (
	startCoins, mostCoins = 5, 99
	wageInterval          = 2 * time.Second
	bagSize               = 3
)

var prices = [...]int32{Tonic: 2, Boots: 4}

// Buy asks the shop for an item.
type Buy struct {
	Kind Kind `net:"max=1"`
}

// Sell gives an item back for half its price.
type Sell struct{ Item game.ID }

// A Receipt answers a Buy or a Sell.
type Receipt struct {
	Refusal Refusal `net:"max=3"`
	Item    game.ID
	Coins   int32 `net:"min=0,max=99"` // that are left
}

// A Refusal says why there was no deal.
type Refusal uint8

// The refusals.
const (
	None Refusal = iota
	TooDear
	BagFull
	NotYours
)

func buy(_ *game.Step, w *World, p game.Player, order Buy) Receipt {
	r := w.Runners.Edit(w.Runners.Of(p))
	switch {
	case r.Coins < prices[order.Kind]:
		return Receipt{Refusal: TooDear, Coins: r.Coins}
	case carried(w, p) == bagSize:
		return Receipt{Refusal: BagFull, Coins: r.Coins}
	}
	r.Coins -= prices[order.Kind]
	id, _ := w.Items.Add(p, Item(order)) // the table holds a full bag for everybody
	return Receipt{Item: id, Coins: r.Coins}
}

func carried(w *World, p game.Player) (n int) {
	for range w.Items.Owned(p) {
		n++
	}
	return n
}

// sell checks whose the item is, because a player can put any id in a request.
func sell(_ *game.Step, w *World, p game.Player, offer Sell) Receipt {
	r := w.Runners.Edit(w.Runners.Of(p))
	item, _ := w.Items.Get(offer.Item)
	if w.Items.Owner(offer.Item) != p {
		return Receipt{Refusal: NotYours, Coins: r.Coins}
	}
	w.Items.Remove(offer.Item)
	r.Coins = min(r.Coins+prices[item.Kind]/2, mostCoins)
	return Receipt{Item: offer.Item, Coins: r.Coins}
}

func payWages(s *game.Step, w *World) {
	if s.Tick()%game.Tick(s.Ticks(wageInterval)) != 0 {
		return
	}
	for id, r := range w.Runners.All() {
		w.Runners.Edit(id).Coins = min(r.Coins+1, mostCoins)
	}
}
