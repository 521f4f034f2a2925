package kickoff

import (
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

// A Kart is owned by its driver, whose client therefore predicts it, or else by nobody.
type Kart struct {
	Pos     fixed.Vec   `net:"min=-3000,max=3000,lerp,rate=Vel"`
	Vel     fixed.Vec   `net:"min=-1500,max=1500"`
	Heading fixed.Angle `net:"min=0,max=3599,angle"`
}

const (
	kartRadius, doorReach = 160, 250
	kartSpeed             = 1400
	kartGrip              = 2000                      // gained each second
	kartTurn              = int32(240 * fixed.Degree) // a second
)

// drive turns the kart to the given way and speeds it up. With no way it brakes.
func (k *Kart) drive(s *game.Step, way fixed.Vec) {
	var wanted fixed.Vec
	if way != (fixed.Vec{}) {
		most := fixed.Angle(s.PerTick(kartTurn))
		turn := fixed.Atan2(way.Y, way.X).Sub(k.Heading)
		k.Heading = (k.Heading + min(max(turn, -most), most)).Wrap()
		wanted = fixed.Heading(k.Heading, 0, kartSpeed)
	}
	k.Vel = k.Vel.Toward(wanted, s.PerTick(kartGrip))
	k.Pos = pitch.Clamp(k.Pos.Add(travel(s, k.Vel)))
}

// coast brings the karts that have no driver to a stop. No client predicts those, so it is a part of Update.
func coast(s *game.Step, w *World) {
	for id, k := range w.Karts.All() {
		if w.Karts.Owner(id) == game.Nobody && k.Vel != (fixed.Vec{}) {
			w.Karts.Edit(id).drive(s, fixed.Vec{})
		}
	}
}

// freeKart returns a kart with no driver within reach of a place, or 0.
func freeKart(w *World, at fixed.Vec, reach int32) game.ID {
	for id := range w.Karts.Within(at.X, at.Y, reach) {
		if w.Karts.Owner(id) == game.Nobody {
			return id
		}
	}
	return 0
}

// board seats the player in a free kart, if one is within reach.
func board(w *World, p game.Player) {
	id := w.Athletes.Of(p)
	me := w.Athletes.Edit(id)
	if kartID := freeKart(w, me.Pos, doorReach); kartID != 0 {
		w.Karts.SetOwner(kartID, p)
		kart, _ := w.Karts.Get(kartID)
		me.Pos, me.Vel = kart.Pos, kart.Vel
		w.Athletes.Teleport(id)
	}
}

// park frees the player's kart. It reports whether they had one.
func park(w *World, p game.Player) bool {
	id := w.Karts.Of(p)
	if id == 0 {
		return false
	}
	w.Karts.SetOwner(id, game.Nobody)
	return true
}
