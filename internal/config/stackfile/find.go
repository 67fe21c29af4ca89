package stackfile

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/config/cmdline"
	"github.com/slipway/slipway/internal/config/spec"
)

// PathKey holds the stack file's path in the context of a program that runs in the command's own process.
type PathKey struct{}

// Run is the part of a pulumi.Context that tells where a program's settings come from.
type Run interface {
	Context() context.Context
	RootDirectory() string
	Organization() string
	Project() string
	Stack() string
	GetConfig(key string) (string, bool)
	IsConfigSecret(key string) bool
}

// findFile returns the path of the file that a program's settings have come from, which need not exist. Pulumi tells a
// program only the project's root. The path is empty for somebody else's inline program, which is not even told that.
func findFile(run Run, findEngine func() (cmdline.Command, error)) (string, error) {
	if path, given := run.Context().Value(PathKey{}).(string); given {
		return path, nil
	}
	if run.RootDirectory() == "" {
		return "", nil
	}
	projectFile, err := workspace.DetectProjectPathFrom(run.RootDirectory())
	if err != nil {
		return "", err
	}
	own, err := workspace.LoadProject(projectFile)
	if err != nil {
		return "", err
	}
	given, _ := run.GetConfig(ClusterKey)
	engine, engineErr := findEngine()
	switch named := engine.ConfigFile(); {
	case filepath.IsAbs(named):
		return named, nil
	case named != "" && engine.Dir != "":
		return filepath.Join(engine.Dir, named), nil
	case named != "":
		return guess(filepath.Join(run.RootDirectory(), named), own, given)
	case engineErr != nil:
		return guess(workspace.ProjectStackPath(projectFile, own, tokens.QName(run.Stack())), own, given)
	}
	return workspace.ProjectStackPath(projectFile, own, tokens.QName(run.Stack())), nil
}

// guess accepts a path only if the program has the settings that the file there states.
func guess(path string, own *workspace.Project, given string) (string, error) {
	data, err := readRegular(path)
	if errors.Is(err, fs.ErrNotExist) && given == "" {
		return path, nil
	}
	if err == nil && new(Report).checkSyntax(data) {
		stack, err := load(own, data, nil)
		if err == nil && isPartOf(parsed(stack.settings[ClusterKey].text), parsed(given)) {
			return path, nil
		}
	}
	return "", spec.Problem{
		Message: "the program cannot find the file that its settings come from, and so cannot check that Pulumi has read all of it",
		Remedy:  "give that file's absolute path in the variable PULUMI_OPTION_CONFIG_FILE, in place of --config-file",
	}
}

func parsed(text string) (value any) {
	if json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}

// isPartOf allows for what is encrypted in the file, and for the keys that an environment or the project adds.
func isPartOf(stated, given any) bool {
	switch stated := stated.(type) {
	case map[string]any:
		whole, _ := given.(map[string]any)
		for key, value := range stated {
			if !isPartOf(value, whole[key]) {
				return false
			}
		}
		return true
	case []any:
		whole, _ := given.([]any)
		return slices.EqualFunc(stated, whole, isPartOf)
	}
	return stated == nil || stated == spec.Secret || reflect.DeepEqual(stated, given)
}
