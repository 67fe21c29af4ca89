package stackfile

import (
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// stockMain is main.go in a checkout of Slipway. The command has that program built in.
const stockMain = `package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/stacks"
)

func main() { pulumi.Run(stacks.Run) }`

// HasOwnProgram tells whether Pulumi would run another program than Slipway's in the project at home. It is false for a
// directory with no program, and for a checkout whose main.go is unchanged.
func HasOwnProgram(home string, own workspace.Project) bool {
	runtime := own.Runtime.Name()
	if own.Name != project || runtime != "go" && runtime != "" || own.Runtime.Options()["binary"] != nil {
		return true
	}
	dir := own.Main
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(home, dir)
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
