package components_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

const module = "github.com/slipway/slipway/"

var publicPackages = []string{module + "components", module + "pipeline", module + "stacks"}

func TestThePublicAPIOnlyGrows(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-f", "{{.ImportPath}}={{.Export}}"}, publicPackages...)...).Output()
	must.Succeed(t, err)
	compiled := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		compiled[path] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	listing := api{seen: map[*types.Named]bool{}}
	for _, path := range publicPackages {
		public, err := loader.Import(path)
		must.Succeed(t, err)
		for _, name := range public.Scope().Names() {
			if object := public.Scope().Lookup(name); object.Exported() {
				listing.add(public.Name()+"."+name, object)
			}
		}
	}
	golden.CheckGrowth(t, "api.txt", listing.lines)
}

// api lists what a program can refer to, which includes the internal types that public ones lead to.
type api struct {
	lines []string
	seen  map[*types.Named]bool
}

func (a *api) add(name string, object types.Object) {
	kind := strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", object), "*types."))
	line := kind + " " + name + " " + a.describe(object.Type())
	if constant, ok := object.(*types.Const); ok {
		line += " = " + constant.Val().ExactString()
	}
	a.lines = append(a.lines, line)
}

// describe leaves out the names of parameters, which no caller depends on.
func (a *api) describe(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			a.describe(argument)
		}
		a.visit(t)
	case *types.Signature:
		list := func(tuple *types.Tuple) string {
			var parts []string
			for variable := range tuple.Variables() {
				parts = append(parts, a.describe(variable.Type()))
			}
			return strings.Join(parts, ", ")
		}
		return fmt.Sprintf("func(%s%s) (%s)", list(t.Params()), map[bool]string{true: "..."}[t.Variadic()], list(t.Results()))
	case interface{ Elem() types.Type }:
		a.describe(t.Elem())
	}
	return types.TypeString(types.Unalias(t), (*types.Package).Name)
}

func (a *api) visit(t *types.Named) {
	if t.Obj().Pkg() == nil || !strings.HasPrefix(t.Obj().Pkg().Path(), module) || a.seen[t] {
		return
	}
	a.seen[t] = true
	name := t.Obj().Pkg().Name() + "." + t.Obj().Name()
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		for field := range underlying.Fields() {
			if field.Exported() {
				a.add(name+"."+field.Name(), field)
			}
		}
	case *types.Interface:
		// One line for all, since a new method breaks those who implement it.
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name()+" "+a.describe(method.Type()))
		}
		a.lines = append(a.lines, "interface "+name+" {"+strings.Join(methods, "; ")+"}")
	default:
		a.lines = append(a.lines, "underlying "+name+" "+a.describe(underlying))
	}
	for method := range t.Methods() {
		if method.Exported() {
			a.add(name+"."+method.Name(), method)
		}
	}
}
