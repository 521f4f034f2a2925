package game

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/tickwire/tickwire/internal/engine"
	"github.com/tickwire/tickwire/internal/geom"
	"github.com/tickwire/tickwire/internal/page"
	"github.com/tickwire/tickwire/internal/schema"
)

// A part is a field of a world: a Table, a Single or an Events.
type part interface {
	// describe adds the part to the rules, and returns its index among those of its kind.
	describe(r *engine.Rules, name, tag string) (int, error)
	bind(w *engine.World, index int)
}

// Compile is how tickwire's own packages read the game. Its error names the field or tag that is wrong.
func (g Game[W, I]) Compile(r *engine.Rules) error {
	if g.Name == "" {
		return errors.New("the game has no Name")
	}
	*r = engine.Rules{
		Name: g.Name, Version: g.Version, TickRate: cmp.Or(g.TickRate, 60), SnapshotRate: g.SnapshotRate,
		InterpDelay: g.InterpDelay, UnitsPerMetre: cmp.Or(g.UnitsPerMetre, 1), RepeatInput: g.RepeatInput,
		Setups: new(engine.SetupCache),
		Wrap:   func(s *engine.Step) any { return &Step{s: s} },
	}
	if err := g.describe(r); err != nil {
		return fmt.Errorf("game %s: %w", g.Name, err)
	}
	g.wrapHooks(r)
	g.wrapPageHooks(r)
	return nil
}

func (g Game[W, I]) describe(r *engine.Rules) (err error) {
	if r.Input, err = valueOf[I](schema.Bind); err != nil {
		return err
	}
	if err = describeWorld[W](r); err != nil {
		return err
	}
	for _, c := range g.Commands {
		if err = c.addTo(r); err != nil {
			return err
		}
	}
	for _, p := range g.Params {
		r.Params = append(r.Params, engine.Param(p))
	}
	if _, err = r.ParamValues(nil); err != nil {
		return err
	}
	_, err = r.Schema(1)
	return err
}

func valueOf[T any](bind func(reflect.Type) (*schema.Binding, error)) (engine.Value, error) {
	t := reflect.TypeFor[T]()
	binding, err := bind(t)
	return engine.Value{Go: t, Binding: binding}, err
}

func describeWorld[W any](r *engine.Rules) error {
	world := reflect.ValueOf(new(W)).Elem()
	if world.Kind() != reflect.Struct {
		return fmt.Errorf("the world is a %s, but must be a struct", world.Type())
	}
	indexes := make([]int, world.NumField())
	for i := range indexes {
		field := world.Type().Field(i)
		if !field.IsExported() || !reflect.PointerTo(field.Type).Implements(reflect.TypeFor[part]()) {
			return fmt.Errorf("%s.%s must be an exported game.Table, game.Single or game.Events: "+
				"other state could not be sent, predicted or recorded", world.Type().Name(), field.Name)
		}
		var err error
		if indexes[i], err = partAt(world, i).describe(r, field.Name, field.Tag.Get("net")); err != nil {
			return fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	r.Bind = func(w *engine.World) any {
		value := new(W)
		for i, index := range indexes {
			partAt(reflect.ValueOf(value).Elem(), i).bind(w, index)
		}
		return value
	}
	return nil
}

func partAt(world reflect.Value, i int) part { return world.Field(i).Addr().Interface().(part) }

// typed returns the author's view of a step, and of its world.
func typed[W any](s *engine.Step) (*Step, *W) { return s.Public.(*Step), s.World.Value.(*W) }

func (g Game[W, I]) wrapHooks(r *engine.Rules) {
	r.Start, r.Physics, r.Update = worldHook(g.Start), worldHook(g.Physics), worldHook(g.Update)
	r.Join, r.Leave = playerHook(g.Join), playerHook(g.Leave)
	r.Move, r.Act = inputHook(g.Move), inputHook(g.Act)
	if level := g.Level; level != nil {
		r.Level = func(s *engine.Step) any { return level(s.Public.(*Step)) }
	}
	if hit := g.Hit; hit != nil {
		r.Hit = func(s *engine.Step, shot *engine.Shot) {
			step, w := typed[W](s)
			hit(step, w, publicShot(shot))
		}
	}
	if cover := g.Cover; cover != nil {
		r.Cover = func(s *engine.Step, ray geom.Ray) geom.Ray {
			step, w := typed[W](s)
			return engineRay(cover(step, w, publicRay(ray)))
		}
	}
	if interest := g.Interest; interest != nil {
		r.Interest = func(s *engine.Step, p engine.Player, sight *engine.Sight) {
			if sight.Public == nil {
				sight.Public = &Sight{sight}
			}
			step, w := typed[W](s)
			interest(step, w, Player(p), sight.Public.(*Sight))
		}
	}
	if newBot := g.Bot; newBot != nil {
		r.Bot = func() func(*engine.Step, engine.Player) {
			think := newBot()
			return func(s *engine.Step, p engine.Player) {
				step, w := typed[W](s)
				*s.Input.(*I) = think(step, w, Player(p))
			}
		}
	}
}

func (g Game[W, I]) wrapPageHooks(r *engine.Rules) {
	if draw := g.Draw; draw != nil {
		r.Draw = func(s *engine.Step, p engine.Player, on *page.Page) {
			step, w := typed[W](s)
			draw(step, w, Player(p), publicPage(on))
		}
	}
	if controls := g.Controls; controls != nil {
		r.Controls = func(s *engine.Step, p engine.Player, on *page.Page) {
			step, w := typed[W](s)
			*s.Input.(*I) = controls(step, w, Player(p), publicPage(on))
		}
	}
}

func worldHook[W any](hook func(*Step, *W)) func(*engine.Step) {
	if hook == nil {
		return nil
	}
	return func(s *engine.Step) { hook(typed[W](s)) }
}

func playerHook[W any](hook func(*Step, *W, Player)) func(*engine.Step, engine.Player) {
	if hook == nil {
		return nil
	}
	return func(s *engine.Step, p engine.Player) {
		step, w := typed[W](s)
		hook(step, w, Player(p))
	}
}

func inputHook[W, I any](hook func(*Step, *W, Player, I)) func(*engine.Step, engine.Player) {
	if hook == nil {
		return nil
	}
	return func(s *engine.Step, p engine.Player) {
		step, w := typed[W](s)
		hook(step, w, Player(p), *s.Input.(*I))
	}
}
