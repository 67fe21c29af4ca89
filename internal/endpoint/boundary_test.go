package endpoint

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	root         = "../.."
	settingsFile = "internal/config/spec/endpoint.go"
)

// sharedFiles may name every type: the settings' struct, the three lists, and the public names of the constants.
var sharedFiles = []string{
	settingsFile, "internal/config/spec/endpoint_types.go", "internal/endpoint/endpoint.go", "components/drivers.go", "components/spec.go",
}

// notProduct are the directories of code that only uses the product.
var notProduct = []string{"tests", "examples", "internal/config/spec/spectest"}

func parse(t *testing.T, files *token.FileSet, name string) *ast.File {
	t.Helper()
	file, err := parser.ParseFile(files, path.Join(root, name), nil, parser.SkipObjectResolution)
	must.Succeed(t, err)
	return file
}

// declaredTypes reads the constants from the source, since a list of them could be the very thing that lacks one.
func declaredTypes(t *testing.T) map[string]spec.EndpointType {
	t.Helper()
	declared := map[string]spec.EndpointType{}
	for node := range ast.Preorder(parse(t, token.NewFileSet(), settingsFile)) {
		constant, ok := node.(*ast.ValueSpec)
		if !ok {
			continue
		}
		if of, ok := constant.Type.(*ast.Ident); ok && of.Name == "EndpointType" {
			value, err := strconv.Unquote(constant.Values[0].(*ast.BasicLit).Value)
			must.Succeed(t, err)
			declared[constant.Names[0].Name] = spec.EndpointType(value)
		}
	}
	return declared
}

func packageOf(name spec.EndpointType) string { return strings.ReplaceAll(string(name), "-", "") }

func TestEveryTypeHasItsRulesAndItsPackage(t *testing.T) {
	declared := declaredTypes(t)
	if len(declared) != len(types) || len(declared) != len(spec.EndpointTypes()) {
		t.Errorf("there are %d constants, %d packages and %d sets of rules", len(declared), len(types), len(spec.EndpointTypes()))
	}
	for _, name := range declared {
		if !slices.Contains(spec.EndpointTypes(), name) {
			t.Errorf("add the type %s to endpointTable in package spec", name)
		}
		if got := reflect.TypeOf(Of(spec.Endpoint{Type: name})).PkgPath(); path.Base(got) != packageOf(name) {
			t.Errorf("the type %s is served by %s; add its own package to types", name, got)
		}
	}
}

// isOwnFile tells whether a file is one of a type's: its package, its rules or its driver.
func isOwnFile(file string, name spec.EndpointType) bool {
	own := packageOf(name)
	prefixes := []string{"internal/endpoint/" + own + "/", "internal/config/spec/endpoint_" + own, "components/driver_" + own + ".go"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(file, prefix) })
}

// typeNamedBy returns the type whose constant a node is, or whose block of settings it selects, as in c.Endpoint.F5.
func typeNamedBy(node ast.Node, declared map[string]spec.EndpointType) spec.EndpointType {
	switch node := node.(type) {
	case *ast.Ident:
		return declared[node.Name]
	case *ast.SelectorExpr:
		holder, _ := node.X.(*ast.Ident)
		if outer, ok := node.X.(*ast.SelectorExpr); ok {
			holder = outer.Sel
		}
		if holder != nil && slices.Contains([]string{"Endpoint", "endpoint", "e"}, holder.Name) {
			return declared["Endpoint"+node.Sel.Name]
		}
	}
	return ""
}

func TestOnlyATypesOwnFilesNameIt(t *testing.T) {
	declared, files, uses := declaredTypes(t), token.NewFileSet(), 0
	must.Succeed(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (slices.Contains(notProduct, name) || entry.Name() == "testdata" || name != "." && entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || slices.Contains(sharedFiles, name) {
			return nil
		}
		for node := range ast.Preorder(parse(t, files, name)) {
			named := typeNamedBy(node, declared)
			if named == "" {
				continue
			}
			uses++
			if !isOwnFile(name, named) {
				t.Errorf("%s:%d singles out the endpoint type %s; ask endpoint.Of, or the settings' Traits or Effects",
					name, files.Position(node.Pos()).Line, named)
			}
		}
		return nil
	}))
	if uses < len(declared) {
		t.Errorf("found only %d uses, so the search is broken", uses)
	}
}
