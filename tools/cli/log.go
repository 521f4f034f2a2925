//go:build !js

package cli

import (
	"errors"
	"io"
	"log/slog"

	"github.com/spf13/pflag"
)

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
	options := &slog.HandlerOptions{Level: l.level, ReplaceAttr: spellDuration}
	if l.json {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

// spellDuration gives a duration its unit in JSON too, where it would be a bare number of nanoseconds.
func spellDuration(_ []string, a slog.Attr) slog.Attr {
	if a.Value.Kind() == slog.KindDuration {
		return slog.String(a.Key, a.Value.String())
	}
	return a
}
