package policy_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/policyx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/policy/policytest"
	"github.com/slipway/slipway/internal/provider/wire"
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
		for _, rule := range pack.Policies() {
			want := policyx.EnforcementLevelAdvisory
			if c.mandatory {
				want = policyx.EnforcementLevelMandatory
			} else if slices.Contains([]string{"control-plane-replicas", "control-plane-spread", "deletion-protection"}, rule.Name()) {
				want = policyx.EnforcementLevelDisabled
			}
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

func TestTheExampleFitsTheShippedStack(t *testing.T) {
	const path = "../../policies/example.json"
	must.Succeed(t, policy.CheckConfig(path))
	example, err := os.ReadFile(path)
	must.Succeed(t, err)
	prod, err := stackfile.CheckFile("../../stacks/Pulumi.prod.yaml")
	must.Succeed(t, errors.Join(err, prod.Problems.Err()))
	prod.Cluster.Placement.Tags = map[string]string{"owner": "platform"}
	broken, err := policytest.Judge(t, production(t), string(example), machinePlan(t, func(c *spec.Cluster) { *c = prod.Cluster }))
	if err != nil || len(broken) > 0 {
		t.Errorf("got %v, %v", broken, err)
	}
}

func TestAMisspeltRuleIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.json")
	must.Succeed(t, os.WriteFile(path, []byte(`{"all": "mandatory", "aproved-images": {"approved": ["a"]}}`), 0o600))
	must.Fail(t, policy.CheckConfig(path), `"aproved-images" is not a rule`, "did you mean approved-images?")
}

// A description that stated a fact would read as its opposite above a violation.
func TestEachDescriptionIsADemand(t *testing.T) {
	for _, rule := range production(t).Policies() {
		if !strings.Contains(rule.Description(), " must ") {
			t.Errorf("%s: %s", rule.Name(), rule.Description())
		}
	}
}

func TestARuleWaitsForWhatAPreviewLacksAndNoOtherDoes(t *testing.T) {
	const options = `{"approved-images": {"approved": ["golden"]}, "approved-versions": {"approved": ["v1.36.*"]}, "required-tags": {"categories": ["owner"]}}`
	all := []string{"approved-images", "approved-versions", "required-tags"}
	for field, waits := range map[string]string{
		"image.template": "approved-images", "workerPools.general.kubernetesVersion": "approved-versions",
		"placement.tags": "required-tags", "placement.folder": "",
	} {
		plan := machinePlan(t, func(c *spec.Cluster) { c.Image.Template = spec.UnknownText })
		pending := declared(t, wire.MachinePlanType, `{"pending": {"unknown": [%q]}}`, field)
		plan.Properties = plan.Properties.Set("pending", pending.Properties.Get("pending"))
		broken, err := policytest.Judge(t, production(t), options, plan)
		must.Succeed(t, err)
		want := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == waits })
		if got := slices.Sorted(maps.Keys(broken)); !slices.Equal(got, want) {
			t.Errorf("without %s: got %v, want %v", field, got, want)
		}
	}
	broken, err := policytest.Judge(t, production(t), options, unknown(machinePlan(t), "cluster"))
	if err != nil || len(broken) > 0 {
		t.Errorf("without any setting: got %v, %v", broken, err)
	}
}

func TestTheQuotaCountsAPoolThatIsAddedOnItsOwn(t *testing.T) {
	cluster, pool := machinePlan(t), machinePlan(t, hosted)
	pool.URN += "-extra"
	broken, err := policytest.Judge(t, production(t), `{"quota": {"maxMachines": 9}}`, cluster, cluster, pool)
	must.Succeed(t, err)
	if len(broken) != 1 || strings.Count(broken["quota"], "take 10 VMs") != 1 {
		t.Errorf("got %v", broken)
	}
}
