// Package format defines what the chunks of a recording hold: the header, a server's ticks and a client's calls.
// Each has one function that both writes and reads it. docs/recordings.md has the format to the bit.
package format

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/serverdata"
	"github.com/tickwire/tickwire/internal/wire"
	"github.com/tickwire/tickwire/internal/world"
)

// A Header says which match a recording is of, and whose it is.
type Header struct {
	// Player is 0 in a server's recording, and world.Spectating in a spectator's.
	Player world.Player
	// Settings and LevelHash are those of the level that it starts in.
	world.Settings
	ParamNames []string
	LevelHash  uint64
	HitMode    world.HitMode
	// FirstTick is the tick at a server's position 0, or the one at which a client was welcomed.
	FirstTick  schema.Tick
	Marshalled []byte
	Schema     *schema.Schema
	// HasScreens says that a client's updates have their shots, or that a server's ticks have what each player was sent.
	HasScreens bool

	// A server's alone. From is the first position that is shown; those before it only fill the history.
	Seed        uint64
	FavourCover bool
	HasInterest bool // the game has that hook; known only with HasScreens
	From        int64
	LevelAt     int64 // the position at which its level opened
	ServerData  serverdata.Layout
	layout      []byte // the same, marshalled

	// A client's alone. InterpDelay is the game's own.
	WireVersion  int
	SnapshotRate int
	InterpDelay  time.Duration
	Ahead        bool
	Welcomed     time.Duration // by the client's clock
	// Build is the hash of the client's own types if it played by the schema of another build, and otherwise 0.
	Build uint64
}

// HeaderOf returns the part of a header that both ends have.
func HeaderOf(setup *world.Setup) Header {
	h := Header{Settings: setup.Settings, LevelHash: setup.LevelHash, Marshalled: setup.Marshalled, Schema: setup.Schema}
	for _, p := range setup.Rules.Params {
		h.ParamNames = append(h.ParamNames, p.Name)
	}
	return h
}

// CouldServe reports whether a client's setup has the tick rate and the public schema of this server's match.
func (h *Header) CouldServe(client *world.Setup) bool {
	return client.TickRate == h.TickRate && bytes.Equal(client.Schema.Public().Marshal(), h.Schema.Public().Marshal())
}

// MatchSettings returns what a server's match was made with.
func (h *Header) MatchSettings() engine.MatchSettings {
	return engine.MatchSettings{Seed: h.Seed, FirstTick: h.FirstTick, HitMode: h.HitMode, FavourCover: h.FavourCover}
}

// Depth returns how many ticks back a match can look.
func (h *Header) Depth() int64 { return int64(engine.HistorySeconds * h.TickRate) }

// Tick returns the tick at a server's position.
func (h *Header) Tick(position int64) schema.Tick { return h.FirstTick + schema.Tick(position) }

// Marshal returns the body of the header chunk.
func (h Header) Marshal() ([]byte, error) {
	h.layout = h.ServerData.Marshal()
	c := coder{w: bitstream.NewWriter(make([]byte, 512+len(h.LevelData)+len(h.layout)+len(h.Marshalled)+len(h.Params)*(schema.MaxName+24)))}
	h.code(&c)
	return c.w.Bytes(), c.w.Err()
}

// ParseHeader reads what Marshal wrote.
func ParseHeader(body []byte) (*Header, error) {
	h, c := new(Header), coder{r: bitstream.NewReader(body), budget: NewBudget(int64(len(body)))}
	h.code(&c)
	err := c.r.Finish()
	if err == nil {
		h.Schema, err = schema.Unmarshal(h.Marshalled)
	}
	if err == nil {
		h.ServerData, err = serverdata.Unmarshal(h.layout, len(h.Schema.Tables))
	}
	if err != nil {
		return nil, fmt.Errorf("the recording's header makes no sense: %w", err)
	}
	h.OldFormat = h.Schema.OldFormat
	return h, nil
}

func (h *Header) code(c *coder) {
	ranged(c, &h.TickRate, 1, schema.MaxTickRate)
	ranged(c, &h.MaxPlayers, 1, schema.MaxPlayers)
	spectator := h.Player == world.Spectating
	if spectator {
		h.Player = 1 // a flag below takes that back
	}
	ranged(c, &h.Player, 0, int64(h.MaxPlayers))
	ranged(c, &h.HitMode, 0, int64(world.HitClaim))
	whole(c, &h.FirstTick, 32)
	whole(c, &h.LevelSeed, 64)
	whole(c, &h.LevelHash, 64)
	list(c, &h.Params, wire.MaxParams)
	if c.r != nil {
		h.ParamNames = make([]string, len(h.Params))
	}
	for i := range h.Params {
		c.text(&h.ParamNames[i], schema.MaxName)
		offset(c, &h.Params[i], 0)
	}
	if h.Player == 0 {
		whole(c, &h.Seed, 64)
		c.flag(&h.FavourCover)
		count(c, &h.From, 1<<48)
	} else {
		count(c, &h.WireVersion, math.MaxUint8)
		if h.WireVersion > 1 && c.either(spectator) {
			h.Player = world.Spectating
		}
		ranged(c, &h.SnapshotRate, 1, schema.MaxTickRate)
		offset(c, &h.InterpDelay, 0)
		c.flag(&h.Ahead)
		offset(c, &h.Welcomed, 0)
	}
	c.align()
	c.bytes(&h.Marshalled, math.MaxInt32)
	// Version 1 ends here, with under a byte of padding.
	if c.w != nil && h.OldFormat != 1 || c.r != nil && c.r.Remaining() >= 8 {
		count(c, &h.LevelAt, 1<<48)
		c.levelIdentity(&h.Settings)
	}
	if h.Player == 0 && (len(h.layout) > 0 || h.HasScreens || c.r != nil && c.r.Remaining() >= 8) {
		c.bytes(&h.layout, math.MaxInt32)
	}
	if h.Player != 0 && (h.Build != 0 || c.r != nil && c.r.Remaining() >= 64) {
		whole(c, &h.Build, 64)
	}
	if h.HasScreens || c.r != nil && c.r.Remaining() >= 8 {
		var unused uint8 // it makes a whole byte, which a reader can tell from padding
		c.flag(&h.HasScreens)
		c.flag(&h.HasInterest)
		whole(c, &unused, 6)
	}
}
