package autoscaler

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func (s *site) fail(scale map[string]override.Scale) {
	s.plan(scale)
	must.Succeed(s.t, Fail(s.t.Context(), s.Snapshot, scale, errors.New("the datastore is full"+strings.Repeat("é", 1000)), time.Now()))
}

func (s *site) wantReadmitted(names ...string) {
	s.t.Helper()
	if !slices.Equal(s.kube.readmitted, names) {
		s.t.Errorf("%v were readmitted, want %v", s.kube.readmitted, names)
	}
}

func TestAFailedGrowthIsReportedAndTakenBack(t *testing.T) {
	s := newSite(t, autoscaled(general, 0, 3), autoscaled("other", 0, 3))
	must.Succeed(t, s.increase(general, 3))
	must.Succeed(t, s.increase("other", 1))
	scale := s.pending()
	s.plan(scale)
	s.addVM("prod-general-0-g2", machine.Joined)
	s.addVM("prod-general-1-g2", machine.Failed)
	s.fail(scale)
	s.settle()
	s.wantVMs("general-0 other-0")

	s.wantGroup(general, "3: running failed failed")
	instances := s.instances(general)
	if failure := instances[1].GetStatus().GetFailure(); failure.GetCode() == "" || !strings.HasPrefix(failure.GetMessage(), "the datastore") {
		t.Errorf("the failure is %v", failure)
	}
	must.Succeed(t, s.remove(general, instances[1].GetId(), instances[2].GetId()))
	s.wantGroup(general, "1: running")
}

func TestAFailedRemovalIsDroppedAndItsNodeReadmitted(t *testing.T) {
	s := grown(t, 2, 3)
	must.Succeed(t, s.remove(general, "prod-general-0-g2"))
	s.fail(s.pending())
	s.wantReadmitted("prod-general-0-g2")
	s.wantGroup(general, "2: running running")
	s.settle()
	if !s.Plan.Names(s.VMs[0].Name) {
		t.Error("the last plan still lacks the node")
	}
	must.Succeed(t, s.increase(general, 1))
	s.settle()
	s.wantVMs("general-0 general-1 general-2")
}

func TestAHoldCancelsARemoval(t *testing.T) {
	s := grown(t, 2, 3)
	must.Succeed(t, s.remove(general, "prod-general-0-g2"))
	s.Nodes["prod-general-0-g2"] = machine.Node{Held: true}
	s.settle()
	s.wantVMs("general-0 general-1")
	s.wantReadmitted("prod-general-0-g2")
}

func TestARequestDoesNotUndoALaterRemoval(t *testing.T) {
	s := grown(t, 2, 5)
	must.Succeed(t, s.increase(general, 1))
	s.update(map[string]override.Scale{general: {Remove: []string{"prod-general-0-g2"}}})
	s.settle()
	s.wantVMs("general-1")

	// The watcher is killed after its update, and the user removes the node that it has added.
	must.Succeed(t, s.increase(general, 1))
	s.update(s.pending())
	must.Succeed(t, CancelGrowth(t.Context(), s.kube, s.Cluster.Name, general))
	s.update(map[string]override.Scale{general: {Remove: []string{s.VMs[0].Name.String()}}})
	s.settle()
	s.wantVMs("general-1")
}

func TestARequestEndsWithItsSettingsOrItsTime(t *testing.T) {
	for name, pass := range map[string]func(*site) time.Duration{
		"an hour":              func(*site) time.Duration { return 61 * time.Minute },
		"a date in the future": func(*site) time.Duration { return -time.Hour },
		"other bounds":         func(s *site) time.Duration { s.Cluster = spectest.Cluster(t, autoscaled(general, 0, 9)); return 0 },
		"replicas":             func(s *site) time.Duration { s.Cluster = spectest.Cluster(t); return 0 },
	} {
		t.Run(name, func(t *testing.T) {
			s := grown(t, 2, 5)
			must.Succeed(t, s.remove(general, "prod-general-0-g2"))
			must.Succeed(t, s.increase(general, 3))
			now := time.Now().Add(pass(s))
			scale, err := Pending(t.Context(), s.Snapshot, now)
			must.Succeed(t, err)
			if len(scale) > 0 || s.kube.text != "" {
				t.Errorf("%v is pending, and the ConfigMap has %s", scale, s.kube.text)
			}
			s.wantReadmitted("prod-general-0-g2")
		})
	}
}

func TestTwoWatchersLoseNoRequest(t *testing.T) {
	s := newSite(t, autoscaled(general, 0, 3), autoscaled("other", 0, 3))
	first := s.client
	s.restart()
	second := *s
	s.client = first
	s.kube.beforeWrite = func() { must.Succeed(t, second.increase("other", 1)) }
	must.Succeed(t, s.increase(general, 2))
	s.settle()
	s.wantVMs("general-0 general-1 other-0")
}

func TestAnyCallsAndFailuresEndAtTheTarget(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newSite(t, spectest.Racks, autoscaled(general, 2, 8))
		named := map[string]bool{}
		update := func(scale map[string]override.Scale) {
			before := s.VMs
			s.update(scale)
			for _, vm := range before {
				if !s.Plan.Names(vm.Name) && !named[vm.Name.String()] {
					t.Fatalf("seed %d: %s went without being named, by %v", seed, vm.Name, scale)
				}
			}
			if len(s.VMs) < 2 || len(s.VMs) > 8 {
				t.Fatalf("seed %d: the pool has %d machines", seed, len(s.VMs))
			}
		}
		for range 40 {
			vm := s.VMs[random.IntN(len(s.VMs))]
			group := general + "/" + string("abc"[random.IntN(3)])
			// A refusal is an answer too.
			switch random.IntN(6) {
			case 0:
				_ = s.increase(group, 1+random.Int32N(2))
			case 1:
				_ = s.decrease(group, -1)
			case 2:
				named[vm.Name.String()] = true
				_ = s.remove(general+"/"+string("abc"[vm.Name.Index%3]), vm.Name.String())
			case 3:
				s.fail(s.pending())
			default:
				update(s.pending())
			}
		}
		wanted := decode(s.kube.text).Current(s.Snapshot, time.Now())
		s.settle()
		for id, request := range wanted {
			if got := len(s.groups()[id].slots); got != request.Target {
				t.Errorf("seed %d: %s has %d machines, want %d", seed, id, got, request.Target)
			}
		}
	}
}

// Whatever the ConfigMap holds, the pool stays within its bounds, and loses only machines that the text names.
func FuzzRequests(f *testing.F) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, fields := range []string{
		`"target":1000000`, `"target":-5`, `"target":9223372036854775807,"failed":9223372036854775807`, `"target":2,"failed":-1`,
		`"target":0,"remove":["prod-general-0-g1","prod-general-1-g1","prod-general-2-g1","prod-general-2-g1"]`,
		`"target":3,"remove":["prod-cp-0-g1","prod-fixed-0-g1"],"slots":[-1,7]`, `"target":"x"`, `}`,
	} {
		f.Add(fmt.Sprintf(`{"general":{"bounds":{"min":1,"max":4},"at":"2026-01-01T00:00:00Z",%s},"cp":{"target":0}}`, fields))
	}
	f.Add("null")
	cluster := spectest.Cluster(f, autoscaled(general, 1, 4))
	f.Fuzz(func(t *testing.T, text string) {
		s := &site{t: t, Snapshot: Snapshot{Cluster: cluster}}
		s.update(map[string]override.Scale{general: {Targets: map[string]int{"": 3}}})
		groups := s.groups()
		if instances := newView(s.Snapshot, groups, decode(text).current(groups, now)).groupOf; len(instances) > 7 {
			t.Fatalf("the autoscaler is told of %d instances", len(instances))
		}
		before, scale := s.VMs, decode(text).Scale(s.Snapshot, now)
		for pool, asked := range scale {
			if target := asked.Targets[""]; pool != general || target < 1 || target > 4 {
				t.Fatalf("the update is to do %v", scale)
			}
		}
		s.update(scale)
		for _, vm := range before {
			if !s.Plan.Names(vm.Name) && !slices.Contains(decode(text)[general].Remove, vm.Name.String()) {
				t.Fatalf("%s went without being named", vm.Name)
			}
		}
	})
}
