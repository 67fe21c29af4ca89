package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/tests/harness"
)

// importOrphans leaves every resource in AWS as a kill in its creation would: it exists, and state lacks it.
func importOrphans(t *testing.T, s *harness.Stack) {
	inAWS := func() (all []string) {
		for _, r := range harness.AWSResources(t) {
			all = append(all, fmt.Sprint(r.Kind, " ", r.ID, " ", r.Name))
		}
		return all
	}
	resources, vms := inAWS(), harness.VMs(t)

	exported := harness.Decode[struct {
		Version    int                  `json:"version"`
		Features   []string             `json:"features,omitempty"`
		Deployment apitype.DeploymentV3 `json:"deployment"`
	}](t, s.Export(t))
	isInAWS := func(urn resource.URN) bool { return strings.HasPrefix(string(urn.Type()), "aws:") }
	kept := slices.DeleteFunc(exported.Deployment.Resources, func(r apitype.ResourceV3) bool { return isInAWS(r.URN) })
	for i := range kept {
		kept[i].Dependencies = slices.DeleteFunc(kept[i].Dependencies, isInAWS)
		for key, urns := range kept[i].PropertyDependencies {
			kept[i].PropertyDependencies[key] = slices.DeleteFunc(urns, isInAWS)
		}
	}
	exported.Deployment.Resources = kept
	file := filepath.Join(t.TempDir(), "state.json")
	harness.WriteJSON(t, file, exported)
	harness.Run(t, "pulumi", "stack", "import", "--stack", s.StackName, "--file", file, "--non-interactive")

	harness.WantSaid(t, s.Up(t), "LoadBalancer cluster-internal imported")
	harness.MustEqual(t, "what AWS has", inAWS(), resources)
	harness.MustBeUntouched(t, vms)
	s.MustBeSettled(t)
}
