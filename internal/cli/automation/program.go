package automation

import (
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// stockMain is main.go in a checkout of Slipway. The command has that program built in.
const stockMain = `package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/stacks"
)

func main() { pulumi.Run(stacks.Run) }`

// HasOwnProgram tells whether Pulumi would run another program than Slipway's in the project. It is false for a
// directory with no program, and for a checkout whose main.go is unchanged.
func (p Project) HasOwnProgram() bool {
	if p.home == "" {
		return false
	}
	runtime := p.own.Runtime.Name()
	if p.Name != ProjectName || runtime != "go" && runtime != "" || p.own.Runtime.Options()["binary"] != nil {
		return true
	}
	dir := p.own.Main
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(p.home, dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		// Pulumi says what is wrong with main.
		return true
	}
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := entry.Name()
		// The go command ignores these too.
		ignored := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.HasSuffix(name, "_test.go")
		return filepath.Ext(name) == ".go" && !ignored && !isStockMain(filepath.Join(dir, name))
	})
}

// isStockMain disregards comments and white space.
func isStockMain(path string) bool {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	var code strings.Builder
	return format.Node(&code, positions, file) == nil && slices.Equal(strings.Fields(code.String()), strings.Fields(stockMain))
}

// ownProgram says how Pulumi runs the operations of a project that has its own program. Everything else runs in the
// command's own directory, so that the stack which the user has selected stays selected.
type ownProgram struct {
	dir       string
	args, env []string
}

// ownProgram takes the directory with the link to this executable. Pulumi looks on PATH only for a provider that the
// project does not name.
func (p Project) ownProgram(stack, links string) *ownProgram {
	if !p.HasOwnProgram() {
		return nil
	}
	own := &ownProgram{dir: p.home, env: []string{"PATH=" + links + string(os.PathListSeparator) + os.Getenv("PATH")}}
	if p.StackDir != filepath.Join(p.home, p.own.StackConfigDir) {
		own.args = []string{"--config-file", p.File(stack)}
	}
	if backend := p.own.Backend; backend != nil && backend.URL != "" && os.Getenv(backendVariable) == "" {
		own.env = append(own.env, backendVariable+"="+anchored(backend.URL))
	}
	return own
}
