package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/policyx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// rule is one policy. The fields of Options are its keys in the pack's configuration.
type rule[Options any] struct {
	// The description is printed above each violation, so it says what must be.
	name, description string
	// forProduction turns the rule off elsewhere, where breaking it is the usual choice.
	forProduction bool
	// reads are the keys that cluster depends on. While a preview lacks the value of one, the update judges the rule.
	reads []string
	// defaults holds no list, which decoding would write into.
	defaults Options
	// cluster judges a planner's settings, and resource any other resource. Either may be nil.
	cluster  func(o Options, c spec.Cluster, found *spec.Problems)
	resource func(o Options, r subject, found *spec.Problems) error
}

// noOptions is for a rule that has only a level.
type noOptions struct{}

func (r rule[Options]) of(s stack) policyx.Policy {
	level := s.level()
	if r.forProduction && !s.production {
		level = policyx.EnforcementLevelDisabled
	}
	return policyx.NewResourceValidationPolicy(r.name, policyx.ResourceValidationPolicyArgs{
		Description: r.description, EnforcementLevel: level, ConfigSchema: r.schema(),
		ValidateResource: func(_ context.Context, args policyx.ResourceValidationArgs) error {
			options, err := r.options(args.Config)
			if err != nil {
				return err
			}
			found, err := r.judge(options, subject{args.Resource, s})
			var lines []string
			for _, problem := range found {
				lines = append(lines, problem.Error())
			}
			if len(lines) > 0 {
				args.Manager.ReportViolation(strings.Join(lines, "\n"), args.Resource.URN)
			}
			return err
		},
	})
}

func (r rule[Options]) judge(options Options, resource subject) (found spec.Problems, err error) {
	switch {
	case resource.Type == wire.MachinePlanType && r.cluster != nil:
		cluster, known, err := settingsOf(resource, r.reads)
		if known {
			r.cluster(options, cluster, &found)
		}
		return found, err
	case r.resource != nil:
		err = r.resource(options, resource, &found)
	}
	return found, err
}

// options refuses an unknown key, which the engine lets through, and which would leave a ceiling unset.
func (r rule[Options]) options(config map[string]any) (Options, error) {
	options := r.defaults
	if len(config) == 0 {
		return options, nil
	}
	data, err := json.Marshal(config)
	if err != nil {
		return options, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&options); err != nil {
		keys := append(slices.Sorted(maps.Keys(r.schema().Properties)), "enforcementLevel")
		return options, fmt.Errorf("the pack's configuration of %s: %w; its keys are %s", r.name, err, strings.Join(keys, ", "))
	}
	return options, nil
}

// schema has the engine check each option's type before anything runs.
func (r rule[Options]) schema() *policyx.ConfigSchema {
	properties := map[string]map[string]any{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Options]()) {
		if key := field.Tag.Get("json"); key != "" {
			properties[key] = schemaOf(field.Type)
		}
	}
	return &policyx.ConfigSchema{Properties: properties}
}

func schemaOf(t reflect.Type) map[string]any {
	switch t.Kind() {
	case reflect.Slice:
		return map[string]any{"type": "array", "items": schemaOf(t.Elem())}
	case reflect.Bool:
		return map[string]any{"type": "boolean"}
	case reflect.Int:
		return map[string]any{"type": "integer", "minimum": 0}
	}
	return map[string]any{"type": "string"}
}
