//go:build !js

package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"text/tabwriter"
)

// A figure is one key of a report.
type figure struct {
	key, help string
	value     reflect.Value
}

// figures lists the fields of structs, and of those embedded in them, by their json tags. A help tag says what a field means.
func figures(parts ...any) (all []figure) {
	for _, part := range parts {
		v := reflect.Indirect(reflect.ValueOf(part))
		for _, field := range reflect.VisibleFields(v.Type()) {
			key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "" || key == "-" {
				continue
			}
			value := v.FieldByIndex(field.Index)
			if options == "" || !value.IsZero() {
				all = append(all, figure{key, field.Tag.Get("help"), value})
			}
		}
	}
	return all
}

func (f figure) kind() reflect.Kind {
	if t := f.value.Type(); t.Kind() == reflect.Pointer {
		return t.Elem().Kind()
	}
	return f.value.Kind()
}

func (f figure) isNumber() bool { return f.kind() >= reflect.Int && f.kind() <= reflect.Float64 }

func (f figure) isScalar() bool {
	return f.isNumber() || f.kind() == reflect.String || f.kind() == reflect.Bool
}

// number returns false for a figure that was not measured.
func (f figure) number() (float64, bool) {
	v := reflect.Indirect(f.value)
	if !v.IsValid() {
		return 0, false
	}
	return v.Convert(reflect.TypeFor[float64]()).Float(), true
}

func (f figure) String() string {
	v := reflect.Indirect(f.value)
	switch {
	case !v.IsValid():
		return "null"
	case v.CanFloat():
		digits, _ := json.Marshal(v.Interface()) // as in the JSON, with no exponent
		return string(digits)
	}
	return oneLine(fmt.Sprint(v.Interface()))
}

// report prints the fields of the given structs as one result, and then applies the limits.
// A nil pointer is a figure that was not measured. Lists and nested structs appear only in JSON.
func (a *app) report(limits limits, parts ...any) error {
	all := figures(parts...)
	format := formatText
	if a.json {
		format = formatJSON
	}
	text, err := format(all)
	if err != nil {
		return err
	}
	if _, err := a.stdout.Write(text); err != nil {
		return err
	}
	return limits.apply(all)
}

func formatText(all []figure) ([]byte, error) {
	var table, b bytes.Buffer
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, f := range all {
		if f.isScalar() {
			fmt.Fprintf(w, "%s\t%s\t%s\n", f.key, f, f.help)
		}
	}
	err := w.Flush()
	for line := range bytes.Lines(table.Bytes()) {
		b.Write(bytes.TrimRight(line, " \n"))
		b.WriteByte('\n')
	}
	return b.Bytes(), err
}

func formatJSON(all []figure) ([]byte, error) {
	b := []byte{'{'}
	for i, f := range all {
		value, err := json.Marshal(f.value.Interface())
		if err != nil {
			return nil, fmt.Errorf("the report's %s: %w", f.key, err)
		}
		if i > 0 {
			b = append(b, ',')
		}
		b = fmt.Appendf(b, "%q:%s", f.key, value)
	}
	return append(b, '}', '\n'), nil
}

// print prints a result that has a text form of its own.
func (a *app) print(result fmt.Stringer) error {
	if a.json {
		return json.NewEncoder(a.stdout).Encode(result)
	}
	_, err := fmt.Fprintln(a.stdout, strings.TrimRight(result.String(), "\n"))
	return err
}
