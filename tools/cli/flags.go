//go:build !js

package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tickwire/tickwire/tools/internal/seed"
	"github.com/tickwire/tickwire/transport/netsim"
)

const envPrefix = "TICKWIRE_"

// A funcFlag checks its value as it is parsed, so that a bad one is wrong usage and names its flag.
type funcFlag struct {
	kind, text string
	repeats    bool
	set        func(string) error
}

func (f *funcFlag) Type() string   { return f.kind }
func (f *funcFlag) String() string { return f.text }

func (f *funcFlag) Set(text string) error {
	f.text = text
	return f.set(text)
}

// countFlag adds a flag for a whole number from 1 to most. Its default is what p holds.
func countFlag(flags *pflag.FlagSet, p *int, name string, most int, usage string) {
	flags.Var(&funcFlag{kind: "int", text: strconv.Itoa(*p), set: func(text string) (err error) {
		if *p, err = strconv.Atoi(text); err != nil || *p < 1 || *p > most {
			return fmt.Errorf("want a whole number from 1 to %d", most)
		}
		return nil
	}}, name, usage)
}

// durationFlag adds a flag for a duration that is not negative. Its default is what p holds.
func durationFlag(flags *pflag.FlagSet, p *time.Duration, name, usage string) {
	const most = 10 * 365 * 24 * time.Hour
	f := &funcFlag{kind: "duration", set: func(text string) (err error) {
		if *p, err = time.ParseDuration(text); err != nil || *p < 0 || *p > most {
			return errors.New("want a duration with its unit, such as 500ms, 10s or 2m, from 0 to ten years")
		}
		return nil
	}}
	if *p != 0 {
		f.text = p.String()
	}
	flags.Var(f, name, usage)
}

// seedFlag adds --seed, with the default that p holds. A seed that is given is never 0, which asks for a random one.
func seedFlag(flags *pflag.FlagSet, p *uint64, usage string) {
	flags.Var(&funcFlag{kind: "uint", text: strconv.FormatUint(*p, 10), set: func(text string) (err error) {
		if *p, err = strconv.ParseUint(text, 10, 64); err != nil {
			return errors.New("want a whole number that is not negative")
		}
		*p = seed.Fixed(*p)
		return nil
	}}, "seed", usage)
}

var linkUsage = "a bad `link`: " + strings.Join(netsim.Names(), ", ") + ", a list such as rtt=150ms,jitter=10ms,loss=5%, or a trace file"

// A link is a parsed --link. The zero value is none.
type link struct {
	spec    string
	profile netsim.Profile
}

// add adds --link, with the given default.
func (l *link) add(flags *pflag.FlagSet, spec string) {
	f := &funcFlag{kind: "link", set: func(text string) (err error) {
		l.spec = text
		l.profile, err = netsim.Parse(text)
		return err
	}}
	_ = f.Set(spec) // one of our own names
	flags.Var(f, "link", linkUsage)
}

// readEnvironment gives each flag that was not on the command line the value of its variable.
// The values of a flag that repeats are parted by semicolons.
func (a *app) readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := envPrefix + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		values := []string{a.getenv(name)}
		if f.Changed || values[0] == "" || f.Name == "help" || f.Name == "version" {
			return
		}
		if own, ok := f.Value.(*funcFlag); ok && own.repeats {
			values = strings.Split(strings.TrimSuffix(values[0], ";"), ";")
		}
		for _, value := range values {
			if bad := flags.Set(f.Name, strings.TrimSpace(value)); bad != nil && err == nil {
				err = fmt.Errorf("%s: %w", name, bad)
			}
		}
	})
	return err
}

// offerCompletions tells the shell the values of the flags that have few.
func (a *app) offerCompletions(cmd *cobra.Command) {
	for flag, values := range map[string][]string{
		"game": strings.Split(a.gameNames(), " or "), "link": netsim.Names(), "hit-mode": {"rewind", "none", "claim"},
		"log-format": {"text", "json"}, "log-level": {"debug", "info", "warn", "error"},
	} {
		directive := cobra.ShellCompDirectiveNoFileComp
		if flag == "link" {
			directive = cobra.ShellCompDirectiveDefault // or a trace file
		}
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, directive)) // it may lack the flag
	}
	for _, sub := range cmd.Commands() {
		a.offerCompletions(sub)
	}
}

type logFlags struct {
	json  bool
	level slog.Level
}

func (l *logFlags) add(flags *pflag.FlagSet) {
	flags.Var(&funcFlag{kind: "format", text: "text", set: func(text string) error {
		if l.json = text == "json"; !l.json && text != "text" {
			return errors.New("want text or json")
		}
		return nil
	}}, "log-format", "how logs are written: text or json")
	flags.Var(&funcFlag{kind: "level", text: "info", set: func(text string) error {
		if l.level.UnmarshalText([]byte(text)) != nil {
			return errors.New("want debug, info, warn or error")
		}
		return nil
	}}, "log-level", "the least that is logged: debug, info, warn or error")
}

func (l *logFlags) logger(out io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: l.level}
	if l.json {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}
