package arena

import (
	"math"
	"strconv"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

func start(s *game.Step, w *World) {
	for range s.Param("food") {
		dropFood(s, w)
	}
	for range s.Param("hazards") {
		at := anywhere(s)
		vel := fixed.Heading(fixed.Angle(s.Rand(int(fixed.Turn))), 0, hazardSpeed)
		w.Hazards.Add(game.Nobody, Hazard{Body{X: at.X, Y: at.Y, VX: vel.X, VY: vel.Y}})
	}
}

func anywhere(s *game.Step) fixed.Vec {
	return fixed.Vec{X: int32(s.Rand(width + 1)), Y: int32(s.Rand(height + 1))}
}

func dropFood(s *game.Step, w *World) {
	at := anywhere(s)
	w.Food.Add(game.Nobody, Food{X: at.X, Y: at.Y})
}

func join(s *game.Step, w *World, p game.Player) {
	name := s.Name(p)
	if name == "" {
		name = "player " + strconv.Itoa(int(p))
	}
	w.Blobs.Add(p, Blob{Body: newStart(s, w), Name: game.NewText32(name)})
}

// newStart picks a place that is safe or, in a field that is thick with hazards, the safest of those it tries.
func newStart(s *game.Step, w *World) (start Body) {
	for tries, best := 0, int32(-1); tries < 32 && best < safeDistance; tries++ {
		at := anywhere(s)
		if _, distance := nearestHazard(w, at); distance > best {
			start, best = Body{X: at.X, Y: at.Y}, distance
		}
	}
	return start
}

func nearestHazard(w *World, to fixed.Vec) (nearest Hazard, distance int32) {
	distance = math.MaxInt32
	for _, h := range w.Hazards.All() {
		if d := h.pos().Sub(to).Len(); d < distance {
			nearest, distance = h, d
		}
	}
	return nearest, distance
}

// move keeps a blob's middle in the field, and not its rim. The rim depends on the score, which a client cannot
// foresee, and so each meal beside an edge would need a correction.
func move(s *game.Step, w *World, p game.Player, in Input) {
	b := w.Blobs.Edit(w.Blobs.Of(p))
	if b == nil {
		return
	}
	wish := fixed.Vec{X: int32(in.DX), Y: int32(in.DY)}.Resize(blobSpeed)
	vel := b.vel().Toward(wish, s.PerTick(blobAccel))
	b.X, b.VX = stopAtEdge(b.X+s.PerTick((b.VX+vel.X)/2), vel.X, width)
	b.Y, b.VY = stopAtEdge(b.Y+s.PerTick((b.VY+vel.Y)/2), vel.Y, height)
}

func stopAtEdge(pos, vel, size int32) (int32, int32) {
	if pos < 0 || pos > size {
		return min(max(pos, 0), size), 0
	}
	return pos, vel
}

func driftHazards(s *game.Step, w *World) {
	for id := range w.Hazards.All() {
		h := w.Hazards.Edit(id)
		h.X, h.VX = bounce(h.X+s.PerTick(h.VX), h.VX, width)
		h.Y, h.VY = bounce(h.Y+s.PerTick(h.VY), h.VY, height)
	}
}

func bounce(pos, vel, size int32) (int32, int32) {
	switch {
	case pos < 0:
		return -pos, -vel
	case pos > size:
		return 2*size - pos, -vel
	}
	return pos, vel
}

// eat is in Act, where players take turns at going first, so that no player number wins the food that two reach.
func eat(_ *game.Step, w *World, p game.Player, _ Input) {
	b := w.Blobs.Edit(w.Blobs.Of(p))
	for id := range w.Food.Within(b.X, b.Y, b.Radius()+foodRadius) {
		w.Food.Remove(id)
		b.Score = min(b.Score, math.MaxUint16-1) + 1
	}
}

func update(s *game.Step, w *World) {
	for id, b := range w.Blobs.All() {
		if _, distance := nearestHazard(w, b.pos()); distance < b.Radius()+hazardRadius {
			caught := w.Blobs.Edit(id)
			caught.Body, caught.Score = newStart(s, w), b.Score/2
			w.Blobs.Teleport(id)
		}
	}
	// Twice the chances, each of a half, so that food keeps to its rate but not to a beat.
	for range s.PerTick(2 * foodPerSecond) {
		if w.Food.Len() < s.Param("food") && s.Rand(2) == 0 {
			dropFood(s, w)
		}
	}
}

// A standing is a line of the scoreboard.
type standing struct {
	Player game.Player
	Name   game.Text32
	Score  uint16
}

// topFive returns the scoreboard, best first. A line that nobody fills has [game.Nobody].
// Each client works it out from the blobs, so it costs no bits.
func (w *World) topFive() (top [5]standing) {
	for id, b := range w.Blobs.All() {
		// The player's number breaks a tie, because the order of rows differs between clients.
		rank := standing{w.Blobs.Owner(id), b.Name, b.Score}
		for i, other := range top {
			if other.Player == game.Nobody || rank.Score > other.Score || rank.Score == other.Score && rank.Player < other.Player {
				copy(top[i+1:], top[i:])
				top[i] = rank
				break
			}
		}
	}
	return top
}
