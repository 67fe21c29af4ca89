package components_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAPreviewKeepsTheKubernetesPluginFromAClusterThatIsYetToBeRepaired(t *testing.T) {
	for _, repairs := range []forecast.Repairs{{}, {Kubelets: []string{"a"}}, {ControlPlanes: []string{"a"}}, {EtcdQuota: 1}} {
		e := &engine{config: vCenterConfig(), repairs: repairs}
		must.Succeed(t, e.preview(t, func(ctx *pulumi.Context) error {
			_, err := components.NewCluster(ctx, "c", &components.ClusterArgs{Spec: spectest.Cluster(t)})
			return err
		}))
		inputs := e.named(t, kubernetesType, "c.cp").Inputs
		if inputs["kubeconfig"].ContainsUnknowns() != repairs.HideCluster() {
			t.Errorf("with %+v the kubeconfig is %v", repairs, inputs["kubeconfig"])
		}
		// An unknown one would show everything in the cluster as replaced.
		if inputs["clusterIdentifier"].ContainsUnknowns() {
			t.Errorf("with %+v the cluster's identifier is unknown", repairs)
		}
	}
}
