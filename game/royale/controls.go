package royale

import (
	"math"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

const (
	// From above nobody can aim up or down, so a cursor this close to an enemy aims at their chest.
	lockReach = 150
	aimHeight = 115
)

func controls(s *game.Step, w *World, p game.Player, page *game.Page) Input {
	page.Help("WASD or arrows move · mouse aims · click fires · right click or E casts · Space jumps · Shift looks far · Enter chats")
	for line := range page.Lines() {
		s.Send(Say{Text: game.NewText128(line)})
	}
	me, _ := w.Fighters.Get(w.Fighters.Of(p))
	fire := page.Key("MouseLeft")
	in := Input{Yaw: me.Yaw, Fire: fire, Tap: fire, Jump: page.Key("Space"), Cast: page.Key("MouseRight") || page.Key("KeyE")}
	dx, dy := page.Direction()
	way, moving := fixed.Atan2(int32(dy), int32(dx)), dx != 0 || dy != 0

	pointer, aiming := page.Pointer()
	switch target, locked := underCursor(s, w, p, page); {
	case locked:
		in.Yaw, in.Pitch = target.Pos.Add(fixed.Vec{Z: aimHeight}).Sub(me.eye()).Angles()
	case aiming:
		in.Yaw = fixed.Atan2(int32(pointer.Y)-me.Pos.Y, int32(pointer.X)-me.Pos.X).Wrap()
	case moving:
		in.Yaw = way.Wrap()
	}
	if moving {
		in.Forward, in.Left = game.Remember[steering](page).toward(way.Sub(in.Yaw))
	}
	return in
}

// steering turns a way on the screen into one of the eight that an input has, which are relative to the aim.
// It alternates between the two nearest, so that the fighter runs straight wherever the cursor is.
type steering struct{ owed fixed.Angle }

func (st *steering) toward(bearing fixed.Angle) (forward, left int8) {
	const eighth = fixed.Turn / 8
	wanted := bearing + st.owed
	chosen := (wanted + eighth/2).Wrap() / eighth * eighth
	st.owed = wanted.Sub(chosen)
	return int8(fixed.Cos(chosen, 1)), int8(fixed.Sin(chosen, 1))
}

// underCursor returns the living enemy who is closest to the cursor, if any is close enough.
func underCursor(s *game.Step, w *World, p game.Player, page *game.Page) (target Fighter, found bool) {
	pointer, aiming := page.Pointer()
	l, least := levelOf(s), float64(lockReach)
	for id, f := range w.Fighters.All() {
		d := math.Hypot(float64(f.Pos.X)-pointer.X, float64(f.Pos.Y)-pointer.Y)
		if aiming && d < least && !f.Dead && l.Squad(w.Fighters.Owner(id)) != l.Squad(p) {
			target, found, least = f, true, d
		}
	}
	return target, found
}
