package arena

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tickwire/tickwire/game"
)

const (
	white  game.Color = 0xf1f5f9
	grey   game.Color = 0x9fb0c3
	black  game.Color = 0x070b14
	cyan   game.Color = 0x4cc9f0
	danger game.Color = 0xff4d6d

	noteTime, rippleTime = 5 * time.Second, 500 * time.Millisecond
	mostNotes            = 5
)

var palette = [...]game.Color{0xffc857, 0x6ee7a0, 0xc4a1ff, 0xff9f5a, 0xf78fd0, 0xb8e05a, 0x8da2fb}

func controls(_ *game.Step, _ *World, _ game.Player, page *game.Page) Input {
	page.Help("WASD or arrows move, or hold the mouse button · eat the dots to grow · the red stars take half your score")
	dx, dy := page.Direction()
	if pointer, ok := page.Pointer(); ok && page.Key("MouseLeft") {
		self := game.Remember[scene](page).self
		sin, cos := math.Sincos(math.Atan2(pointer.Y-self.Y, pointer.X-self.X))
		dx, dy = int8(math.Round(1.3*cos)), int8(math.Round(1.3*sin)) // 1.3 gives each of the eight ways an equal share
	}
	return Input{DX: dx, DY: dy}
}

// A scene is what a page remembers between frames.
type scene struct {
	self    game.Point
	began   time.Duration
	blobs   map[game.ID]Blob // as they were in the last frame
	notes   []note
	ripples []ripple
}

type note struct {
	text string
	at   time.Duration
}

// A ripple spreads from a blob that has eaten, or from where one was caught.
type ripple struct {
	centre game.Point
	radius float64
	color  game.Color
	at     time.Duration
}

func draw(_ *game.Step, w *World, p game.Player, page *game.Page) {
	sc := game.Remember[scene](page)
	sc.compare(w, page.Time())
	if me, ok := w.Blobs.Get(w.Blobs.Of(p)); ok {
		sc.self = game.At(me.X, me.Y)
		follow(page, sc.self)
	}
	drawField(page)
	c, seconds := page.World, page.Time().Seconds()
	for id, food := range w.Food.All() {
		at, color := game.At(food.X, food.Y), palette[int(id)%len(palette)]
		c.Circle(at, foodRadius*(2+0.4*math.Sin(3*seconds+at.X)), color.Alpha(0.15))
		c.Circle(at, foodRadius, color)
	}
	for _, r := range sc.ripples {
		spread := float64(page.Time()-r.at) / float64(rippleTime)
		c.Ring(r.centre, r.radius*(1+spread), 14*(1-spread), r.color.Alpha(1-spread))
	}
	for id, b := range w.Blobs.All() {
		drawBlob(c, b, colorOf(p, w.Blobs.Owner(id)))
	}
	for _, h := range w.Hazards.All() {
		drawHazard(c, game.At(h.X, h.Y), 2*seconds)
	}
	sc.drawBoard(w, p, page)
}

// follow keeps the camera on a point, but for showing more than a margin of what is outside the field.
func follow(page *game.Page, at game.Point) {
	const span, margin = 2600, 250
	w, h := page.Size()
	within := func(at, pixels, size float64) float64 {
		half := min(pixels/min(w, h)*span/2-margin, size/2)
		return min(max(at, half), size-half)
	}
	if min(w, h) > 0 {
		page.Camera(game.At(within(at.X, w, width), within(at.Y, h, height)), span)
	}
}

func colorOf(viewer, p game.Player) game.Color {
	if p == viewer {
		return cyan
	}
	return palette[int(p)%len(palette)]
}

// compare finds what has happened since the last frame. Everybody is sent every blob, so it needs no events.
func (sc *scene) compare(w *World, now time.Duration) {
	blobs := maps.Collect(w.Blobs.All())
	if sc.blobs == nil {
		sc.began = now
	}
	for id, b := range w.Blobs.All() {
		switch was, known := sc.blobs[id]; {
		case !known && now-sc.began > time.Second: // at first, those who were here already come into the picture
			sc.notes = append(sc.notes, note{b.Name.String() + " joined", now})
		case known && b.Score > was.Score:
			sc.ripples = append(sc.ripples, ripple{game.At(b.X, b.Y), float64(b.Radius()), white.Alpha(0.5), now})
		case known && b.Score < was.Score:
			sc.ripples = append(sc.ripples, ripple{game.At(was.X, was.Y), 2 * float64(was.Radius()), danger, now})
		}
	}
	for id, was := range sc.blobs {
		if _, still := blobs[id]; !still {
			sc.notes = append(sc.notes, note{was.Name.String() + " left", now})
		}
	}
	sc.blobs = blobs
	sc.notes = slices.DeleteFunc(sc.notes[max(0, len(sc.notes)-mostNotes):], func(n note) bool { return now-n.at >= noteTime })
	sc.ripples = slices.DeleteFunc(sc.ripples, func(r ripple) bool { return now-r.at >= rippleTime })
}

func drawField(page *game.Page) {
	const square, line = 250, 0x1f2a48
	c := page.World
	page.Background(0x0a0e1a)
	c.RoundRect(game.At(-14, -14), game.At(width+14, height+14), 24, 0x3d4f8a)
	c.RoundRect(game.Point{}, game.At(width, height), 12, 0x141b31)
	for x := square; x < width; x += square {
		c.Rect(game.At(x-2, 0), game.At(x+2, height), line)
	}
	for y := square; y < height; y += square {
		c.Rect(game.At(0, y-2), game.At(width, y+2), line)
	}
}

func drawBlob(c game.Canvas, b Blob, color game.Color) {
	at, r := game.At(b.X, b.Y), float64(b.Radius())
	c.Circle(at, r+22, color.Alpha(0.14))
	c.Circle(at, r, color)
	c.Ring(at, 0.93*r, 0.14*r, black.Alpha(0.18))
	// The eyes look where it is going.
	lookX, lookY := r*float64(b.VX)/blobSpeed, r*float64(b.VY)/blobSpeed
	for _, side := range [...]float64{-1, 1} {
		eye := at.Add(0.32*r*side+0.2*lookX, -0.12*r+0.2*lookY)
		c.Circle(eye, 0.24*r, white)
		c.Circle(eye.Add(0.09*lookX, 0.09*lookY), 0.13*r, black)
	}
	c.Text(at.Add(0, -r-60), 12, game.AlignCentre, white, b.Name.String())
}

func drawHazard(c game.Canvas, at game.Point, turned float64) {
	var star [20]game.Point
	for i := range star {
		sin, cos := math.Sincos(turned + 2*math.Pi*float64(i)/float64(len(star)))
		reach := hazardRadius * (1.08 - 0.36*float64(i%2))
		star[i] = at.Add(reach*cos, reach*sin)
	}
	c.Glow(at, 2.4*hazardRadius, danger.Alpha(0.55))
	c.Polygon(danger, star[:]...)
	c.Circle(at, 0.42*hazardRadius, 0x5c0f24)
}

func (sc *scene) drawBoard(w *World, p game.Player, page *game.Page) {
	c := page.Screen
	screenWidth, screenHeight := page.Size()
	corner := game.At(screenWidth-204, 14)
	c.RoundRect(corner, corner.Add(190, 146), 8, black.Alpha(0.7))
	c.Text(corner.Add(12, 18), 10, game.AlignLeft, grey, "TOP FIVE")
	for i, rank := range w.topFive() {
		if at, color := corner.Add(16, 41+22*float64(i)), colorOf(p, rank.Player); rank.Player != game.Nobody {
			c.Circle(at, 4, color)
			c.Clip(at.Add(0, -11), at.Add(122, 11), func() { c.Text(at.Add(12, 0), 13, game.AlignLeft, white, rank.Name.String()) })
			c.Text(at.Add(162, 0), 13, game.AlignRight, color, strconv.Itoa(int(rank.Score)))
		}
	}
	if me, ok := w.Blobs.Get(w.Blobs.Of(p)); ok {
		c.RoundRect(game.At(14, 14), game.At(114, 74), 8, black.Alpha(0.7))
		c.Text(game.At(26, 32), 10, game.AlignLeft, grey, "SCORE")
		c.Text(game.At(26, 55), 24, game.AlignLeft, cyan, strconv.Itoa(int(me.Score)))
	}
	for i, n := range sc.notes {
		opacity := 6 * (1 - float64(page.Time()-n.at)/float64(noteTime))
		c.Text(game.At(14, screenHeight-19*float64(len(sc.notes)-i)), 12, game.AlignLeft, grey.Alpha(opacity), n.text)
	}
}
