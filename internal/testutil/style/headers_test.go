// Package style has tests of how the module's source is written. They only parse it.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const moduleRoot = "../../.."

// A reader takes the header of an if or a switch for a question, and overlooks a change that is made there.
func TestAHeaderOnlyDefinesWhatItTests(t *testing.T) {
	files := token.NewFileSet()
	parsed := 0
	err := filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{".git", "bin", "node_modules", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		if entry.IsDir() || !strings.HasSuffix(path, ".go") {
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		parsed++
		for _, statement := range sideEffectsInHeaders(file) {
			t.Errorf("%s: move this statement to a line of its own", files.Position(statement.Pos()))
		}
		return nil
	})
	if err != nil || parsed == 0 {
		t.Fatalf("parsed %d files: %v", parsed, err)
	}
}

func TestWhatCountsAsASideEffect(t *testing.T) {
	for statement, want := range map[string]int{
		"if err := f(); err != nil {}":       0,
		"switch n := f(); { case n > 0: }":   0,
		"switch v := f(); v.(type) {}":       0,
		"if err = f(); err != nil {}":        1,
		"if n++; n > 0 {}":                   1,
		"if f(); done {}":                    1,
		"if err := f(); done { use(err) }":   1,
		"if done {} else if f(); failed {}":  1,
		"switch n := f(); kind { case 1: }":  1,
		"switch n += 1; value.(type) {}":     1,
		"if done { if ready = f(); ready{}}": 1,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { "+statement+" }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(sideEffectsInHeaders(file)); got != want {
			t.Errorf("%s: found %d, want %d", statement, got, want)
		}
	}
}

func sideEffectsInHeaders(file *ast.File) (found []ast.Stmt) {
	for node := range ast.Preorder(file) {
		if init, tested := headerOf(node); init != nil && !definesAnyOf(init, tested) {
			found = append(found, init)
		}
	}
	return found
}

// headerOf returns the init statement of an if or a switch, and the expressions that it tests.
func headerOf(node ast.Node) (init ast.Stmt, tested []ast.Node) {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init, []ast.Node{node.Cond}
	case *ast.TypeSwitchStmt:
		return node.Init, []ast.Node{node.Assign}
	case *ast.SwitchStmt:
		if node.Tag != nil {
			tested = append(tested, node.Tag)
		}
		for _, clause := range node.Body.List {
			for _, expression := range clause.(*ast.CaseClause).List {
				tested = append(tested, expression)
			}
		}
		return node.Init, tested
	}
	return nil, nil
}

// definesAnyOf tells whether a statement is a := of a name that the tested expressions use.
func definesAnyOf(statement ast.Stmt, tested []ast.Node) bool {
	definition, ok := statement.(*ast.AssignStmt)
	if !ok || definition.Tok != token.DEFINE {
		return false
	}
	used := map[string]bool{}
	for _, expression := range tested {
		for node := range ast.Preorder(expression) {
			if name, ok := node.(*ast.Ident); ok {
				used[name.Name] = true
			}
		}
	}
	return slices.ContainsFunc(definition.Lhs, func(name ast.Expr) bool { return used[name.(*ast.Ident).Name] })
}
