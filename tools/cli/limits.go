//go:build !js

package cli

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// A limit is one --fail-if.
type limit struct {
	key, operator string
	bound         float64
}

type limits []limit

var limitSyntax = regexp.MustCompile(`^\s*(\w+)\s*(<=|>=|==|!=|<|>|=)\s*(\S+?)%?\s*$`)

// add adds --fail-if, for the numbers in the given report structs. A wrong key is refused before the run, not after it.
func (l *limits) add(flags *pflag.FlagSet, reports ...any) {
	var keys []string
	for _, f := range figures(reports...) {
		if f.isNumber() {
			keys = append(keys, f.key)
		}
	}
	flags.Var(&funcFlag{kind: "condition", repeats: true, set: func(text string) error {
		next, err := parseLimit(text, keys)
		*l = append(*l, next)
		return err
	}}, "fail-if", "exit with 3 if a number in the report is so, such as 'KEY>5'; repeatable")
}

func parseLimit(text string, keys []string) (limit, error) {
	parts := limitSyntax.FindStringSubmatch(text)
	if parts == nil {
		return limit{}, errors.New("want a key, one of < <= > >= == != and a number, in quotes for the shell")
	}
	bound, err := strconv.ParseFloat(parts[3], 64)
	switch {
	case err != nil || math.IsNaN(bound) || math.IsInf(bound, 0):
		return limit{}, fmt.Errorf("%q is not a number", parts[3])
	case !slices.Contains(keys, parts[1]):
		return limit{}, fmt.Errorf("the report has no number %q: use one of %s", parts[1], strings.Join(keys, ", "))
	}
	return limit{parts[1], parts[2], bound}, nil
}

func (l limit) trippedBy(value float64) bool {
	switch {
	case value < l.bound:
		return l.operator == "<" || l.operator == "<=" || l.operator == "!="
	case value > l.bound:
		return l.operator == ">" || l.operator == ">=" || l.operator == "!="
	}
	return l.operator != "<" && l.operator != ">" && l.operator != "!="
}

// apply fails a limit whose figure was not measured too, as a check that cannot fail is no check.
func (l limits) apply(all []figure) error {
	var failures []string
	for _, limit := range l {
		f := all[slices.IndexFunc(all, func(f figure) bool { return f.key == limit.key })]
		given := fmt.Sprintf("--fail-if '%s%s%v'", limit.key, limit.operator, limit.bound)
		if value, measured := f.number(); !measured {
			failures = append(failures, fmt.Sprintf("%s: %s was not measured", given, f.key))
		} else if limit.trippedBy(value) {
			failures = append(failures, fmt.Sprintf("%s: %s is %s", given, f.key, f))
		}
	}
	if failures != nil {
		return checkFailedf("%s", strings.Join(failures, "; "))
	}
	return nil
}
