package components

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/bootstrap/firstboot"
)

// Hooks put a program's own resources between the stages of a cluster. Any may be nil.
type Hooks struct {
	// BeforeProvision follows the checks of the settings and the inventory. Balancers and VMs wait for it.
	BeforeProvision Hook
	// AmendFirstBoot is called for each pool, the control plane and HAProxy's included. A pool for which it
	// gives something else than before is rolled.
	AmendFirstBoot func(pool string, data *FirstBoot) error
	// EndpointAvailable follows the load balancer. No node starts or joins before it.
	EndpointAvailable Hook
	// ControlPlaneReady follows the last control plane node. No worker joins before it.
	ControlPlaneReady Hook
	// ClusterReady follows the last node and the add-ons. Only NewCluster calls it.
	ClusterReady Hook
}

// Hook declares resources, and returns those that the next stage must wait for. It is called in every preview
// and update, before its stage is reached: only what it declares with Stage.After waits for that.
type Hook func(ctx *pulumi.Context, stage Stage) ([]pulumi.Resource, error)

// Stage holds the parts of the cluster that have been declared so far.
type Stage struct {
	// After makes a resource wait until the stage is reached.
	After        pulumi.ResourceOption
	Foundation   *Foundation
	Endpoint     *Endpoint
	ControlPlane *ControlPlane
	// Nodes is set from ControlPlaneReady on.
	Nodes pulumix.Output[[]Node]
}

// FirstBoot is what a program adds to a machine's first boot. It is readable in vCenter, so put secrets in
// Spec.Files instead.
type (
	FirstBoot     = firstboot.Additions
	FirstBootFile = firstboot.File
)

// run returns what the next stage waits for: reached, and the hook's own.
func (h Hook) run(ctx *pulumi.Context, stage Stage, reached ...pulumi.Resource) ([]pulumi.Resource, error) {
	if h == nil {
		return reached, nil
	}
	stage.After = pulumi.DependsOn(reached)
	declared, err := h(ctx, stage)
	return slices.DeleteFunc(slices.Concat(reached, declared), func(r pulumi.Resource) bool { return r == nil }), err
}

func (h Hooks) firstBoot(cluster Spec) (map[string]FirstBoot, error) {
	amended := map[string]FirstBoot{}
	if h.AmendFirstBoot == nil {
		return amended, nil
	}
	for _, pool := range cluster.Pools() {
		var data FirstBoot
		err := h.AmendFirstBoot(pool.Name, &data)
		if err == nil {
			err = firstboot.Machine{
				Additions: data, Image: pool.Image, KubernetesVersion: pool.KubernetesVersion,
				SSHAuthorizedKeys: cluster.SSHAuthorizedKeys, TrustedCAs: cluster.TrustedCAs,
			}.Check()
		}
		if err != nil {
			return nil, fmt.Errorf("Hooks.AmendFirstBoot, for the pool %s: %w", pool.Name, err)
		}
		amended[pool.Name] = data
	}
	return amended, nil
}
