package components_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestWhatFollowsTheVersionWaitsForTheLastControlPlane(t *testing.T) {
	at := func(version string) components.Spec {
		return spectest.Cluster(t, withController, func(c *components.Spec) { c.KubernetesVersion = spec.MustVersion(version) })
	}
	for nodes, want := range map[int]string{2: "v1.33.", 3: "v1.34."} {
		text, err := json.Marshal(override.Override{Nodes: nodes})
		must.Succeed(t, err)
		t.Setenv(override.Variable, string(text))
		e := (&engine{before: new(at("v1.33.4"))}).up(t, at("v1.34.3"))

		addons, err := wire.Convert[wire.KubeadmAddons](revealed(resource.NewProperty(e.some(t, wire.KubeadmAddonsType)[0].Inputs)))
		if err != nil || !strings.HasPrefix(addons.KubernetesVersion.String(), want) || addons.KeepHealthy != (nodes < 3) {
			t.Errorf("with %d nodes the add-ons get %+v: %v", nodes, addons, err)
		}
		controller := fmt.Sprint(revealed(e.some(t, "kubernetes:apps/v1:Deployment")[0].Inputs["spec"]))
		if !strings.Contains(controller, "cloud-provider-vsphere:"+want) {
			t.Errorf("with %d nodes the controller is %s", nodes, controller)
		}
		if held := revealed(e.named(t, wire.NodeType, "c.cp-2").Inputs["held"]); held != (nodes < 3) {
			t.Errorf("with %d nodes the last control plane is held: %v", nodes, held)
		}
	}
}

func TestAPausedPoolKeepsMachinesThatLackAnAdapter(t *testing.T) {
	// A pool that gets no new VM keeps its last site.
	e := &engine{before: new(spectest.Cluster(t)), resolve: func(site *machine.Site) { site.ExtraNetworkIDs = nil }}
	e.up(t, spectest.Cluster(t, spectest.Pool("general", func(p *components.WorkerPoolSpec) {
		p.Paused, p.ExtraNetworks = true, []components.ExtraNetwork{spectest.Storage()}
	})))
	node, err := wire.Convert[wire.NodeInputs](revealed(resource.NewProperty(e.named(t, wire.NodeType, "c.general-1").Inputs)))
	if err != nil || node.Name != "prod-general-1-g1" || !node.Held {
		t.Errorf("got %+v: %v", node, err)
	}
}
