package inputs

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
)

// Settings are a cluster's, as far as this run knows them.
type Settings struct {
	// Cluster has its defaults filled in, and spec.Unknown for what is not known.
	Cluster spec.Cluster
	// FromOutputs are the fields that come from other resources. Unknown are those among them that a preview lacks.
	FromOutputs, Unknown []string
}

// Resolve waits for the document's outputs, and checks it. An update knows them all, so it leaves no check out.
func (d Document) Resolve(ctx *pulumi.Context) (settings Settings, problems spec.Problems) {
	var secrets []string
	plain := walk("", d, func(field string, leaf any) any {
		if output, ok := leaf.(pulumi.Output); ok {
			settled, err := Settle(ctx.Context(), output)
			if err != nil {
				problems.Add(field, "has not come from its resource: "+err.Error(), "see that it does not wait for the cluster itself")
			}
			if settled.Secret {
				secrets = append(secrets, field)
			}
			settings.FromOutputs = append(settings.FromOutputs, field)
			leaf = spec.Unknown
			if settled.Known {
				leaf = settled.Value
			}
		}
		if leaf == spec.Unknown {
			settings.Unknown = append(settings.Unknown, field)
		}
		return leaf
	})
	if len(problems) > 0 {
		return settings, problems
	}
	settings.Cluster, problems = load(plain, settings.Unknown)
	refused := spec.CheckSecretInputs(settings.Cluster, secrets)
	if len(refused) > 0 {
		// The messages about a setting that cannot be secret would quote its value.
		_, problems = load(plain, slices.Concat(settings.Unknown, secrets))
	}
	return settings, slices.Concat(checkKnown(ctx, settings.Unknown), problems, refused)
}

// load applies no rule that reads one of the fields.
func load(plain any, without []string) (spec.Cluster, spec.Problems) {
	text, err := json.Marshal(walk("", plain, func(field string, leaf any) any {
		if slices.Contains(without, field) {
			return spec.Unknown
		}
		return leaf
	}))
	if err != nil {
		return spec.Cluster{}, spec.Problems{{Message: fmt.Sprintf("the settings have no JSON: %v", err), Remedy: "give texts, numbers, lists and mappings"}}
	}
	cluster, problems := spec.LoadPartly(text)
	// A rule for a whole list or document cannot judge one that has a hole.
	return cluster, slices.DeleteFunc(problems, func(p spec.Problem) bool {
		return slices.ContainsFunc(without, func(field string) bool { return isHoleIn(p.Field, field) })
	})
}

func checkKnown(ctx *pulumi.Context, unknown []string) (problems spec.Problems) {
	if ctx.DryRun() {
		return spec.CheckUnknown(unknown)
	}
	for _, field := range unknown {
		problems.Add(field, "has no value, because the resource that it comes from has failed or was left out", "fix that resource, and run the update with no --target")
	}
	return problems
}

// walk copies a document, with each value that is neither a mapping nor a list as visit returns it.
func walk(field string, value any, visit func(field string, leaf any) any) any {
	switch value := value.(type) {
	case Document:
		copied := Document{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			copied[key] = walk(spec.ChildField(field, key), value[key], visit)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, element := range value {
			copied[i] = walk(spec.ItemField(field, i), element, visit)
		}
		return copied
	}
	return visit(field, value)
}

// isHoleIn leaves a block's own mistakes alone, such as a key that it lacks.
func isHoleIn(judged, unknown string) bool {
	return spec.Overlaps(judged, unknown) && len(spec.CheckUnknown([]string{judged})) == 0
}
