package automation

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"

	"github.com/slipway/slipway/internal/testutil/must"
)

// unreadable is a workspace in which `pulumi config` fails.
type unreadable struct{ auto.Workspace }

func (unreadable) SelectStack(context.Context, string) error { return nil }

func (unreadable) GetAllConfigWithOptions(context.Context, string, *auto.GetAllConfigOptions) (auto.ConfigMap, error) {
	return nil, failure("Pulumi's own words")
}

func TestEveryReadOfABrokenStackFileNamesTheFileAndTheRemedy(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, os.WriteFile("Pulumi.prod.yaml", nil, 0o600))
	project, err := FindProject("")
	must.Succeed(t, err)
	s := &Stack{Project: project, Name: "prod"}
	s.auto, err = auto.SelectStack(t.Context(), s.Name, unreadable{})
	must.Succeed(t, err)
	for text, want := range map[string]string{
		"config:\n  slipway:cluster:\n    name: a\n    name: b\n": "Pulumi.prod.yaml: line 4: the key name is already set on line 3\n    fix: keep one",
		"config:\n\tslipway:cluster: {}\n":                        "Pulumi.prod.yaml: the file is not valid YAML: line 2",
		"config: {}\n":                                            "Pulumi's own words",
	} {
		must.Succeed(t, os.WriteFile("Pulumi.prod.yaml", []byte(text), 0o600))
		_, ofConfig := s.Config(t.Context())
		_, ofBackup := s.SettingsForBackup(t.Context())
		for _, err := range []error{ofConfig, ofBackup, s.WithSettings(t.Context(), nil), s.WithCluster(t.Context(), nil)} {
			must.Fail(t, err, want)
			if _, blamesFile := errors.AsType[FileError](err); blamesFile == (text == "config: {}\n") {
				t.Errorf("%q: the file is blamed: %t", text, blamesFile)
			}
		}
	}
}
