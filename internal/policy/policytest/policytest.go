// Package policytest applies the policy pack without an engine.
package policytest

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/policyx"

	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Pack is the pack of a stack with that name and configuration.
func Pack(t *testing.T, stack string, config map[string]string) (policyx.PolicyPack, error) {
	t.Helper()
	ctx, err := pulumi.NewContext(t.Context(), pulumi.RunInfo{Project: "slipway", Stack: stack, Config: config})
	must.Succeed(t, err)
	return policy.New(ctx)
}

type reporter func(message string)

func (r reporter) ReportViolation(message, _ string) { r(message) }

// Judge gives the messages of each rule that is broken. The options are the text of a --policy-pack-config file.
func Judge(t *testing.T, pack policyx.PolicyPack, options string, resources ...policyx.AnalyzerResource) (map[string]string, error) {
	t.Helper()
	var config map[string]map[string]any
	must.Succeed(t, json.Unmarshal([]byte(options), &config))
	broken := map[string]string{}
	for _, rule := range pack.Policies() {
		// The engine keeps this key to itself.
		delete(config[rule.Name()], "enforcementLevel")
		report := reporter(func(message string) { broken[rule.Name()] += message + "\n" })
		for _, resource := range resources {
			args := policyx.ResourceValidationArgs{Manager: report, Resource: resource, Config: config[rule.Name()]}
			if err := rule.(policyx.ResourceValidationPolicy).Validate(t.Context(), args); err != nil {
				return nil, err
			}
		}
	}
	return broken, nil
}
