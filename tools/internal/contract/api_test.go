package contract

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "add what is newly exported to docs/api.txt")

const listing = root + "/docs/api.txt"

// The listing has a line for each promise. A line that the code no longer gives is a break, and -update never removes one.
func TestExportedAPIKeepsItsListing(t *testing.T) {
	text, err := os.ReadFile(listing)
	require.NoError(t, err)
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	exported := exportedAPI(t)
	assert.Empty(t, without(promised, exported), "these were promised, and are gone or changed")

	added := without(exported, promised)
	if !*update {
		assert.Empty(t, added, "these are new: to promise them for good, run go test ./tools/internal/contract -update")
		return
	}
	all := slices.Sorted(slices.Values(append(promised, added...)))
	require.NoError(t, os.WriteFile(listing, []byte(strings.Join(all, "\n")+"\n"), 0o666))
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func exportedAPI(t *testing.T) (lines []string) {
	packages, files := list(t, nil, "-export", "-deps", "./..."), map[string]string{}
	for _, p := range packages {
		files[p.ImportPath] = p.Export
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	for _, p := range packages {
		path, ours := strings.CutPrefix(p.ImportPath, module)
		if !ours || p.Name == "main" || slices.Contains(strings.Split(path, "/"), "internal") || under(path, "game/examples") {
			continue
		}
		pkg, err := loader.Import(p.ImportPath)
		require.NoError(t, err)
		d := describer{pkg: pkg, path: path}
		for _, name := range pkg.Scope().Names() {
			d.object(pkg.Scope().Lookup(name))
		}
		lines = append(lines, d.lines...)
	}
	return lines
}

// A describer lists what one package exports, leaving out what a caller cannot depend on, such as parameters' names.
type describer struct {
	pkg   *types.Package
	path  string
	lines []string
}

func (d *describer) add(format string, args ...any) {
	// What mentions an internal type is for our own packages, and no program outside can use it.
	if line := fmt.Sprintf(format, args...); !strings.Contains(line, "internal/") {
		d.lines = append(d.lines, d.path+": "+line)
	}
}

func (d *describer) name(t types.Type) string {
	return types.TypeString(unnamed(t), func(p *types.Package) string {
		if p == d.pkg {
			return ""
		}
		return strings.TrimPrefix(p.Path(), module)
	})
}

// unnamed drops the names of a function's parameters and results.
func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(signature.Params()), strip(signature.Results()), signature.Variadic())
}

func (d *describer) object(o types.Object) {
	if !o.Exported() {
		return
	}
	switch o := o.(type) {
	case *types.Const:
		d.add("const %s %s = %s", o.Name(), d.name(o.Type()), o.Val().ExactString())
	case *types.Var:
		d.add("var %s %s", o.Name(), d.name(o.Type()))
	case *types.Func:
		d.add("func %s%s%s", o.Name(), d.typeParams(o.Signature().TypeParams()), strings.TrimPrefix(d.name(o.Type()), "func"))
	case *types.TypeName:
		d.definition(o)
	}
}

func (d *describer) typeParams(list *types.TypeParamList) string {
	var params []string
	for p := range list.TypeParams() {
		params = append(params, p.String()+" "+d.name(p.Constraint()))
	}
	if len(params) == 0 {
		return ""
	}
	return "[" + strings.Join(params, ", ") + "]"
}

func (d *describer) definition(o *types.TypeName) {
	name := o.Name()
	if named, ok := o.Type().(*types.Named); ok {
		name += d.typeParams(named.TypeParams())
	}
	switch underlying := o.Type().Underlying().(type) {
	case *types.Struct:
		d.add("type %s struct", name)
		d.fields(o.Name(), underlying)
	case *types.Interface:
		// Its methods stand on one line, since one more would break whoever implements it.
		var methods []string
		for m := range underlying.Methods() {
			methods = append(methods, m.Name())
		}
		d.add("type %s interface { %s }", name, strings.Join(methods, ", "))
	default:
		d.add("type %s %s", name, d.name(underlying))
	}
	receiver := o.Type()
	if !types.IsInterface(receiver) {
		receiver = types.NewPointer(receiver)
	}
	for m := range types.NewMethodSet(receiver).Methods() {
		if m.Obj().Exported() {
			d.add("method %s.%s%s", o.Name(), m.Obj().Name(), strings.TrimPrefix(d.name(m.Type()), "func"))
		}
	}
}

func (d *describer) fields(owner string, s *types.Struct) {
	for i := range s.NumFields() {
		f, key := s.Field(i), ""
		if name, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ","); name != "" {
			key = " json:" + name
		}
		if f.Exported() {
			d.add("field %s.%s %s%s", owner, f.Name(), d.name(f.Type()), key)
		}
	}
}
