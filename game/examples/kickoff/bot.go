package kickoff

import (
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

// newBot returns a mind that chases the ball, and now and then shops, drinks, or takes a kart for a spin.
func newBot() func(*game.Step, *World, game.Player) Input {
	var post fixed.Vec // where it waits, from the ball, while it leaves the chase to others
	var wantsKart bool
	return func(s *game.Step, w *World, p game.Player) (in Input) {
		me, ok := w.Runners.Get(w.Runners.Of(p))
		if !ok {
			return in
		}
		every := func(seconds int) bool { return s.Rand(seconds*s.TickRate()) == 0 }
		if every(2) {
			post = fixed.Heading(fixed.Angle(s.Rand(int(fixed.Turn))), 0, 1200*int32(s.Rand(2)))
			wantsKart = s.Rand(3) == 0
		}
		if every(5) {
			s.Send(Buy{Kind: Kind(s.Rand(len(prices)))})
		}
		for receipt := range game.Replies[Receipt](s) {
			if receipt.Refusal == BagFull {
				s.Send(Sell{Item: w.Items.Of(p)})
			}
		}
		ball, driving := w.Ball.Get().pos(), w.Karts.Of(p) != 0
		way := ball.Add(post).Sub(me.pos())
		in.Drink, in.Door = every(4), driving && every(4)
		for id, k := range w.Karts.All() {
			if gap := k.pos().Sub(me.pos()); wantsKart && !driving && w.Karts.Owner(id) == game.Nobody && gap.Len() < 2500 {
				// It presses once. A second press, before the server's answer had come, would take it out again.
				way, in.Door = gap, gap.Len() < kartReach/2
				wantsKart = !in.Door
			}
		}
		if !driving && ball.Sub(me.pos()).Len() < kickReach*2/3 {
			goal := fixed.Vec{X: length * int32(2-me.Team), Y: centre.Y}
			way, in.Kick = goal.Sub(ball), s.Rand(s.TickRate()) < 10
		}
		// A key is held if the way is within 67.5 degrees of it.
		way = way.Resize(100)
		in.DX, in.DY = int8(min(max(way.X/38, -1), 1)), int8(min(max(way.Y/38, -1), 1))
		return in
	}
}
