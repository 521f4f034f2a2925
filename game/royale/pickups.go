package royale

import (
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

const (
	areaPerPickup = 5000 // square metres
	pickupReach   = 150
	pickupHealth  = 25
	pickupAmmo    = 40
	fullAmmo      = 120
)

// scatterPickups lays out a round's pickups: by area, but enough for a crowd on a small map too.
func scatterPickups(s *game.Step, w *World) {
	for id := range w.Pickups.All() {
		w.Pickups.Remove(id)
	}
	l := levelOf(s)
	side := int(l.side / metre)
	for i := range max(side*side/areaPerPickup, s.MaxPlayers()/2, 3) {
		if !dropPickup(s, w, l.openZone(), i%3 == 0) {
			break
		}
	}
}

func dropPickup(s *game.Step, w *World, zone circle, health bool) bool {
	spot := levelOf(s).openSpot(s, zone)
	_, ok := w.Pickups.Add(game.Nobody, Pickup{X: spot.X, Y: spot.Y, Health: health})
	return ok
}

// collect gives a fighter a pickup that they can reach and need. Another like it appears elsewhere in the zone.
func collect(s *game.Step, w *World, fighter game.ID, pos fixed.Vec, zone circle) {
	for id, pickup := range w.Pickups.Within(pos.X, pos.Y, pickupReach) {
		if f := w.Fighters.Edit(fighter); !f.Dead && f.take(pickup) {
			w.Pickups.Remove(id)
			dropPickup(s, w, zone, pickup.Health)
			return
		}
	}
}

func (f *Fighter) take(p Pickup) bool {
	switch {
	case p.Health && f.Health < fullHealth:
		f.Health = min(f.Health+pickupHealth, fullHealth)
	case !p.Health && f.Ammo() < fullAmmo:
		f.EmptyAt += uint8(min(pickupAmmo, fullAmmo-f.Ammo()))
	default:
		return false
	}
	return true
}
