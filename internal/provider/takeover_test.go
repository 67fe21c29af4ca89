package provider_test

import (
	"errors"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// takeOver recovers a cluster of which only workers are left.
func (w *world) takeOver(preview bool) (wire.IdentityState, error) {
	request := wire.IdentityRequest{IdentityInputs: w.identityInputs(), Takeover: &wire.Takeover{Identity: w.identity}}
	request.Restoring = true
	created, err := w.planner().Create(w.ctx, p.CreateRequest{Urn: urn(wire.IdentityType), Properties: properties(w.t, request), DryRun: preview})
	if err != nil {
		return wire.IdentityState{}, err
	}
	wantKeysSecret(w.t, created.Properties)
	return typed[wire.IdentityState](w.t, created.Properties), nil
}

func (w *world) askOwner(owner string) error {
	question := wire.OwnerQuestion{Name: w.cluster.Name, ClusterID: w.id, Owner: owner}
	_, err := w.planner().Invoke(w.ctx, p.InvokeRequest{Token: wire.OwnerFunction, Args: properties(w.t, question)})
	return err
}

func (w *world) wantFenced(err error) {
	w.t.Helper()
	if _, fenced := errors.AsType[machine.Fenced](err); !fenced {
		w.t.Errorf("got %v, want the refusal for a fenced state", err)
	}
}

func TestATakeoverFencesEveryEarlierStateAndItsPreviewNone(t *testing.T) {
	w := newWorld(t)
	w.addMachine("prod-general-0-g1", machine.Joined)
	w.addMachine("prod-general-1-g1", machine.Cloned)
	previewed, err := w.takeOver(true)
	must.Succeed(t, err)
	if previewed.ClusterID != w.id || previewed.Identity == "" || previewed.Kubeconfig == "" {
		t.Error("the preview lacks the cluster's keys")
	}
	must.Succeed(t, w.askOwner(""))

	first, err := w.takeOver(false)
	must.Succeed(t, err)
	keys, err := pki.DecodeIdentity(first.Identity)
	must.Succeed(t, err)
	must.Succeed(t, w.askOwner(keys.Owner))
	w.wantFenced(w.askOwner(""))
	w.wantFenced(w.planner().Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.IdentityType), Properties: properties(t, w.identityState())}))
	unjoined := properties(t, wire.MachineState{Name: "prod-general-1-g1"})
	w.wantFenced(w.lifecycle(false).Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.MachineType), Properties: unjoined}))

	second, err := w.takeOver(false)
	must.Succeed(t, err)
	clusterVMs := vcenter.New(w.Settings, false).ClusterVMs(w.cluster.Name, w.id)
	w.wantFenced(clusterVMs.CheckOwner(w.ctx, first.Owner))
	vms, err := clusterVMs.List(w.ctx, func(machine.Name) bool { return true })
	must.Succeed(t, err)
	for _, vm := range vms {
		// The earlier of two recoveries cannot take a VM back.
		w.wantFenced(clusterVMs.SetOwner(w.ctx, vm, machine.Ownership{ClusterID: w.id, Owner: first.Owner}))
		if vm.Ownership.Owner != second.Owner {
			t.Errorf("%s has the owner %q", vm.Name, vm.Ownership.Owner)
		}
	}

	err = w.planner().Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.IdentityType), Properties: properties(t, second)})
	if err == nil || !strings.Contains(err.Error(), "has not finished") {
		t.Errorf("destroying a half recovered stack: %v", err)
	}
	w.wantVMs("prod-general-0-g1", "prod-general-1-g1")
}

func TestATakeoverWithAnotherClustersKeysMarksNothing(t *testing.T) {
	w := newWorld(t)
	w.addMachine("prod-general-0-g1", machine.Joined)
	w.AddMachine("prod-cp-0-g1", "another")
	if _, err := w.takeOver(false); err == nil || !strings.Contains(err.Error(), "prod-cp-0-g1 belongs to another cluster") {
		t.Errorf("got %v", err)
	}
	must.Succeed(t, w.askOwner(""))
}

func TestAnUnfinishedRecoveryStopsADestroyAndNotItsOwnFirstStep(t *testing.T) {
	w := newWorld(t)
	w.addMachine("prod-general-0-g1", machine.Joined)
	state, err := w.takeOver(false)
	must.Succeed(t, err)
	w.identity, w.cluster.Backups = state.Identity, &spec.Backups{URL: t.TempDir()}

	inputs, update := properties(t, wire.AppliedInputs{Recovering: true}), w.lifecycle(true)
	_, err = update.Check(w.ctx, p.CheckRequest{Urn: urn(wire.AppliedType), Inputs: inputs})
	must.Succeed(t, err)
	created, err := update.Create(w.ctx, p.CreateRequest{Urn: urn(wire.AppliedType), Properties: inputs})
	must.Succeed(t, err)
	must.Fail(t, w.lifecycle(false).Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.AppliedType), Properties: created.Properties}), "has not finished")
}
