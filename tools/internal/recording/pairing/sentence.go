package pairing

import (
	"fmt"
	"math"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/tools/internal/recording/playback"
)

// sentence says what became of a shot that has its verdict and its cause.
func (f *facts) sentence(s *Shot) string {
	screen, server := &s.Screen, &s.Server
	switch {
	case s.Verdict == Hit:
		return fmt.Sprintf("It %s, on the screen and on the server.", f.outcome(server, screen))
	case s.Verdict == Missed && f.scoredDead:
		return fmt.Sprintf("On the server it met %s, who was already dead.", name(server.Target, server.Victim))
	case s.Verdict == Missed && f.unfired != "" && server.Fired:
		return fmt.Sprintf("It %s on the server, and was not on the screen: %s.", f.outcome(server, screen), f.whyUnfired(s))
	case s.Verdict == Missed && f.unfired != "":
		return fmt.Sprintf("It %s on the screen, and %s.", f.outcome(screen, server), f.whyUnfired(s))
	case s.Verdict == Missed && f.outcome(screen, server) == f.outcome(server, screen):
		return fmt.Sprintf("It %s, on the screen and on the server.", f.outcome(screen, server))
	case s.Verdict == Missed:
		return fmt.Sprintf("It %s on the screen, and %s on the server.", f.outcome(screen, server), f.outcome(server, screen))
	case s.Verdict == Unseen && !screen.Fired:
		return fmt.Sprintf("It %s on the server, but was not on the screen: %s.", f.outcome(server, screen), f.reason(s))
	case s.Verdict == Unseen:
		return fmt.Sprintf("It %s on the server, but %s on the screen: %s.", f.outcome(server, screen), f.outcome(screen, server), f.reason(s))
	case !server.Fired || s.Cause == TargetDead || server.Spared == screen.Target:
		return fmt.Sprintf("It %s on the screen, but %s.", f.outcome(screen, server), f.reason(s))
	}
	return fmt.Sprintf("It %s on the screen, but %s on the server: %s.", f.outcome(screen, server), f.outcome(server, screen), f.reason(s))
}

func name(id schema.ID, owner world.Player) string {
	if id.Provisional() {
		return "a new entity"
	}
	if owner == 0 {
		return "entity " + id.String()
	}
	return fmt.Sprintf("player %d", owner)
}

// outcome says what a shot did at one end. A miss is measured to the other end's target, or else to the nearest.
func (f *facts) outcome(s, other *Side) string {
	switch {
	case s.Target != 0 && s.Target == other.Target && s.Part != other.Part:
		return fmt.Sprintf("hit part %d of %s", s.Part, name(s.Target, s.Victim))
	case s.Target != 0:
		return "hit " + name(s.Target, s.Victim)
	case s.Spared != 0:
		return "met a target who had since reached cover"
	}
	nearest, gap := Box{}, math.Inf(1)
	for _, b := range s.Boxes {
		if other.Target != 0 && b.ID != other.Target {
			continue
		}
		if g := playback.Gap(s.Ray, b.HitBox) / f.perMetre; g < gap {
			nearest, gap = b, g
		}
	}
	// Nearly every miss ends on a wall, so cover counts only if it came before the target.
	reach := math.Inf(1)
	if nearest.ID != 0 {
		reach = f.metres(s.Ray.From, nearest.Centre())
	} else if other.Target != 0 {
		reach = f.metres(other.Ray.From, other.End)
	}
	switch {
	case s.covered() && f.metres(s.Ray.From, s.End) < reach:
		return fmt.Sprintf("stopped at cover after %.1f m", f.metres(s.Ray.From, s.End))
	case nearest.ID != 0 && gap == 0:
		return fmt.Sprintf("went through %s", name(nearest.ID, nearest.Owner))
	case nearest.ID != 0:
		return fmt.Sprintf("passed %.2f m from %s", gap, name(nearest.ID, nearest.Owner))
	case other.Target != 0:
		return "did not come within 4 m of them"
	}
	return "passed nobody within 4 m"
}

// reason puts a shot's cause into words.
func (f *facts) reason(s *Shot) string {
	hit, other := &s.Screen, &s.Server
	if s.Verdict == Unseen {
		hit, other = other, hit
	}
	moved, turned := f.shift(hit, other)
	switch s.Cause {
	case TargetDead:
		if f.unfired != "" {
			return f.whyUnfired(s) + ", and the target was dead by then in any case"
		}
		return fmt.Sprintf("the target was dead when the server ran the input, %s after that picture", f.between(s.Screen.View, world.Moment{Tick: s.Server.Tick}))
	case ShooterDead:
		if f.unfired != NotFired {
			return f.whyUnfired(s) + ", and the shooter was dead by then in any case"
		}
		return "the shooter was dead when the server ran the input, and fired no shot"
	case ShooterElsewhere:
		return fmt.Sprintf("the shooter stood %.2f m from where the client had predicted%s", moved, f.afterLapse())
	case AimDiffered:
		return fmt.Sprintf("the server's rules aimed it %.2f m off at that range%s", turned, f.afterLapse())
	case RewindLimit:
		return fmt.Sprintf("the picture was %s old, and the rewind limit had it judged %s back",
			f.between(s.Screen.View, world.Moment{Tick: s.Server.Tick}), f.between(s.Server.View, world.Moment{Tick: s.Server.Tick}))
	case NotRewound:
		return fmt.Sprintf("the server does not rewind, and the picture was %s old", f.between(s.Screen.View, s.Server.View))
	case TargetElsewhere:
		if s.Screen.Target.Provisional() {
			return "the client had only just spawned that target, and the server had not, or had it elsewhere"
		}
		return "the client had the target in another place than the server"
	case Cover:
		if s.Server.Spared != 0 {
			return "the target had reached cover by the time that the server ran the input, and it favours cover"
		}
		return "only one end had that cover in the way"
	case Blocked:
		return "only one end had that other target in the way"
	case Hidden:
		return "the shooter had not been sent what it hit"
	case Unclaimed:
		return "the server goes by claims, and the input had none for it"
	case Unknown:
		return "both had the same ray and the same hit box, so their rules may differ"
	default:
		return f.whyUnfired(s)
	}
}

// whyUnfired says why only one end fired a shot.
func (f *facts) whyUnfired(s *Shot) string {
	switch f.unfired {
	case InputDiscarded:
		if f.skipped == 1 {
			return "the server discarded its input, which came too late"
		}
		return fmt.Sprintf("the server discarded its input, one of %d in a row that came too late", f.skipped)
	case NotFired:
		return "the server's rules fired no such shot on that input" + f.afterLapse()
	case LevelEnded:
		return "the level ended before the server ran its input"
	case ConnectionLost:
		return "the connection was lost before the server ran its input"
	case PlayerLeft:
		return "the player was out of the match before the server ran its input"
	case InputMadeUp:
		return "no input had come, so the server fired it on one that it made up"
	default:
		return fmt.Sprintf("the client's prediction fired no such shot on input %d%s", s.Input, f.afterLapse())
	}
}

// afterLapse names what has lately set the server's state of the player apart from the prediction, if that is known.
func (f *facts) afterLapse() string {
	switch l := f.lapse; {
	case l.discarded > 0:
		return fmt.Sprintf(", after the server had discarded %d of the inputs before", l.discarded)
	case l.madeUp > 0:
		return fmt.Sprintf(", after the server had made up %d of the inputs before", l.madeUp)
	}
	return ""
}

func (f *facts) between(from, to world.Moment) string {
	subTicks := to.Since(from.Tick) - int64(from.Frac)
	return fmt.Sprintf("%.0f ms", 1000*float64(subTicks)/world.SubTicks/float64(f.tickRate))
}
