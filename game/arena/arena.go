// Package arena is a small game on tickwire's public API, and a good one to read first.
//
// Players are circles in a field. Food scores one and makes them grow. A hazard takes half their score, and sends
// them to a new start. Lengths are in centimetres.
//
// Pass [Game] to a server, a client or cli.Main. The rules are in docs/games.md.
package arena

import (
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

// Game is the arena.
var Game = game.Game[World, Input]{
	Name: "arena", Version: "1", UnitsPerMetre: 100,
	TickRate: 30, SnapshotRate: 20, InterpDelay: 100 * time.Millisecond,
	Params: []game.Param{
		{Name: "food", Usage: "the most food in the field", Default: 80, Max: 1000},
		{Name: "hazards", Usage: "how many hazards cross the field", Default: 6, Max: 32},
	},
	Start: start, Join: join, Move: move, Physics: driftHazards, Act: eat, Update: update, Bot: newBot,
	Draw: draw, Controls: controls,
}

// World is the state of a match. Everybody is sent all of it.
type World struct {
	Blobs game.Table[Blob] `net:"perplayer=1"`
	// Every client predicts the hazards, and so draws them where they are when the server runs its input.
	// Drawn in the past like other players, a hazard would catch a player who saw it miss.
	Hazards game.Table[Hazard] `net:"cap=32,shared,extrapolate=fly"`
	Food    game.Table[Food]   `net:"cap=1000,extrapolate=stay"`
}

// Input is the way that a player steers.
type Input struct {
	DX, DY int8 `net:"min=-1,max=1"`
}

// A Body is something that moves in the field.
type Body struct {
	X      int32 `net:"min=0,max=6000,lerp,rate=VX"`
	Y      int32 `net:"min=0,max=4000,lerp,rate=VY"`
	VX, VY int32 `net:"min=-1000,max=1000"`
}

// A Blob is a player.
type Blob struct {
	Body
	Score uint16
	Name  game.Text32
}

// A Hazard crosses the field in straight lines, and bounces off its edges.
type Hazard struct{ Body }

// Food lies still, so it costs bits only when it appears and when it is eaten.
type Food struct {
	X int32 `net:"min=0,max=6000"`
	Y int32 `net:"min=0,max=4000"`
}

const (
	width, height = 6000, 4000

	blobSpeed, blobAccel      = 700, 3500
	smallest, largest         = 50, 300 // radii
	foodRadius                = 15
	foodPerSecond             = 12
	hazardRadius, hazardSpeed = 90, 400
	safeDistance              = 800 // from a start to a hazard
)

// Radius grows with the score, by the same area for each piece of food, up to a limit.
func (b Blob) Radius() int32 {
	return min(int32(fixed.Sqrt(smallest*smallest+640*int64(b.Score))), largest)
}

func (b Body) pos() fixed.Vec { return fixed.Vec{X: b.X, Y: b.Y} }
func (b Body) vel() fixed.Vec { return fixed.Vec{X: b.VX, Y: b.VY} }
