package kickoff

import (
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

const (
	runSpeed, sprintSpeed, runAccel = 700, 1100, 4000
	sprintTime                      = 3000

	kartSpeed, kartAccel = 1600, 1600
	kartTurn             = 200 * fixed.Degree // a second
	kartReach            = 250                // to its door, and of its bumper

	kickReach            = 150
	kickSpeed, bootSpeed = 1800, 3200
	ballDrag             = 700
)

// move is predicted by the player's client. It may write to what they own, and to the shared ball.
func move(s *game.Step, w *World, p game.Player, in Input) {
	r := w.Runners.Edit(w.Runners.Of(p))
	if r == nil {
		return
	}
	way := fixed.Vec{X: int32(in.DX), Y: int32(in.DY)}
	r.Sprint = max(r.Sprint-s.PerTick(1000), 0)
	if kart := w.Karts.Edit(w.Karts.Of(p)); kart != nil {
		kart.drive(s, way)
		r.Body = kart.Body
		// The bumper sends the ball off faster than the kart, and then leaves it alone.
		if ball := w.Ball.Get(); ball.pos().Sub(r.pos()).Dot(r.vel().Sub(ball.vel())) > 0 && reaches(w, r, kartReach) {
			kick(w, p, ball.pos().Sub(r.pos()).Resize(r.vel().Len()*3/2))
		}
		return
	}
	if in.Drink && useUp(w, p, Tonic) {
		r.Sprint = sprintTime
	}
	speed := int32(runSpeed)
	if r.Sprint > 0 {
		speed = sprintSpeed
	}
	r.advance(s, r.vel().Toward(way.Resize(speed), s.PerTick(runAccel)), 0)
	if in.Kick && way != (fixed.Vec{}) && reaches(w, r, kickReach) {
		if speed = kickSpeed; useUp(w, p, Boots) {
			speed = bootSpeed
		}
		kick(w, p, way.Resize(speed))
	}
}

// drive turns the kart towards the way, and runs it forwards. With no way it brakes.
func (k *Kart) drive(s *game.Step, way fixed.Vec) {
	var wish fixed.Vec
	if way != (fixed.Vec{}) {
		most := fixed.Angle(s.PerTick(int32(kartTurn)))
		k.Yaw = (k.Yaw + min(max(fixed.Atan2(way.Y, way.X).Sub(k.Yaw), -most), most)).Wrap()
		wish = fixed.Heading(k.Yaw, 0, kartSpeed)
	}
	k.advance(s, k.vel().Toward(wish, s.PerTick(kartAccel)), 40)
}

func reaches(w *World, r *Runner, reach int32) bool {
	return w.Ball.Get().pos().Sub(r.pos()).Len() <= reach
}

func kick(w *World, p game.Player, vel fixed.Vec) {
	ball := w.Ball.Edit()
	ball.VX, ball.VY, ball.Touched = vel.X, vel.Y, p
	w.Kicks.Emit(p, Kick{By: p})
}

// useUp takes an item from the player's bag, if they have one of that kind.
func useUp(w *World, p game.Player, kind Kind) bool {
	for id, item := range w.Items.Owned(p) {
		if item.Kind == kind {
			w.Items.Remove(id)
			return true
		}
	}
	return false
}

// roll runs on the server and on every client, so all of them draw the ball where their next kick will find it.
func roll(s *game.Step, w *World) {
	if vel := w.Ball.Get().vel(); vel != (fixed.Vec{}) {
		w.Ball.Edit().advance(s, vel.Toward(fixed.Vec{}, s.PerTick(ballDrag)), 70)
	}
}
