package planner

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
)

func added(plan Plan) (names []string) {
	for _, pool := range []string{"cp", "general"} {
		for _, entry := range plan.Pools[pool] {
			if entry.New {
				names = append(names, entry.Name+" "+entry.Address.String())
			}
		}
	}
	return names
}

func (w *world) expectAdded(want ...string) {
	w.t.Helper()
	if got := added(w.plan()); !slices.Equal(got, want) {
		w.t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachDomainHasItsAddressesItsShapeAndASpare(t *testing.T) {
	w := running(t, spectest.Racks)
	if got := fmt.Sprint(w.Last.ControlPlaneBlock); got != "[10.21.0.20 10.21.0.21 10.22.0.20 10.22.0.21 10.23.0.20 10.23.0.21]" {
		t.Errorf("the block is %s", got)
	}
	if shape := w.Last.Shapes["general/b"]; shape["placement.cluster"] != "rack-b" || shape["network.subnet"] != "10.22.0.0/24" {
		t.Errorf("got %v", shape)
	}
	w.edit(workers(4))
	w.expectAdded("prod-general-2-g2 10.23.0.22", "prod-general-3-g2 10.21.0.23")
}

func TestAChangeToOneDomainRollsOnlyItsMachines(t *testing.T) {
	w := running(t, spectest.Racks)
	w.edit(func(c *spec.Cluster) { c.FailureDomains[1].Placement.Datastore = "faster" })
	w.expectAdded("prod-cp-1-g2 10.22.0.21", "prod-general-1-g2 10.22.0.23")
}

func TestNamingTheDomainThatMachinesAreInReplacesNone(t *testing.T) {
	w := running(t)
	w.edit(func(c *spec.Cluster) { c.FailureDomains = []spec.FailureDomain{{Name: "a"}, {Name: "b"}, {Name: "c"}} })
	if plan := w.plan(); !plan.SameMachines(w.Last) {
		t.Errorf("got %q with the block %s", added(plan), plan.ControlPlaneBlock)
	}
}

func TestAFullDomainIsNamed(t *testing.T) {
	w := running(t, spectest.Racks, func(c *spec.Cluster) {
		c.FailureDomains[1].Network.Addresses = []spec.Range{netipx.MustParseIPRange("10.22.0.20-10.22.0.22")}
	})
	w.edit(biggerWorkers)
	w.expectRefusal(problem("workerPools.general", "needs 1 more free address", "failureDomains[1].network.addresses"))
}

func TestAnyChangeOfDomainsRollsWithinTheBlockAndThenRests(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		rearrange := func(c *spec.Cluster) {
			pick := func() []string {
				names := []string{"a", "b", "c"}
				random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
				return names[:1+random.IntN(len(names))]
			}
			c.ControlPlane.FailureDomains, c.ControlPlane.Replicas = pick(), new(1+2*random.IntN(3))
			general(func(p *spec.WorkerPool) { p.FailureDomains, p.Replicas = pick(), new(1+random.IntN(6)) })(c)
			if random.IntN(2) == 0 {
				newTemplate(c)
			}
		}
		w := running(t, spectest.Racks, rearrange)
		for range 3 {
			w.edit(rearrange)
			plan := w.plan()
			for _, pool := range w.Cluster.Pools() {
				w.rehearse(random, plan, pool)
				for slot, entry := range plan.Pools[pool.Name] {
					if !pool.At(slot).Network.Subnet.Contains(entry.Address) ||
						slices.Contains(plan.ControlPlaneBlock, entry.Address) != pool.IsControlPlane() {
						t.Fatalf("seed %d: %s has %s, and the block is %s", seed, entry.Name, entry.Address, plan.ControlPlaneBlock)
					}
				}
			}
			w.apply(plan)
			if !w.plan().SameMachines(plan) {
				t.Fatalf("seed %d: the block goes from %s to %s", seed, plan.ControlPlaneBlock, w.plan().ControlPlaneBlock)
			}
		}
	}
}

func withStorage(c *spec.Cluster) {
	c.ControlPlane.ExtraNetworks = []spec.ExtraNetwork{spectest.Storage()}
	general(func(p *spec.WorkerPool) { p.ExtraNetworks = []spec.ExtraNetwork{{Name: "leased"}, spectest.Storage()} })(c)
}

func TestFurtherAddressesAreUniqueAndUnusedOnesGoFirst(t *testing.T) {
	w := running(t, spectest.DualStack, withStorage)
	holders := map[netip.Addr]machine.Name{}
	for _, vm := range w.VMs {
		for _, address := range vm.Mark.Others {
			holders[address] = vm.Name
		}
	}
	if len(holders) != 2*len(w.VMs) {
		t.Fatalf("each machine should have two of its own: %v", holders)
	}
	w.edit(biggerWorkers)
	entries := w.plan().Pools["general"]
	got := fmt.Sprint(entries[0].Others, entries[1].Others, entries[1].After)
	if want := "map[adapter2:10.29.0.25 ipv6:fd00:20::105] map[adapter2:10.29.0.26 ipv6:fd00:20::106] [0]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAMachineRollsOnlyIfItsFurtherAddressIsWithdrawn(t *testing.T) {
	w := running(t, spectest.DualStack)
	w.edit(func(c *spec.Cluster) {
		c.Network.IPv6.Addresses = []spec.Range{netipx.MustParseIPRange("fd00:20::101-fd00:20::2ff")}
	})
	w.expectAdded("prod-cp-0-g2 10.20.0.23")
	if reason := w.plan().Pools["cp"][0].Reason; reason != "network.ipv6.addresses no longer holds its address" {
		t.Errorf("got %q", reason)
	}
}

func TestAChangeToAnAdapterRollsItsPool(t *testing.T) {
	w := running(t, withStorage)
	w.edit(general(func(p *spec.WorkerPool) { p.ExtraNetworks[1].MTU = 9000 }))
	if plan := w.plan(); plan.Pools["cp"][0].New || plan.Pools["general"][0].Reason != "extraNetworks[1].mtu changed" {
		t.Errorf("got %+v", plan.Pools)
	}
}

func TestTooFewIPv6AddressesAreNamed(t *testing.T) {
	w := &world{t: t}
	w.Cluster = spectest.Cluster(t, spectest.DualStack, func(c *spec.Cluster) {
		c.Network.IPv6.Addresses = []spec.Range{netipx.MustParseIPRange("fd00:20::100-fd00:20::103")}
	})
	w.expectRefusal(problem("workerPools.general", "needs 1 more free address", "network.ipv6.addresses"))
}
