// Package kickoff is football with karts and a shop. It shows the parts of the API that a shooter does not need.
//
//   - Teams: [game.Step.SetTeam], and a field that only teammates are sent.
//   - A ball that nobody owns and every client predicts: the tag shared, a kick in Move, and Physics.
//   - A vehicle: [game.Table.SetOwner] hands it, and the prediction of it, to its driver.
//   - An inventory: a table tagged owner, whose rows Move uses up.
//   - Requests with replies: [game.OnRequest] and [game.Replies].
//
// Lengths are in centimetres. The command in tools/examples/kickoff runs it, and docs/games.md has the rules.
package kickoff

import (
	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
)

// Game is kickoff.
var Game = game.Game[World, Input]{
	Name: "kickoff", Version: "1", UnitsPerMetre: 100,
	Params: []game.Param{{Name: "goals", Usage: "goals that win the match; 0 plays on for ever", Max: 99}},
	Start:  start, Join: join, Leave: getOut,
	Move: move, Physics: roll, Act: getInOrOut, Update: update,
	Commands: []game.Command[World]{game.OnRequest(buy), game.OnRequest(sell)},
	Bot:      newBot, Controls: controls, Draw: draw,
}

// World is the state of a match.
type World struct {
	Runners game.Table[Runner] `net:"perplayer=1"`
	Karts   game.Table[Kart]   `net:"cap=2"`
	Ball    game.Single[Ball]  `net:"shared,priority=50"`
	Items   game.Table[Item]   `net:"perplayer=3,owner"`
	Score   game.Single[Score]

	Kicks game.Events[Kick]
	Goals game.Events[Goal]
}

// Input is what a player does in one tick.
type Input struct {
	// DX and DY are the way to run, or to steer.
	DX, DY int8 `net:"min=-1,max=1"`
	Kick   bool `net:"edge"`
	Door   bool `net:"edge"` // get into a kart, or out
	Drink  bool `net:"edge"`
}

// A Body is something that moves on the pitch.
type Body struct {
	X      int32 `net:"min=0,max=8000,lerp,rate=VX"`
	Y      int32 `net:"min=0,max=5000,lerp,rate=VY"`
	VX, VY int32 `net:"min=-4000,max=4000"`
}

// A Runner is a player.
type Runner struct {
	Body
	// Team is copied here because a client is not told [game.Step.Team]. Team 1 defends X = 0.
	Team int8 `net:"min=1,max=2"`
	// Sprint is how many milliseconds are left of a tonic.
	Sprint int32 `net:"min=0,max=3000,owner"`
	Coins  int32 `net:"min=0,max=99,team"`
}

// A Kart belongs to its driver, or to nobody.
type Kart struct {
	Body
	Yaw fixed.Angle `net:"min=0,max=3599,angle"`
}

// Ball is the ball.
type Ball struct {
	Body
	Touched game.Player // last
}

// An Item is in its owner's bag.
type Item struct {
	Kind Kind `net:"max=1"`
}

// A Kind is a kind of item.
type Kind uint8

// The kinds of item.
const (
	Tonic Kind = iota // drunk for a sprint
	Boots             // used up by the next kick, which they make harder
)

// Score holds the goals of teams 1 and 2.
type Score struct{ Goals [2]uint16 }

// A Kick comes from Move, so the kicker hears it at once.
type Kick struct{ By game.Player }

// A Goal counts for a team.
type Goal struct {
	Team int8 `net:"min=1,max=2"`
	By   game.Player
}

const length, width, goalWidth = 8000, 5000, 2000

var centre = fixed.Vec{X: length / 2, Y: width / 2}

func (b Body) pos() fixed.Vec { return fixed.Vec{X: b.X, Y: b.Y} }
func (b Body) vel() fixed.Vec { return fixed.Vec{X: b.VX, Y: b.VY} }

// advance moves the body for one tick at a new velocity. It keeps the given percentage of that after a bounce.
func (b *Body) advance(s *game.Step, vel fixed.Vec, bounce int32) {
	b.X, b.VX = confine(b.X+s.PerTick(vel.X), vel.X, length, bounce)
	b.Y, b.VY = confine(b.Y+s.PerTick(vel.Y), vel.Y, width, bounce)
}

func confine(pos, vel, size, bounce int32) (int32, int32) {
	if pos < 0 || pos > size {
		return min(max(pos, 0), size), -vel * bounce / 100
	}
	return pos, vel
}
