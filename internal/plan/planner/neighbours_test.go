package planner

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
)

const shop = "the VM shop-cp-0-g1 of the cluster shop"

func newCluster(t *testing.T, edits ...edit) *world {
	return &world{t: t, Input: Input{Cluster: spectest.Cluster(t, edits...)}}
}

func (w *world) hold(addresses ...netip.Addr) {
	w.Neighbours.Held = map[netip.Addr]string{}
	for _, address := range addresses {
		w.Neighbours.Held[address] = shop
	}
}

func (w *world) wantHosts(pool string, want ...int) {
	w.t.Helper()
	var got []int
	for _, entry := range w.plan().Pools[pool] {
		got = append(got, int(entry.Address.As16()[15]))
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the addresses of %s end in %v, want %v", pool, got, want)
	}
}

func TestHeldAddressesAreLeftOut(t *testing.T) {
	w := newCluster(t, spectest.DualStack)
	w.hold(host(20), host(23), host(26), netip.MustParseAddr("fd00:20::100"))
	w.wantHosts("cp", 21, 22, 24)
	w.wantHosts("general", 27, 28)
	plan := w.plan()
	if want := []netip.Addr{host(21), host(22), host(24), host(25)}; !slices.Equal(plan.ControlPlaneBlock, want) {
		t.Errorf("the block is %s", plan.ControlPlaneBlock)
	}
	if got := plan.Pools["cp"][0].Others[spec.IPv6Key]; got.String() != "fd00:20::101" {
		t.Errorf("the first IPv6 address is %s", got)
	}
}

func TestAShortageNamesTheHolders(t *testing.T) {
	w := newCluster(t, addresses(6))
	w.hold(host(25), host(99))
	w.expectRefusal(problem("workerPools.general", "others hold 10.20.0.25 ("+shop+")", "add addresses"))
}

func TestAnAddressThatMayBeAnothersIsUsedOnlyForWantOfOthers(t *testing.T) {
	w := newCluster(t, addresses(6))
	w.Neighbours.PossiblyHeld = map[netip.Addr]bool{host(20): true}
	w.wantHosts("cp", 21, 22, 23)
	w.wantHosts("general", 25, 20)
}

func TestAHeldEndpointStopsAnInitAndNoRunningCluster(t *testing.T) {
	w := newCluster(t)
	w.Neighbours.Endpoint = shop
	w.expectRefusal(problem("endpoint.host", "10.20.0.10 is held by "+shop, "a free address"))
	w.Neighbours = machine.Neighbours{PoweredOffCluster: shop}
	w.expectRefusal(problem("endpoint.host", shop, "power that one on"))

	w = running(t)
	w.Neighbours.Endpoint = shop
	w.hold(host(20), host(21), host(22), host(24))
	if plan := w.plan(); !plan.SameMachines(w.Last) {
		t.Errorf("a neighbour turned %+v into %+v", w.Last, plan)
	}
	w.edit(replace("prod-cp-1-g1", "prod-general-0-g1"))
	w.wantHosts("cp", 20, 23, 22)
	w.edit(newTemplate)
	w.wantHosts("cp", 23, 26, 27)
}

func TestAnAddressThatAGuestFoundInUseIsNotTriedAgain(t *testing.T) {
	w := running(t, controlPlanes(1), workers(1), addresses(6))
	w.edit(newTemplate)
	w.begin("cp", 0, machine.Failed)
	w.vm("prod-cp-0-g2").Guestinfo = map[string]string{
		"guestinfo.slipway.conflicts": "10.20.0.21=00:50:56:aa:bb:cc 10.20.0.24=00:50:56:aa:bb:cc",
	}
	if plan := w.plan(); slices.Contains(plan.ControlPlaneBlock, host(21)) || !slices.Contains(plan.Freed, host(21)) {
		t.Errorf("the block is %s, and %s are used last", plan.ControlPlaneBlock, plan.Freed)
	}
	// What it says of another address counts for nothing.
	w.wantHosts("cp", 24)
}

func TestFreedAddressesAreUsedLast(t *testing.T) {
	w := running(t, addresses(9))
	w.edit(biggerWorkers)
	w.wantHosts("general", 26, 27)
	w.apply(w.plan())
	w.edit(workers(1))
	w.apply(w.plan())
	w.edit(workers(5))
	w.wantHosts("general", 26, 28, 24, 25, 27)
}

func TestARollLeavesASmallerPoolItsSpareAddresses(t *testing.T) {
	small := spectest.Pool("small", func(p *spec.WorkerPool) { p.Replicas, p.Network.Addresses = new(1), hosts(27, 29) })
	w := running(t, small)
	w.edit(biggerWorkers)
	w.wantHosts("general", 26, 30)
}

func TestNoPlanHandsOutAHeldAddress(t *testing.T) {
	forSeeds(t, 50, func(t *testing.T, random *rand.Rand) {
		w := running(t, addresses(80))
		for range 6 {
			var held []netip.Addr
			for range 12 {
				held = append(held, host(20+random.IntN(30)))
			}
			w.hold(held...)
			w.disturb(random)
			plan := w.plan()
			w.checkMachines(plan)
			for _, pool := range w.Cluster.Pools() {
				w.rehearse(random, plan, pool)
				for _, entry := range plan.Pools[pool.Name] {
					if entry.New && slices.Contains(held, entry.Address) {
						t.Fatalf("%s is given %s, which is held", entry.Name, entry.Address)
					}
				}
			}
			w.apply(plan)
			if again := w.plan(); !again.SameMachines(plan) {
				t.Fatalf("after\n%+v the next plan is\n%+v", plan, again)
			}
		}
	})
}

func TestAnotherSpellingReplacesNothingAndNewMachinesKeepTheOld(t *testing.T) {
	w := running(t)
	w.edit(workers(3), func(c *spec.Cluster) { c.Network.Name, c.Placement.ResourcePool = "/dc1/network/apps", "Resources" })
	marked := machine.ObjectNames{machine.NetworkKey(0): "apps", machine.ResourcePoolKey: ""}
	w.MarkedNames = map[string]machine.ObjectNames{"cp": marked, "general": marked}
	plan := w.plan()
	if changes := plan.Forecast.Changes; len(changes) != 1 || len(plan.Shapes["general"].Changes(w.Last.Shapes["general"])) > 0 {
		t.Errorf("got %+v with the shape %v", changes, plan.Shapes["general"])
	}
}
