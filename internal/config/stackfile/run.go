package stackfile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/internal/config/cmdline"
	"github.com/slipway/slipway/internal/config/spec"
)

// What Pulumi ignores in a stack file never reaches the program, which would take the missing pool for a wish to remove it.
// So an update looks at the file itself.

// CheckLayout finds what Pulumi would ignore or choke on in the file at path, which need not exist.
func CheckLayout(path string) error { return layoutOf(path).Problems.Err() }

func layoutOf(path string) (r Report) {
	data, err := readRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r
	} else if err != nil {
		r.Problems.Add("", "the stack file cannot be checked: "+err.Error(), "keep the settings in an ordinary file that can be read")
		return r
	}
	// Not all JSON is YAML, and JSON has no indentation to get wrong.
	if loadable := r.checkSyntax(data); !loadable && filepath.Ext(path) == ".json" {
		return Report{}
	}
	return r.inFile(displayName(path))
}

// Read returns a running program's settings, and the mistakes in the stack around them. keys are those of its
// configuration, if it can list them.
func Read(run Run, keys []string) (Merged, spec.Problems) { return read(run, keys, cmdline.Engine) }

func read(run Run, keys []string, findEngine func() (cmdline.Command, error)) (Merged, spec.Problems) {
	problems := checkRunKeys(run, keys)
	path, err := findFile(run, findEngine)
	if err != nil {
		problems.AddError("", err)
		return Merged{}, problems
	}
	layout := layoutOf(path)
	stated, _ := run.GetConfig(ClusterKey)
	merged, refused := Merge(path, stated)
	merged.Warnings = append(layout.Warnings, merged.Warnings...)
	if len(refused) == 0 && run.IsConfigSecret(ClusterKey) {
		refused = merged.Locate(append(CheckEncrypted(path, merged.Text), checkRunEnvironment(run, path, merged.Text, findEngine)...))
	}
	return merged, slices.Concat(problems, layout.Problems, refused)
}

// checkRunKeys finds the settings that were meant for the program and are not where it reads them.
func checkRunKeys(run Run, keys []string) spec.Problems {
	// An inline program can ask for a key, but not list them.
	for _, name := range spec.Keys() {
		if _, found := run.GetConfig(project + ":" + name); found {
			keys = append(keys, project+":"+name)
		}
	}
	problems := CheckKeys(slices.Compact(slices.Sorted(slices.Values(keys))))
	// A key without a namespace gets the project's. A program of the user's own has other keys there, but hardly these.
	for _, name := range []string{"workerPools", "deletionProtection", spec.ExtendsKey} {
		if _, found := run.GetConfig(run.Project() + ":" + name); found && run.Project() != project {
			problems.Add(run.Project()+":"+name, "is not read", "indent it under "+ClusterKey)
		}
	}
	return problems
}

// inFile names the file in each problem and warning, for a report that has others too.
func (r Report) inFile(name string) Report {
	for i, p := range r.Problems {
		r.Problems[i].Field = name
		if p.Field != "" {
			r.Problems[i].Field += ": " + p.Field
		}
	}
	for i, warning := range r.Warnings {
		r.Warnings[i] = name + ": " + warning
	}
	return r
}
