package components_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// asState is what a later run reads of this one.
func (e *engine) asState() resource.PropertyMap {
	state := resource.PropertyMap{}
	for _, r := range e.declared {
		outputs := r.Inputs.Copy()
		if r.TypeToken == releaseType {
			outputs["status"] = resource.NewProperty(resource.PropertyMap{"revision": resource.NewProperty(7.0), "status": resource.NewProperty("deployed")})
		}
		state[resource.PropertyKey(urnOf(r))] = resource.NewProperty(resource.PropertyMap{"outputs": resource.NewProperty(outputs)})
	}
	return state
}

func (e *engine) contents(t *testing.T) wire.Contents {
	t.Helper()
	contents, err := wire.Convert[wire.Contents](inputAt(t, e.some(t, wire.MachinePlanType)[0], "contents").Mappable())
	must.Succeed(t, err)
	return contents
}

func sortedNames[T fmt.Stringer](list []T) (names []string) {
	for _, item := range list {
		names = append(names, item.String())
	}
	slices.Sort(names)
	return names
}

func TestWhatAClusterWantsIsWhatItLeavesInState(t *testing.T) {
	management := managedFrom(components.Management{Kubeconfig: managementKubeconfig})
	withServer := func(c *components.Spec) { c.ControlPlane.External.Kubeconfig = kubeconfig }
	for name, cluster := range map[string]components.Spec{
		"own":                         spectest.Cluster(t, withAddons, withDriver),
		"hosted":                      spectest.Cluster(t, hosted, withAddons, withDriver),
		"hosted, with its controller": spectest.Cluster(t, hosted, withAddons, withDriver, management, withServer),
	} {
		first := new(engine).up(t, cluster)
		wanted := first.contents(t)
		// The second update has no add-ons, and still knows of them.
		cluster.Addons = nil
		stored := (&engine{state: first.asState()}).up(t, cluster).contents(t)
		if want, got := sortedNames(wanted.Objects), sortedNames(stored.StoredObjects); len(want) < 4 || !slices.Equal(want, got) {
			t.Errorf("%s: it wants %v, and finds %v", name, want, got)
		}
		if want, got := sortedNames(wanted.Releases), sortedNames(stored.StoredReleases); len(want) < 2 || !slices.Equal(want, got) || stored.StoredReleases[0].Revision != 7 {
			t.Errorf("%s: it wants %v, and finds %v", name, want, stored.StoredReleases)
		}
		if len(wanted.Objects) <= 4 {
			t.Errorf("%s: the cloud's objects are not listed, so one that was an add-on's would be deleted", name)
		}
	}
}

func TestAnotherClustersAddonsAreNotTakenForThisOnes(t *testing.T) {
	theirs := resource.PropertyMap{}
	for urn, r := range new(engine).up(t, spectest.Cluster(t, withAddons)).asState() {
		theirs[resource.PropertyKey(strings.Replace(string(urn), "::c", "::c.other", 1))] = r
	}
	contents := (&engine{state: theirs}).up(t, spectest.Cluster(t, func(c *components.Spec) { c.Name = "second" })).contents(t)
	if len(contents.StoredObjects)+len(contents.StoredReleases) > 0 {
		t.Errorf("got %+v", contents)
	}
}

func TestAllThatIsInstalledComesBetweenTheInventoryAndTheRemoval(t *testing.T) {
	plan := &wire.ChartPlan{InventoryPlan: wire.InventoryPlan{Round: 3, Retries: map[string]int{"ingress/ingress": 2}}}
	e := (&engine{charts: plan}).up(t, spectest.Cluster(t, withAddons, withDriver))
	e.wantWaits(t, e.named(t, wire.InventoryType, "c.cp"), wire.ClusterInitType, "c.cp")
	for _, token := range []string{releaseType, thingType, secretType} {
		for _, r := range e.some(t, token) {
			e.wantWaits(t, r, wire.InventoryType, "c.cp")
		}
		e.wantWaits(t, e.named(t, wire.RemovalType, "c.cp"), token, e.names(token)...)
	}
	e.wantWaits(t, e.some(t, guardType)[0], wire.RemovalType, "c.cp")
	wantInputs(t, e.named(t, releaseType, "c.ingress"), map[string]string{"replace": "true", "description": "By Slipway, after interruption 2"})
	wantInputs(t, e.named(t, releaseType, "c.metrics"), map[string]string{"replace": "false", "description": ""})
}

func TestOnlySlipwaysOwnObjectsAreAppliedOverWhatExists(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, withAddons))
	e.wantNames(t, wire.InventoryType)
	upserting := e.named(t, kubernetesType, "c.cp-objects")
	wantInputs(t, upserting, map[string]string{"upsertExistingObjects": "true", "clusterIdentifier": clusterID})
	if !strings.HasPrefix(e.some(t, thingType)[0].Provider, urnOf(upserting)) || e.named(t, kubernetesType, "c.cp").Inputs.HasValue("upsertExistingObjects") {
		t.Error("the providers are mixed up")
	}
}

func TestTheLedgerIsToldTheNewestGenerationInState(t *testing.T) {
	cluster := spectest.Cluster(t)
	first := new(engine).up(t, cluster)
	second := (&engine{state: first.asState()}).up(t, cluster)
	if before, after := first.contents(t).Generation, second.contents(t).Generation; before != 0 || after != 1 {
		t.Errorf("the generations are %d and %d", before, after)
	}
}
