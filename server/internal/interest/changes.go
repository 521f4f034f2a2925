package interest

import (
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/server/internal/snapshot"
)

// changes holds what the tracker has found for each viewer, until that viewer's next snapshot. Applying a change at once
// would fetch the viewer's memory for each one. Queued, they are applied together, and on the snapshot's worker.
type changes struct {
	queues []queue  // by player
	list   []change // what the queues chain through; the first is unused
	// dirtyForAll has the tables in which something that anyone may have has stopped resting.
	dirtyForAll snapshot.TableSet
}

// A queue is one viewer's chain of changes.
type queue struct {
	first, last int32
	dirty       snapshot.TableSet // as dirtyForAll, for this viewer alone
}

// A change names an entity that the viewer should reconsider.
type change struct {
	id   schema.ID
	next int32
}

func newChanges(players int) changes {
	return changes{queues: make([]queue, players), list: make([]change, 1, 1024+16*players)}
}

func (c *changes) reset() {
	clear(c.queues)
	c.list, c.dirtyForAll = c.list[:1], 0
}

// enqueue adds a change to a viewer's queue. If the list is full, every viewer applies its changes first, so what the
// tracker knows must be fit for reconsider whenever this is called.
func (t *Tracker) enqueue(player int, id schema.ID) {
	c := &t.changes
	if len(c.list) == cap(c.list) {
		t.eachViewer(func(p int) { t.viewers[p].applyChanges() })
		c.list = c.list[:1]
	}
	q, at := &c.queues[player], int32(len(c.list))
	c.list = append(c.list, change{id: id})
	if q.first == 0 {
		q.first = at
	} else {
		c.list[q.last].next = at
	}
	q.last = at
}

// applyChanges empties the viewer's queue. It changes nothing but the two.
func (v *Viewer) applyChanges() {
	t := v.tracker
	q := &t.changes.queues[v.player]
	for at := q.first; at != 0; at = t.changes.list[at].next {
		id := t.changes.list[at].id
		v.reconsider(t.sourceOf(id), id)
	}
	q.first = 0
}

// Update brings the viewer's Client up to date for its snapshot.
func (v *Viewer) Update() {
	t := v.tracker
	v.Client.ApplyAcks()
	v.applyChanges()
	v.look()
	v.followParents()
	for section := range (t.changes.queues[v.player].dirty | t.changes.dirtyForAll).All {
		s := &t.sources[section]
		v.Client.Tables[section].WakeChanged(s.Source, s.woken)
	}
}
