package feed

import (
	"github.com/tickwire/tickwire/internal/codec"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/wire"
)

// A Codebook holds the codes that a match has learned. Each client is sent rows in the newest version that it says
// it holds, so a table of codes that is lost or late costs bits and confuses nothing.
type Codebook struct {
	versions []*codec.Codes // version 0, then the last few, oldest first
	lessons  lessons
	tickRate int
	age, due int // in ticks with somebody playing
}

// New codes are considered after a second of play, and then at doubling intervals up to this many seconds.
const longestTerm = 128

// lessonsPerRound is about how many of each table's sections the learner is shown in a round. It bounds the cost of
// learning, whatever the number of players.
const lessonsPerRound = 24

// lessons thins out the rows on their way to the learner, evenly over clients and entities.
type lessons struct {
	learner *codec.Learner
	counts  [schema.MaxTables][schema.Server]struct{ seen, wait, stride int32 }
}

func (l *lessons) wants(table int, section schema.Audience) bool {
	c := &l.counts[table][section]
	c.seen++
	if c.wait--; c.wait >= 0 {
		return false
	}
	c.wait = c.stride
	return true
}

func newCodebook(setup *engine.Setup) Codebook {
	return Codebook{
		versions: []*codec.Codes{codec.Default(setup.Schema, setup.TickRate)},
		lessons:  lessons{learner: codec.NewLearner(setup.Schema, setup.TickRate)},
		tickRate: setup.TickRate, due: setup.TickRate,
	}
}

// Codes returns the newest codes.
func (b *Codebook) Codes() *codec.Codes { return b.versions[len(b.versions)-1] }

func (b *Codebook) codesFor(version uint32) *codec.Codes {
	for i := len(b.versions) - 1; i > 0; i-- {
		if b.versions[i].Version == version {
			return b.versions[i]
		}
	}
	return b.versions[0]
}

// Learn is called on each tick with somebody playing. When it returns new codes, every client must be sent them.
func (b *Codebook) Learn() *codec.Codes {
	for table := range b.lessons.counts {
		for section := range b.lessons.counts[table] {
			if c := &b.lessons.counts[table][section]; c.seen > 0 {
				c.stride, c.seen = c.seen/lessonsPerRound, 0
			}
		}
	}
	if b.age++; b.age < b.due {
		return nil
	}
	b.due += min(b.age, longestTerm*b.tickRate)
	next := b.lessons.learner.Propose(b.Codes())
	if next == nil {
		return nil
	}
	if b.versions = append(b.versions, next); len(b.versions) > wire.KeptCodes {
		b.versions = append(b.versions[:1], b.versions[2:]...)
	}
	return next
}
