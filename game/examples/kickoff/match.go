package kickoff

import (
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

func start(_ *game.Step, w *World) {
	w.Ball.Edit().Body = Body{X: centre.X, Y: centre.Y}
	for _, y := range []int32{500, width - 500} {
		w.Karts.Add(game.Nobody, Kart{Body: Body{X: centre.X, Y: y}})
	}
}

// join puts the player in the smaller team.
func join(s *game.Step, w *World, p game.Player) {
	var sizes [3]int
	for _, r := range w.Runners.All() {
		sizes[r.Team]++
	}
	r := Runner{Body: Body{X: length / 4, Y: int32(s.Rand(width))}, Team: 1, Coins: startCoins}
	if sizes[2] < sizes[1] {
		r.Team, r.X = 2, length-r.X
	}
	w.Runners.Add(p, r)
	s.SetTeam(p, int(r.Team))
}

// getInOrOut is the server's to decide, because two players may reach for one door.
func getInOrOut(s *game.Step, w *World, p game.Player, in Input) {
	switch {
	case !in.Door:
	case w.Karts.Of(p) != 0:
		getOut(s, w, p)
	default:
		r, _ := w.Runners.Get(w.Runners.Of(p))
		for id := range w.Karts.Within(r.X, r.Y, kartReach) {
			if w.Karts.Owner(id) == game.Nobody {
				w.Karts.SetOwner(id, p)
				return
			}
		}
	}
}

// getOut is also the Leave hook. Without it the kart would go with its driver, as all that a player owns does.
func getOut(_ *game.Step, w *World, p game.Player) { w.Karts.SetOwner(w.Karts.Of(p), game.Nobody) }

func update(s *game.Step, w *World) {
	for id, k := range w.Karts.All() {
		if w.Karts.Owner(id) == game.Nobody && k.vel() != (fixed.Vec{}) {
			w.Karts.Edit(id).drive(s, fixed.Vec{})
		}
	}
	payWages(s, w)
	switch ball := w.Ball.Get(); {
	case max(ball.Y-centre.Y, centre.Y-ball.Y) > goalWidth/2:
	case ball.X <= goalDepth:
		score(s, w, 2)
	case ball.X >= length-goalDepth:
		score(s, w, 1)
	}
}

const goalDepth = 20

// A Result goes to the host when a team has won.
type Result struct {
	Winner int
	Score
}

func score(s *game.Step, w *World, team int8) {
	w.Goals.Emit(game.Nobody, Goal{Team: team, By: w.Ball.Get().Touched})
	*w.Ball.Edit() = Ball{Body: Body{X: centre.X, Y: centre.Y}}
	w.Ball.Teleport()
	goals := &w.Score.Edit().Goals[team-1]
	if *goals++; int(*goals) == s.Param("goals") {
		s.End(Result{Winner: int(team), Score: w.Score.Get()})
	}
}
