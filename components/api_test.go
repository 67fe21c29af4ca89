package components_test

import (
	"cmp"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

const module = "github.com/slipway/slipway/"

var publicPackages = []string{"components", "pipeline", "stacks"}

// shownWhole are names that the manual or an example shows. Each is promised with the types that it leads to: their
// fields, their constants and the methods of their interfaces. So Spec brings every setting. No other method is promised.
var shownWhole = []string{
	"components.NewCluster", "components.NewFoundation", "components.NewEndpoint", "components.NewControlPlane",
	"components.NewWorkerPool", "components.NewAddons",
	"components.LoadSpec", "components.ParseRange", "components.ParseIPv6Range", "components.ControlPlanePool", "components.Problems",
	"components.Attacher", "components.Validator", "components.NodeConfigurer", "components.Immutable", "components.Inspector",
	"stacks.Run", "stacks.RunWith", "stacks.Settings",
	"pipeline.ServePlugin", "pipeline.Open", "pipeline.Request", "pipeline.Access", "pipeline.Action",
}

// shownAlone are promised without the fields of the types that they lead to.
var shownAlone = []string{
	"components.DriverArgs.AWSProvider",
	"pipeline.Stack.Plan", "pipeline.Stack.Up", "pipeline.Stack.AwaitHealthy", "pipeline.Stack.Destroy", "pipeline.Stack.Status",
	"pipeline.Stack.Drift", "pipeline.Stack.Doctor", "pipeline.Stack.Kubeconfig", "pipeline.Stack.Backup", "pipeline.Stack.Bundle",
	"pipeline.Stack.PlanDestroy", "pipeline.Stack.Unlock", "pipeline.Stack.StoreBackup", "pipeline.Stack.Backups", "pipeline.Stack.VerifyBackup",
	"pipeline.Plan.Text", "pipeline.Plan.Cluster", "pipeline.Plan.Changes", "pipeline.Change.Pool", "pipeline.Change.Action",
}

func TestThePublicAPIOnlyGrows(t *testing.T) {
	api := loadAPI(t)
	for _, name := range shownWhole {
		api.promiseWhole(name, api.find(name))
	}
	for _, name := range shownAlone {
		api.promise(name, api.find(name))
	}
	api.promiseAliasesAndConstants()
	golden.CheckGrowth(t, "api.txt", api.lines)

	for name := range api.exported {
		if strings.HasPrefix(name, "components.") && !api.promised[name] {
			t.Errorf("%s is exported, and nothing that the manual shows leads to it; unexport it, or document it and add it to shownWhole", name)
		}
	}
}

// The soak also runs these programs, over the state that their release left.
func TestReleasedProgramsCompile(t *testing.T) {
	programs, err := filepath.Glob("../tests/testdata/releases/*/programs/*")
	must.Succeed(t, err)
	if len(programs) == 0 {
		t.Fatal("no released program is kept")
	}
	compile(t, programs...)
}

// compile links nothing. It returns each package's file of export data, by import path.
func compile(t *testing.T, packages ...string) map[string]string {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-f", "{{.ImportPath}}={{.Export}}"}, packages...)...)
	// Under the race detector, which turns cgo on, every dependency would be compiled once more.
	list.Env = append(list.Environ(), "CGO_ENABLED=0")
	var stderr strings.Builder
	list.Stderr = &stderr
	out, err := list.Output()
	if err != nil {
		t.Fatalf("%v:\n%s", err, &stderr)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		importPath, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		files[importPath] = file
	}
	return files
}

// publicAPI lists promises under the names that a program uses, so that renaming an internal type changes no line.
type publicAPI struct {
	t        *testing.T
	exported map[string]types.Object
	// publicNames has the exported name of a type, by its package's path and its own name.
	publicNames map[string]string
	reached     map[*types.TypeName]bool
	promised    map[string]bool
	lines       []string
}

func loadAPI(t *testing.T) *publicAPI {
	api := &publicAPI{
		t: t, exported: map[string]types.Object{}, publicNames: map[string]string{},
		reached: map[*types.TypeName]bool{}, promised: map[string]bool{},
	}
	var paths []string
	for _, name := range publicPackages {
		paths = append(paths, module+name)
	}
	files := compile(t, paths...)
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(name string) (io.ReadCloser, error) { return os.Open(files[name]) })
	for _, importPath := range paths {
		public, err := loader.Import(importPath)
		must.Succeed(t, err)
		for _, short := range public.Scope().Names() {
			object, name := public.Scope().Lookup(short), public.Name()+"."+short
			if !object.Exported() {
				continue
			}
			api.exported[name] = object
			typeName, isType := object.(*types.TypeName)
			if !isType {
				continue
			}
			// A type that is declared in a public package goes by that name, and not by an alias.
			target := types.Unalias(object.Type()).String()
			if strings.HasPrefix(target, module) && (!typeName.IsAlias() || api.publicNames[target] == "") {
				api.publicNames[target] = name
			}
		}
	}
	return api
}

// find takes package.Name, or package.Type.Member.
func (a *publicAPI) find(name string) types.Object {
	parts := strings.Split(name, ".")
	object := a.exported[parts[0]+"."+parts[1]]
	if object != nil && len(parts) > 2 {
		object, _, _ = types.LookupFieldOrMethod(object.Type(), true, object.Pkg(), parts[2])
	}
	if object == nil {
		a.t.Fatalf("the manual shows %s, so it must stay", name)
	}
	return object
}

func (a *publicAPI) promise(name string, object types.Object) {
	a.promised[name] = true
	line := name + " " + a.describe(object.Type())
	switch object := object.(type) {
	case *types.Const:
		line += " = " + object.Val().ExactString()
	case *types.TypeName:
		if a.describe(object.Type()) == name {
			line = name + " " + a.describe(object.Type().Underlying())
		}
	}
	a.lines = append(a.lines, line)
}

func (a *publicAPI) promiseWhole(name string, object types.Object) {
	a.promise(name, object)
	a.follow(object.Type())
}

// follow promises the fields of each of our types that a value of this type holds, takes or returns.
func (a *publicAPI) follow(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			a.follow(argument)
		}
		if a.reached[t.Obj()] {
			return
		}
		a.reached[t.Obj()] = true
		if strings.HasPrefix(t.String(), module) {
			a.followOwn(t)
		}
	case *types.Signature:
		for _, variable := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			a.follow(variable.Type())
		}
	case *types.Interface:
		for method := range t.Methods() {
			a.follow(method.Type())
		}
	case *types.Map:
		a.follow(t.Key())
		a.follow(t.Elem())
	case interface{ Elem() types.Type }:
		a.follow(t.Elem())
	}
}

func (a *publicAPI) followOwn(t *types.Named) {
	name := a.publicNames[t.String()]
	if name == "" {
		a.t.Errorf("a program needs %s and cannot name it; give it an alias in components/spec.go", t)
		return
	}
	fields, isStruct := t.Underlying().(*types.Struct)
	if !isStruct {
		a.follow(t.Underlying())
		return
	}
	for field := range fields.Fields() {
		if field.Exported() {
			a.promiseWhole(name+"."+field.Name(), field)
		}
	}
}

// promiseAliasesAndConstants adds each exported name of a type that was reached, and each constant of one of ours.
func (a *publicAPI) promiseAliasesAndConstants() {
	for name, object := range a.exported {
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		if !isNamed || !a.reached[named.Obj()] {
			continue
		}
		_, isType := object.(*types.TypeName)
		if isType || strings.HasPrefix(named.String(), module) {
			a.promise(name, object)
		}
	}
}

var qualifiedName = regexp.MustCompile(`[\w./-]+/[\w-]+\.\w+`)

// describe leaves out the names of parameters, which no caller depends on, and fields, which have lines of their own.
func (a *publicAPI) describe(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Struct:
		return "struct"
	case *types.Signature:
		parameters := a.describeAll(t.Params())
		if t.Variadic() {
			parameters += "..."
		}
		return "func(" + parameters + ") (" + a.describeAll(t.Results()) + ")"
	case *types.Interface:
		// All methods share a line, since a new one breaks those who implement the interface.
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Name()+" "+a.describe(method.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	case *types.Pointer:
		return "*" + a.describe(t.Elem())
	case *types.Slice:
		return "[]" + a.describe(t.Elem())
	case *types.Map:
		return "map[" + a.describe(t.Key()) + "]" + a.describe(t.Elem())
	}
	return qualifiedName.ReplaceAllStringFunc(types.Unalias(t).String(), func(name string) string {
		return cmp.Or(a.publicNames[name], path.Base(name))
	})
}

func (a *publicAPI) describeAll(variables *types.Tuple) string {
	var parts []string
	for variable := range variables.Variables() {
		parts = append(parts, a.describe(variable.Type()))
	}
	return strings.Join(parts, ", ")
}
