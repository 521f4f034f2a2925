package engine

import (
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
)

// An Intake is all that enters a match on one tick, in the order in which it is applied.
type Intake struct {
	Level    *NextLevel // the one that this tick opens, if any
	Leaves   []world.Player
	Joins    []Join
	Links    []LinkChange
	Readies  []world.Player // those whose clients have loaded the level
	Commands []Command
	Inputs   []Input
	// Undone, in a recording, numbers the calls that panicked. They are undone even if they do not this time.
	Undone []int
}

// Reset empties the intake and keeps its room.
func (f *Intake) Reset() {
	f.Leaves, f.Joins, f.Commands, f.Inputs = f.Leaves[:0], f.Joins[:0], f.Commands[:0], f.Inputs[:0]
	f.Links = f.Links[:0]
	f.Level, f.Readies = nil, f.Readies[:0]
}

// A Join is a player's arrival.
type Join struct {
	Player world.Player
	Name   string
	// Account and Data come from the player's connect token, if there was one.
	Account uint64
	Data    []byte
}

// A Command is a request to the game, or the game's reply.
type Command struct {
	Player world.Player // 0 for the admin, which is the program that runs the server
	Kind   int
	Number uint32 // pairs a reply with its request
	Lanes  []int32
}

// An Input is one step of one player.
type Input struct {
	Player world.Player
	// Number counts the player's inputs. One that the server MadeUp, for a silent player, has the tick here.
	Number uint32
	MadeUp bool
	// View is the time that the player says was on their screen. It is for recordings: the rules go by Looks.
	View   world.Moment
	Lanes  []int32
	Claims []Claim
}

// A Claim is a client's word that one of an input's shots hit.
type Claim struct {
	Shot   uint8
	Target schema.ID
	Part   uint8
}

// A Look is one table as it was on a player's screen when they made an input.
type Look struct {
	Input int // its index in the Intake
	Table int
	At    world.Moment
	// Told is the tick of the newest snapshot that the player held and, unless the table is shared, that is not after At.
	Told    schema.Tick
	Fade    uint8 // the weight, of 256, of each sample's extrapolation from FadeFrom
	Samples []Sample
	// Targets says that hit boxes were taken from it, and Read that the game read the table through it, as Cover does.
	Targets, Read bool
}

// Fill does for a look what Sights do, from those that a tick once had, and returns the index after the one that it took.
// It tries the given index first.
func (l *Look) Fill(looks []Look, first int) (next int) {
	for i := range looks {
		at := (first + i) % len(looks)
		if had := &looks[at]; had.Input == l.Input && had.Table == l.Table {
			l.At, l.Told, l.Fade, l.Samples = had.At, had.Told, had.Fade, append(l.Samples, had.Samples...)
			return at + 1
		}
	}
	return first
}

// A Sample says which of an entity's past states a client drew it from.
type Sample struct {
	ID schema.ID
	// To equals From if the client had nothing later, and extrapolated.
	From, To schema.Tick
	// FadeFrom counts only if Fades is set.
	FadeFrom schema.Tick
	Fades    bool
	// Gaps lead from From to the samples before it, if the client extrapolated, and FadeGaps from FadeFrom.
	Gaps, FadeGaps world.Gaps
	// Before has, for each recent change of the entity's parent, how many ticks before To the client's last sample from before
	// that is. The latest change comes first. It is 0 where there was none, or the client had no such sample.
	Before [world.MaxChanges]uint16
}

// Sights knows what players saw. The server works it out from what it sent; a replay reads it from the recording.
type Sights interface {
	// Look fills in At, Told, Fade and Samples (by appending) for the given Input and Table. If the player drew
	// nothing it leaves the look as it is, which is of the tick before.
	Look(*Look)
}

// A Kick is the game's wish to be rid of a player.
type Kick struct {
	Player world.Player
	Reason string
	To     string // If it is set, they are not disconnected, but moved to the host's match of this name.
}
