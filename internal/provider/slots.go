package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// Diff notes the cluster's keys for chooseSlots, whose arguments could not keep them secret.
func (l *planningProvider) Diff(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	if keys := req.State.Get("identity"); req.Urn.Type() == wire.IdentityType && keys.IsString() {
		l.keys.Store(new(keys.AsString()))
	}
	return l.router.Diff(ctx, req)
}

// chooseSlots serves wire.SlotsFunction.
func (l *planningProvider) chooseSlots(ctx context.Context, req p.InvokeRequest) (response p.InvokeResponse, err error) {
	call, err := decode[wire.SlotsCall](req.Args)
	if err != nil {
		return response, err
	}
	var question wire.SlotsQuestion
	if err := json.Unmarshal([]byte(call.JSON), &question); err != nil {
		return response, fmt.Errorf("reading the pools' settings: %w", err)
	}
	err = l.run(ctx, "", func(ctx context.Context) error {
		in, err := l.observeForSlots(ctx, question)
		if err != nil {
			return err
		}
		answer, err := json.Marshal(planner.ChooseSlots(in))
		response.Return = property.Map{}.Set("json", property.New(string(answer)))
		return err
	})
	return response, err
}

func (l *planningProvider) observeForSlots(ctx context.Context, question wire.SlotsQuestion) (in planner.SlotInput, err error) {
	in = question.Input
	// The program has checked the fence before it asks.
	clusterVMs := l.plan.vcenter.ClusterVMs(in.Cluster.Name, question.ClusterID)
	in.VMs, err = clusterVMs.List(ctx, lifecycle.Everything)
	// A stopped cluster shows no nodes, and its plan is refused.
	if err != nil || !in.NeedsNodes() || machine.IsStopped(in.VMs) {
		return in, err
	}
	keys, external := l.keys.Load(), l.plan.config.External
	if keys == nil {
		p.GetLogger(ctx).Warning("With --target the nodes cannot be read, so a pool that shrinks loses its highest slots, " +
			"whichever nodes are marked or NotReady.")
		return in, nil
	}
	// Such a preview has no plan, and says so.
	if slices.ContainsFunc(waysToTheCluster, question.Pending.Lacks) || external != nil && external.Kubeconfig == spec.UnknownText {
		return in, nil
	}
	identity, err := pki.DecodeIdentity(*keys)
	if err != nil {
		return in, err
	}
	c, err := l.plan.open(ctx, in.Cluster, identity, clusterVMs)
	if err != nil {
		return in, err
	}
	if err := c.bypassDeadBalancers(ctx); err != nil {
		return in, err
	}
	return c.ObserveNodes(ctx, in)
}
