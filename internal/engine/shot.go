package engine

import (
	"slices"

	"github.com/tickwire/tickwire/internal/geom"
	"github.com/tickwire/tickwire/internal/schema"
)

// A HitMode says how the server judges a shot.
type HitMode uint8

// The ways to judge a shot.
const (
	HitRewind HitMode = iota // against what the shooter drew
	HitNone                  // against the present
	HitClaim                 // as the client says, if that is plausible
)

// ClaimToleranceCentimetres is how far a claimed shot may pass from the box that it is said to have hit.
const ClaimToleranceCentimetres = 25

// A HitBox is a part of an entity that can be shot.
type HitBox struct {
	geom.Box
	ID   schema.ID
	Part uint8
}

// MaxShotBoxes is how many of the boxes that a shot was judged against are kept with it.
const MaxShotBoxes = 64

// A Shot is a ray that Move fired, and what became of it.
type Shot struct {
	Shooter Player
	Input   uint32 // the number of the input that fired it
	Index   uint8  // among that input's shots
	Weapon  uint8
	Ray     geom.Ray

	End    geom.Vec // where it stopped: at a target, at cover, or at the end of the ray
	Target schema.ID
	Part   uint8
	// Spared is the target that it would have hit, had that not since reached cover.
	Spared schema.ID
	// Boxes are those close to the ray, as the server judged them.
	Boxes []HitBox

	input int // the index of its input in the Frame
}

// FrameInput returns the index in the match's Frame of the input that fired the shot.
func (s *Shot) FrameInput() int { return s.input }

// A trace is a shot on its way: it finds the first box on the ray.
type trace struct {
	ray   geom.Ray
	first HitBox
	share int32
}

func (s *Step) newTrace(ray geom.Ray) trace {
	if cover := s.Setup.Rules.Cover; cover != nil {
		ray = cover(s, ray)
	}
	return trace{ray: ray, share: geom.Whole}
}

// try breaks a tie by id, because the two ends meet the boxes in different orders.
func (t *trace) try(b HitBox) {
	share, ok := t.ray.Enters(b.Box)
	if ok && (t.first.ID == 0 || share < t.share || share == t.share && b.ID < t.first.ID) {
		t.first, t.share = b, share
	}
}

func (t *trace) finish(shot *Shot) {
	shot.End, shot.Target, shot.Part = t.ray.At(t.share), t.first.ID, t.first.Part
}

// HitBoxes appends the boxes of the row at a place in one of the Step's own tables.
func (s *Step) HitBoxes(boxes []HitBox, t *Table, place int) []HitBox {
	if t.rules.HitBoxes == nil {
		return boxes
	}
	return named(t.rules.HitBoxes(s, t.Read(place), boxes), len(boxes), t.ID(place))
}

func named(boxes []HitBox, first int, id schema.ID) []HitBox {
	for i := first; i < len(boxes); i++ {
		boxes[i].ID = id
	}
	return boxes
}

// worldBoxes appends the boxes of all that the shooter can hit in the Step's world.
func (s *Step) worldBoxes(boxes []HitBox, shooter Player) []HitBox {
	for _, t := range s.World.Tables {
		for place := 0; t.rules.HitBoxes != nil && place < t.end; place++ {
			if t.ID(place) != 0 && t.Owner(place) != shooter {
				boxes = s.HitBoxes(boxes, t, place)
			}
		}
	}
	return boxes
}

// JudgeAsDrawn settles a shot against the Step's world as it stands, which for a client is its screen.
// It works in the given room, and returns that for the next call.
func (s *Step) JudgeAsDrawn(shot *Shot, room []HitBox) []HitBox {
	room = s.worldBoxes(room[:0], shot.Shooter)
	t := s.newTrace(shot.Ray)
	for _, b := range room {
		t.try(b)
	}
	t.finish(shot)
	return room
}

// CouldBeHit reports whether an entity had any hit box after the given tick, which is to say that it was alive.
func (m *Match) CouldBeHit(id schema.ID, tick schema.Tick) bool {
	t, _ := m.World.Find(id)
	if t == nil || t.rules.HitBoxes == nil || id.Slot() >= t.Capacity {
		return false
	}
	lanes := m.Histories[t.Index].At(id, tick)
	return lanes != nil && len(t.rules.HitBoxes(m.step, m.World.Unpacked(t.Index, lanes), m.boxes[len(m.boxes):])) > 0
}

// rewoundBoxes appends the boxes of all that was on the shooter's screen, where it was drawn.
func (m *Match) rewoundBoxes(boxes []HitBox, shot *Shot) []HitBox {
	for i, t := range m.World.Tables {
		if t.rules.HitBoxes == nil {
			continue
		}
		look := m.look(shot.input, i)
		for _, sample := range look.Samples {
			if place := t.Place(sample.ID); t.Shared && place >= 0 {
				// The shooter predicted it, so it was drawn close to where it is now, and not in the past.
				if t.Owner(place) != shot.Shooter {
					boxes = m.step.HitBoxes(boxes, t, place)
				}
				continue
			}
			lanes := m.Rewind(&look, sample)
			if lanes != nil && Player(lanes[len(lanes)-schema.OwnerLane]) != shot.Shooter {
				boxes = named(t.rules.HitBoxes(m.step, m.World.Unpacked(i, lanes), boxes), len(boxes), sample.ID)
			}
		}
	}
	return boxes
}

func (m *Match) judge(shot *Shot) {
	start := len(m.boxes)
	if m.HitMode == HitNone {
		m.boxes = m.step.worldBoxes(m.boxes, shot.Shooter)
	} else {
		m.boxes = m.rewoundBoxes(m.boxes, shot)
	}
	t := m.step.newTrace(shot.Ray)
	if m.HitMode == HitClaim {
		m.checkClaim(shot, &t, m.boxes[start:])
	} else {
		for _, b := range m.boxes[start:] {
			t.try(b)
		}
	}
	t.finish(shot)

	// Only the boxes that explain the verdict are kept.
	kept, margin := m.boxes[:start], int32(4*m.Setup.Schema.UnitsPerMetre)
	for _, b := range m.boxes[start:] {
		if _, near := shot.Ray.Enters(b.Grow(margin)); near && len(kept) < start+MaxShotBoxes {
			kept = append(kept, b)
		}
	}
	m.boxes, shot.Boxes = kept, kept[start:len(kept):len(kept)]

	if m.FavourCover && shot.Target != 0 && m.inCoverNow(shot) {
		shot.Spared, shot.Target, shot.Part = shot.Target, 0, 0
	}
}

// checkClaim lets the shot hit only what its client claimed, and only if the ray passes close to that before it
// meets cover or ends. That the shot exists at all shows that the game's fire rate allowed it.
func (m *Match) checkClaim(shot *Shot, t *trace, seen []HitBox) {
	claims := m.Frame.Inputs[shot.input].Claims
	i := slices.IndexFunc(claims, func(c Claim) bool { return c.Shot == shot.Index })
	if i < 0 {
		return
	}
	tolerance := int32(m.Setup.Schema.UnitsPerMetre * ClaimToleranceCentimetres / 100)
	for _, b := range seen {
		if b.ID == claims[i].Target && b.Part == claims[i].Part {
			b.Box = b.Grow(tolerance)
			t.try(b)
		}
	}
	if t.first.ID == 0 {
		m.BadClaims = append(m.BadClaims, shot.Shooter)
	}
}

func (m *Match) countUnfiredClaims(in *Input, fired int) {
	for _, c := range in.Claims {
		if int(c.Shot) >= fired {
			m.BadClaims = append(m.BadClaims, in.Player)
		}
	}
}

// inCoverNow reports whether cover now stands between the shooter and the middle of each of the target's boxes.
func (m *Match) inCoverNow(shot *Shot) bool {
	t, place := m.World.Find(shot.Target)
	if place < 0 {
		return false
	}
	start := len(m.boxes)
	m.boxes = m.step.HitBoxes(m.boxes, t, place)
	present := m.boxes[start:]
	m.boxes = m.boxes[:start]
	for _, b := range present {
		if ray := (geom.Ray{From: shot.Ray.From, To: b.Centre()}); m.step.newTrace(ray).ray == ray {
			return false
		}
	}
	return len(present) > 0
}
