package stackfile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/config/spec"
)

// What Pulumi ignores in a stack file never reaches the program, which would take the missing pool for a wish to remove it.
// So an update looks at the file itself.

// CheckLayout finds what Pulumi would ignore or choke on in the file at path, which need not exist.
func CheckLayout(path string) error {
	data, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var r Report
	r.checkSyntax(data)
	return inFile(path, r.Problems).Err()
}

// Run is the part of a pulumi.Context that tells where a program's settings come from.
type Run interface {
	RootDirectory() string
	Project() string
	Stack() string
	GetConfig(key string) (string, bool)
}

// CheckRun finds the settings that were meant for a running program and are not where it reads them. keys are those of
// its configuration, if it can list them.
func CheckRun(run Run, keys []string) spec.Problems {
	// An inline program can ask for a key, but not list them.
	for _, name := range spec.Keys() {
		if _, found := run.GetConfig(project + ":" + name); found {
			keys = append(keys, project+":"+name)
		}
	}
	problems := CheckKeys(slices.Compact(slices.Sorted(slices.Values(keys))))
	// A key without a namespace gets the project's. A program of the user's own has other keys there, but hardly these.
	for _, name := range []string{"workerPools", "deletionProtection"} {
		if _, found := run.GetConfig(run.Project() + ":" + name); found && run.Project() != project {
			problems.Add(run.Project()+":"+name, "is not read", "indent it under "+ClusterKey)
		}
	}
	return append(problems, checkOwnFile(run)...)
}

// checkOwnFile looks where Pulumi looks by default. Pulumi does not tell a program of --config-file, so the file there
// counts only if the program has the settings that it states.
func checkOwnFile(run Run) spec.Problems {
	// An inline program has no root.
	if run.RootDirectory() == "" {
		return nil
	}
	projectFile, err := workspace.DetectProjectPathFrom(run.RootDirectory())
	if err != nil {
		return nil
	}
	own, err := workspace.LoadProject(projectFile)
	if err != nil {
		return nil
	}
	path := workspace.ProjectStackPath(projectFile, own, tokens.QName(run.Stack()))
	// Pulumi has read and loaded the file that is in use.
	data, err := readFile(path)
	if err != nil {
		return nil
	}
	var r Report
	if loadable := r.checkSyntax(data); !loadable || len(r.Problems) == 0 {
		return nil
	}
	stack, err := load(own, data, nil)
	if given, _ := run.GetConfig(ClusterKey); err != nil || !isPartOf(parsed(stack.settings[ClusterKey].text), parsed(given)) {
		return nil
	}
	return inFile(path, r.Problems)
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

// inFile names the file in each problem, for a report that has others too.
func inFile(path string, problems spec.Problems) spec.Problems {
	for i, p := range problems {
		if problems[i].Field = path; p.Field != "" {
			problems[i].Field += ": " + p.Field
		}
	}
	return problems
}
