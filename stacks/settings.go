package stacks

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
)

// Settings returns the stack's slipway:cluster, merged over the files that it extends and with its defaults. It refuses
// all that `slipway validate` refuses.
func Settings(ctx *pulumi.Context) (components.Spec, error) {
	stack, err := read(ctx)
	if err != nil {
		return components.Spec{}, err
	}
	return stack.load()
}

// stackSettings are the settings as JSON, and the mistakes in the stack around them.
type stackSettings struct {
	stackfile.Merged
	problems components.Problems
}

// read fails at once only where there are no settings to check.
func read(ctx *pulumi.Context) (stackSettings, error) {
	// The SDK cannot list the keys. A program that runs inline has no such variable.
	var config map[string]string
	_ = json.Unmarshal([]byte(os.Getenv(pulumi.EnvConfig)), &config)
	merged, problems := stackfile.Read(ctx, slices.Collect(maps.Keys(config)))
	for _, warning := range merged.Warnings {
		if err := ctx.Log.Warn(warning, nil); err != nil {
			return stackSettings{}, err
		}
	}
	if merged.Text == "" && len(problems) > 0 {
		return stackSettings{}, problems
	}
	return stackSettings{merged, problems}, nil
}

func (s stackSettings) load() (components.Spec, error) {
	settings, err := components.LoadSpec([]byte(s.Text))
	mistakes, _ := errors.AsType[components.Problems](err)
	return settings, slices.Concat(s.problems, s.Locate(mistakes)).Err()
}

// under leaves the checks of the settings to the cluster, since only the program completes them.
func (s stackSettings) under(own components.Values) (components.Values, error) {
	var stated components.Values
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(s.Text, "{}")))
	decoder.UseNumber()
	if decoder.Decode(&stated) != nil {
		s.problems.Add(stackfile.ClusterKey, "is not a mapping", "write the settings as a YAML mapping under the key, without quotes or |")
	}
	return components.Values(inputs.Collect(own).Over(inputs.Collect(stated))), s.problems.Err()
}

// fieldsOf lists the settings that a program gives itself.
func fieldsOf(path string, document inputs.Document) (fields []string) {
	for key, value := range document {
		field := spec.ChildField(path, key)
		if inner, isMapping := value.(inputs.Document); isMapping {
			fields = append(fields, fieldsOf(field, inner)...)
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}
