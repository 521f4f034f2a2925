package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/schema"
)

// Settings are what a client must know of a match to run its rules.
type Settings struct {
	TickRate   int
	MaxPlayers int
	Params     []int // one for each of Rules.Params
	LevelSeed  uint64
}

// A Setup is a game made ready for one match. It never changes, so any number of worlds may share it.
type Setup struct {
	Rules *Rules
	Settings
	Schema     *schema.Schema
	Marshalled []byte       // the schema, as it travels
	Codes      *codec.Codes // version 0
	Blenders   []*Blender   // by table
	Level      any
	LevelHash  uint64
}

// LevelSeed derives the seed that clients are told from the one that they are not.
func LevelSeed(seed uint64) uint64 {
	sum := sha256.Sum256(binary.LittleEndian.AppendUint64([]byte("tickwire level"), seed))
	return binary.LittleEndian.Uint64(sum[:])
}

// Setup checks the settings, sizes the tables and builds the level.
func (r *Rules) Setup(settings Settings) (*Setup, error) {
	r.Setups.mu.Lock()
	defer r.Setups.mu.Unlock()
	if last := r.Setups.last; last != nil && last.equal(settings) {
		return last, nil
	}
	if err := r.check(settings); err != nil {
		return nil, err
	}
	described, err := r.Schema(settings.MaxPlayers)
	if err != nil {
		return nil, err
	}
	s := r.describedSetup(described, settings)
	if r.Level != nil {
		step := NewStep(s, nil)
		step.Seed(settings.LevelSeed)
		s.Level = r.Level(step)
		if s.LevelHash, err = hashLevel(s.Level); err != nil {
			return nil, fmt.Errorf("the level of %s: %w", r.Name, err)
		}
	}
	r.Setups.last = s
	return s, nil
}

func (r *Rules) describedSetup(described *schema.Schema, settings Settings) *Setup {
	s := &Setup{
		Rules: r, Settings: settings, Schema: described,
		Marshalled: described.Marshal(), Codes: codec.Default(described, settings.TickRate),
	}
	for i := range described.Tables {
		s.Blenders = append(s.Blenders, NewBlender(&described.Tables[i], settings.TickRate))
	}
	return s
}

func (s Settings) equal(o Settings) bool {
	return s.TickRate == o.TickRate && s.MaxPlayers == o.MaxPlayers && s.LevelSeed == o.LevelSeed &&
		slices.Equal(s.Params, o.Params)
}

func (r *Rules) check(s Settings) error {
	switch {
	case s.TickRate < 1 || s.TickRate > schema.MaxTickRate:
		return fmt.Errorf("the tick rate is %d, but must be from 1 to %d", s.TickRate, schema.MaxTickRate)
	case s.MaxPlayers < 1 || s.MaxPlayers > schema.MaxPlayers:
		return fmt.Errorf("max players is %d, but must be from 1 to %d", s.MaxPlayers, schema.MaxPlayers)
	case len(s.Params) != len(r.Params):
		return fmt.Errorf("the match has %d params, but this build of %s has %d", len(s.Params), r.Name, len(r.Params))
	}
	given := make(map[string]int, len(r.Params))
	for i, p := range r.Params {
		given[p.Name] = s.Params[i]
	}
	_, err := r.ParamValues(given)
	return err
}

// Schema describes the game, with its tables sized for the given number of players.
func (r *Rules) Schema(maxPlayers int) (*schema.Schema, error) {
	s := &schema.Schema{Game: r.Name, Version: r.Version, UnitsPerMetre: r.UnitsPerMetre, Input: r.Input.Type}
	for _, t := range r.Tables {
		table, err := schema.ParseTable(t.Name, t.Tag, t.Type, maxPlayers)
		if err != nil {
			return nil, err
		}
		if t.Single {
			table.Capacity = 1
		}
		s.Tables = append(s.Tables, table)
	}
	for _, e := range r.Events {
		event, err := schema.ParseEvent(e.Name, e.Tag, e.Type)
		if err != nil {
			return nil, err
		}
		s.Events = append(s.Events, event)
	}
	for _, c := range r.Commands {
		command := schema.Command{Request: c.Request.Type, Host: c.Host}
		if c.Reply.Binding != nil {
			command.Reply = &c.Reply.Type
		}
		s.Commands = append(s.Commands, command)
	}
	return s, s.Validate()
}
