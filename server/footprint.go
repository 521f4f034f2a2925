package server

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/intmap"
	"github.com/tickwire/tickwire/internal/packet"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/transport"
)

// footprints has, by player, the memory that their next input packet will touch, and their next snapshot.
// Package prefetch says why.
type footprints struct {
	in, out []prefetch.Set
	players intmap.Map // by connection id
	batch   [readBatch]*prefetch.Set
}

// ahead is how many players before its turn a footprint is fetched: long enough for memory to answer.
const ahead = 2

func newFootprints(maxPlayers int) footprints {
	return footprints{in: prefetch.NewSets(maxPlayers+1, 16), out: prefetch.NewSets(maxPlayers+1, 32)}
}

// note renews a connected player's footprints, while all of it is still in the cache.
func (f *footprints) note(p *seat) {
	in, out := &f.in[p.player], &f.out[p.player]
	in.Reset()
	out.Reset()
	hot := unsafe.Offsetof(p.name)
	in.Bytes(unsafe.Pointer(p), hot)
	out.Bytes(unsafe.Pointer(p), hot)
	p.conn.Footprint(in, out)
	p.feed.Footprint(in, out)
	slot, lanes := p.inputs.at(p.inputs.newest + 1)
	prefetch.Value(in, slot)
	prefetch.Slice(in, lanes)
}

// expect finds the footprints of the players whom some datagrams seem to be from.
func (f *footprints) expect(datagrams []transport.Datagram) {
	for i := range datagrams {
		header, _ := packet.ParseHeader(datagrams[i].Data)
		f.batch[i] = &f.in[max(0, f.players.Get(uint32(header.ID)))]
		f.batch[i].FetchList()
	}
	for _, set := range f.batch[:min(ahead, len(datagrams))] {
		set.Fetch()
	}
}

// fetchInputs asks for what taking a player's next input will touch.
func fetchInputs(present []*seat, i int) {
	if i+4*ahead < len(present) {
		prefetch.Bytes(present[i+4*ahead], int(unsafe.Offsetof(present[0].name)))
	}
	if i+2*ahead < len(present) {
		q := &present[i+2*ahead].inputs
		slot, lanes := q.at(q.applied + 1)
		prefetch.Now(unsafe.Slice(slot, 1))
		prefetch.Now(lanes)
	}
}
