package automation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func projectWith(t *testing.T, stackDir string, files map[string]string) Project {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		must.Succeed(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must.Succeed(t, os.WriteFile(name, []byte(text), 0o600))
	}
	project, err := FindProject(stackDir)
	must.Succeed(t, err)
	return project
}

func TestAnyProgramButSlipwaysIsTheProjectsOwn(t *testing.T) {
	shipped, err := os.ReadFile("../../../main.go")
	must.Succeed(t, err)
	const stock = "{name: slipway, runtime: go}"
	main := string(shipped)
	for name, c := range map[string]struct {
		files map[string]string
		own   bool
	}{
		"no project":         {map[string]string{"main.go": "package main"}, false},
		"no program":         {map[string]string{"Pulumi.yaml": stock}, false},
		"a checkout":         {map[string]string{"Pulumi.yaml": stock, "main.go": main, "main_test.go": "package main"}, false},
		"one on Windows":     {map[string]string{"Pulumi.yaml": stock, "main.go": "// Ours.\r\n" + strings.ReplaceAll(main, "\n", "\r\n")}, false},
		"an edited main.go":  {map[string]string{"Pulumi.yaml": stock, "main.go": strings.Replace(main, "stacks.Run)", "wrap(stacks.Run))", 1)}, true},
		"a broken main.go":   {map[string]string{"Pulumi.yaml": stock, "main.go": main + "{"}, true},
		"a second file":      {map[string]string{"Pulumi.yaml": stock, "main.go": main, "hooks.go": "package main"}, true},
		"a program below":    {map[string]string{"Pulumi.yaml": "{name: slipway, runtime: go, main: infra}", "infra/main.go": "package main"}, true},
		"a prebuilt program": {map[string]string{"Pulumi.yaml": "{name: slipway, runtime: {name: go, options: {binary: infra}}}"}, true},
		"another language":   {map[string]string{"Pulumi.yaml": "{name: slipway, runtime: yaml}"}, true},
		"another name":       {map[string]string{"Pulumi.yaml": "{name: shop, runtime: go}", "main.go": main}, true},
	} {
		t.Run(name, func(t *testing.T) {
			if got := projectWith(t, "", c.files).HasOwnProgram(); got != c.own {
				t.Errorf("got %t", got)
			}
		})
	}
}

func TestTheShippedExampleWithSlipwaysNameIsItsOwnProgram(t *testing.T) {
	t.Chdir("../../../examples/sharednlb")
	if project, err := FindProject(""); err != nil || !project.HasOwnProgram() {
		t.Errorf("got %+v, %v", project, err)
	}
}

func TestAnOwnProgramGetsThisProviderAndTheChosenFile(t *testing.T) {
	project := projectWith(t, "elsewhere", map[string]string{"Pulumi.yaml": "{name: shop, runtime: nodejs}"})
	own := project.ownProgram("prod", "links")
	if own.dir != project.Root || !strings.HasPrefix(own.env[0], "PATH=links"+string(os.PathListSeparator)) ||
		!slices.Equal(own.args, []string{"--config-file", filepath.Join(project.Root, "elsewhere", "Pulumi.prod.yaml")}) {
		t.Errorf("got %+v", own)
	}
}
