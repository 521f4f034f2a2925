package replay

import (
	"slices"
	"strings"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/tools/replay/internal/tape"
)

// A Value is one of the game's structs, known by the recording's schema alone. It is a copy, which the caller may keep.
type Value struct {
	typ    *schema.Type
	lanes  []int32
	access schema.Audience
}

func valueOf(typ *schema.Type, lanes []int32, access schema.Audience) Value {
	return Value{typ, slices.Clone(lanes), access}
}

// A Field is one leaf of a Value.
type Field struct {
	// Name is the path from the struct's root, such as "Pos.X".
	Name string
	// Value is an int64, uint64, float64, bool, [game.ID] or string. A string is as a player sent it.
	Value any
}

// shown lists the author's fields that the view has access to.
func (v Value) shown() (fields []*schema.Field) {
	for i := 0; v.typ != nil && i < len(v.typ.Fields); i++ {
		if f := &v.typ.Fields[i]; f.Audience <= v.access && !strings.HasPrefix(f.Name, "$") {
			fields = append(fields, f)
		}
	}
	return fields
}

// Fields returns the fields in order. In a player's view, those that the player is not sent are left out.
func (v Value) Fields() (fields []Field) {
	for _, f := range v.shown() {
		value := f.Value(v.lanes)
		if id, ok := value.(schema.ID); ok {
			value = game.ID(id)
		}
		fields = append(fields, Field{f.Name, value})
	}
	return fields
}

// Field returns the value of the field with that name, or nil.
func (v Value) Field(name string) any {
	for _, f := range v.Fields() {
		if f.Name == name {
			return f.Value
		}
	}
	return nil
}

// String gives the fields as name=value, and is safe on a terminal.
func (v Value) String() string {
	var pairs []string
	for _, f := range v.shown() {
		pairs = append(pairs, f.Name+"="+f.Format(v.lanes))
	}
	return strings.Join(pairs, " ")
}

// An Entity is one row of the world.
type Entity struct {
	ID    game.ID
	Table string
	Owner game.Player
	// Pos is in the table's own units, and is zero if the table has no position.
	Pos fixed.Vec
	Row Value
}

func ownerOf(lanes []int32) engine.Player { return engine.Player(lanes[len(lanes)-schema.OwnerLane]) }

func entityOf(s *schema.Schema, id schema.ID, lanes []int32, access schema.Audience) Entity {
	t := &s.Tables[id.Table()]
	return Entity{
		ID: game.ID(id), Table: t.Name, Owner: game.Player(ownerOf(lanes)),
		Pos: fixed.Vec(tape.Position(&t.Scope, lanes)), Row: valueOf(&t.Row, lanes, access),
	}
}

// A Player is someone in the match.
type Player struct {
	Number game.Player
	// Name may hold any bytes. A client's recording does not know it.
	Name string
	Team int
}

// An EventKind says what an Event is.
type EventKind uint8

// The kinds of event.
const (
	Emitted   EventKind = iota // one of the game's events; Name is its field in the world
	Joined                     // Name is the player's
	Left                       // Name is the player's
	Commanded                  // Name is the command's type; Player is nobody for the host's
	Withdrawn                  // in a client's recording: an event that it predicted, and the server did not have
)

func (k EventKind) String() string {
	return [...]string{Emitted: "event", Joined: "join", Left: "leave", Commanded: "command", Withdrawn: "withdrawn"}[min(k, Withdrawn)]
}

// An Event is something that happened.
type Event struct {
	Kind EventKind
	Tick game.Tick
	// Name may hold any bytes, if it is a player's.
	Name string
	// Player is who joined, left or gave the command, or the owner of the game's event. A client is not told owners.
	Player game.Player
	Value  Value

	index int // of the game's event in the schema
}

// An Input is one step of one player.
type Input struct {
	Player game.Player
	// Number counts the player's inputs from 1. It is 0 for one that the server made up for a silent player.
	Number uint32
	// View is the moment that was on the player's screen, in ticks.
	View  float64
	Value Value
}

func ticksOf(m engine.Moment) float64 { return float64(m.Tick) + float64(m.Frac)/engine.SubTicks }
