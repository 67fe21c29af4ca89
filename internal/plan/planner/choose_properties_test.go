package planner

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// randomPool is any pool that a killed or finished update may leave, with any settings.
func randomPool(r *rand.Rand) SlotInput {
	pool := spec.WorkerPool{Machines: spec.Machines{Replicas: new(r.IntN(10))}}
	if r.IntN(2) == 0 {
		least := r.IntN(4)
		pool = spec.WorkerPool{Autoscale: &spec.Autoscale{Min: least, Max: least + 1 + r.IntN(8)}}
	}
	in := SlotInput{
		Cluster: spec.Cluster{
			Name: "prod", WorkerPools: map[string]spec.WorkerPool{"general": pool},
			FailureDomains: []spec.FailureDomain{{Name: "a"}, {Name: "b"}, {Name: "c"}}[:r.IntN(4)],
		},
		Last: Plan{Generation: 1, Pools: map[string][]Entry{"general": {}}}, Nodes: map[string]machine.Node{},
	}
	phases := []machine.Phase{machine.Joined, machine.Joined, machine.Joined, machine.Joined, machine.Failed, machine.Leaving}
	for index := range 10 {
		name := machine.Name{Cluster: "prod", Slot: machine.Slot{Pool: "general", Index: index}, Generation: 1}
		kind := r.IntN(10)
		if kind < 6 {
			in.Last.Pools["general"] = append(in.Last.Pools["general"], Entry{Name: name.String()})
		}
		if kind > 0 && kind < 7 {
			in.VMs = append(in.VMs, machine.VM{Name: name, PoweredOn: true, Status: machine.Status{Phase: phases[r.IntN(len(phases))]}})
			in.Nodes[name.String()] = machine.Node{Ready: r.IntN(5) > 0, MarkedForRemoval: r.IntN(8) == 0, Held: r.IntN(8) == 0}
		}
	}
	return in
}

func randomScale(r *rand.Rand, in SlotInput) override.Scale {
	scale := override.Scale{Replicas: new(r.IntN(10)), Targets: map[string]int{}}
	for _, domain := range []string{"", "a", "b", "c"} {
		if r.IntN(2) == 0 {
			scale.Targets[domain] = r.IntN(7) - 1
		}
	}
	for _, vm := range in.VMs {
		if r.IntN(8) == 0 {
			scale.Remove = append(scale.Remove, vm.Name.String())
		}
	}
	return scale
}

// planned is the state once the plan for some slots is stored, and before any machine has changed.
func planned(in SlotInput, slots []int) SlotInput {
	next := Plan{Generation: in.Last.Generation + 1, Pools: map[string][]Entry{"general": {}}}
	for _, index := range slots {
		name := machine.Name{Cluster: "prod", Slot: machine.Slot{Pool: "general", Index: index}, Generation: next.Generation}
		if i := slices.IndexFunc(in.VMs, func(vm machine.VM) bool { return vm.Name.Slot == name.Slot }); i >= 0 {
			name = in.VMs[i].Name
		}
		next.Pools["general"] = append(next.Pools["general"], Entry{Name: name.String()})
	}
	in.Last = next
	return in
}

func TestTheChoiceOfSlots(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		in := randomPool(r)
		if r.IntN(2) == 0 {
			in.KeepHealthy, in.Scale = true, map[string]override.Scale{"general": randomScale(r, in)}
		}
		scale, slots := in.Scale["general"], ChooseSlots(in)["general"]
		same := func(what string, other SlotInput) {
			t.Helper()
			if got := ChooseSlots(other)["general"]; !slices.Equal(got, slots) {
				t.Fatalf("seed %d: the slots are %d, and %s %d", seed, slots, what, got)
			}
		}

		pool, _ := in.Cluster.Pool("general")
		least, most := pool.Bounds()
		if pool.Autoscale == nil && scale.Replicas != nil {
			least, most = *scale.Replicas, *scale.Replicas
		}
		if len(slots) < least || len(slots) > most && len(scale.Remove) == 0 || len(slices.Compact(slices.Clone(slots))) < len(slots) {
			t.Fatalf("seed %d: the slots are %d, for a size of %d to %d", seed, slots, least, most)
		}
		for _, vm := range in.VMs {
			stays, isNamed := slices.Contains(slots, vm.Name.Index), slices.Contains(scale.Remove, vm.Name.String())
			bystander := len(scale.Remove) > 0 && !isNamed && vm.Status.Phase != machine.Leaving && in.Last.Names(vm.Name)
			if isNamed && stays || bystander && !stays {
				t.Fatalf("seed %d: asked to remove %q, the slots are %d", seed, scale.Remove, slots)
			}
		}

		if blind := (SlotInput{Cluster: in.Cluster, Last: in.Last, VMs: in.VMs, Scale: in.Scale, KeepHealthy: in.KeepHealthy}); !blind.NeedsNodes() {
			same("without the nodes", blind)
		}
		if !in.NeedsVMs() {
			same("without the VMs", in.AsPlanned())
		}
		killed := planned(in, slots)
		same("after a kill", killed)
		if len(slots) <= most {
			next := killed.AsPlanned()
			next.KeepHealthy, next.Scale = false, nil
			next.Cluster = (&override.Override{Scale: in.Scale}).Apply(in.Cluster)
			same("in the next update", next)
		}
	}
}

func TestAPoolThatIsOnlyResizedHasNoGaps(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for domains := range 4 {
		in := SlotInput{Cluster: spec.Cluster{Name: "prod", FailureDomains: []spec.FailureDomain{{Name: "a"}, {Name: "b"}, {Name: "c"}}[:domains]}}
		for range 50 {
			in.Cluster.WorkerPools = map[string]spec.WorkerPool{"general": {Machines: spec.Machines{Replicas: new(r.IntN(12))}}}
			slots := ChooseSlots(in)["general"]
			if pool, _ := in.Cluster.Pool("general"); !slices.Equal(slots, pool.Slots()) {
				t.Fatalf("%d replicas in %d failure domains have the slots %d", *pool.Replicas, domains, slots)
			}
			in = planned(in, slots).AsPlanned()
		}
	}
}
