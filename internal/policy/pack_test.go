package policy_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/policyx"

	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/policy/policytest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestRulesAreMandatoryOnlyInProduction(t *testing.T) {
	for _, c := range []struct {
		stack, stated string
		mandatory     bool
	}{
		{"prod", "", true}, {"Production", "", true}, {"eu-prod-2", "", true}, {"shop.prod1", "", true}, {"vmc", "true", true},
		{"dev", "", false}, {"preprod", "", false}, {"eu-non-prod", "", false}, {"products", "", false}, {"prod", "false", false},
	} {
		pack, err := policytest.Pack(t, c.stack, map[string]string{policy.ProductionKey: c.stated})
		must.Succeed(t, err)
		want := policyx.EnforcementLevelAdvisory
		if c.mandatory {
			want = policyx.EnforcementLevelMandatory
		}
		for _, rule := range pack.Policies() {
			if rule.EnforcementLevel() != want {
				t.Errorf("%+v: %s has the level %v", c, rule.Name(), rule.EnforcementLevel())
			}
		}
	}
	_, err := policytest.Pack(t, "prod", map[string]string{policy.ProductionKey: "ture"})
	must.Fail(t, err, policy.ProductionKey, "neither true nor false")
}

func TestAMistakeInTheOptionsIsAnError(t *testing.T) {
	for options, want := range map[string][]string{
		`{"quota": {"maxCpu": 8}}`:             {"quota", `"maxCpu"`, "maxCpus, maxDisk, maxMachines, maxMemory"},
		`{"machine-size": {"maxMemory": "8"}}`: {"machine-size", "has no unit"},
	} {
		_, err := policytest.Judge(t, production(t), options, machinePlan(t))
		must.Fail(t, err, want...)
	}
}

func TestTheManualHasEveryRuleAndOption(t *testing.T) {
	manual, err := os.ReadFile("../../docs/policies.md")
	must.Succeed(t, err)
	for _, rule := range production(t).Policies() {
		_, row, found := strings.Cut(string(manual), "\n| `"+rule.Name()+"` |")
		if !found || rule.Description() == "" {
			t.Errorf("%s has no row or no description", rule.Name())
		}
		row, _, _ = strings.Cut(row, "\n")
		for option := range rule.ConfigSchema().Properties {
			if !strings.Contains(row, "`"+option+"`") {
				t.Errorf("the row of %s lacks %s", rule.Name(), option)
			}
		}
	}
}

func TestTheExampleNamesOnlyRulesAndTheirOptions(t *testing.T) {
	example, err := os.ReadFile("../../policies/example.json")
	must.Succeed(t, err)
	var rules map[string]json.RawMessage
	must.Succeed(t, json.Unmarshal(example, &rules))
	for _, rule := range production(t).Policies() {
		delete(rules, rule.Name())
	}
	if len(rules) > 0 {
		t.Errorf("these are no rules: %s", rules)
	}
	_, err = policytest.Judge(t, production(t), string(example), machinePlan(t))
	must.Succeed(t, err)
}
