package lifecycle_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
)

const survivor = "m-cp-0-g1"

func (e *engine) loseQuorum() {
	e.remove(e.vm("m-cp-1-g1"))
	e.remove(e.vm("m-cp-2-g1"))
}

func TestANamedSnapshotIsCheckedWhileTheClusterIsHealthy(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "typo.db")
	scenario(t, func(e *engine) {
		e.cluster.Restore = &spec.Restore{Snapshot: missing}
		e.mustRefuse(e.up(0), "restore.snapshot: open "+missing)
	})
}

func TestARestoreKeepsTheSurvivorWhereverItIsKilled(t *testing.T) {
	snapshot := backuptest.Snapshot(t, identity)
	for fuse := 0; fuse < 60; fuse += 3 {
		scenario(t, func(e *engine) {
			e.loseQuorum()
			e.mustRefuse(e.up(0), "`slipway recover --from-survivor`")
			e.cluster.Restore = &spec.Restore{Snapshot: snapshot, SetAside: []string{survivor}}
			e.mustRefuse(e.up(0), survivor+" is running")
			e.pullPlug(e.vm(survivor))
			_ = e.up(fuse)
			e.mustConverge()
			if len(e.aside) != 1 || e.aside[0].name != survivor {
				e.violate("%d VMs were kept", len(e.aside))
			}
		})
	}
}

func TestAControlPlaneThatIsMerelyOffIsNeverRestoredOver(t *testing.T) {
	snapshot := backuptest.Snapshot(t, identity)
	scenario(t, func(e *engine) {
		e.remove(e.vm("m-cp-2-g1"))
		e.pullPlug(e.vm(survivor))
		e.pullPlug(e.vm("m-cp-1-g1"))
		e.cluster.Restore = &spec.Restore{Snapshot: snapshot}
		e.mustRefuse(e.up(0), "power the VMs on")
		e.cluster.Restore.SetAside = []string{survivor}
		e.mustRefuse(e.up(0), "lacks the control plane m-cp-1-g1")
		if len(e.aside) > 0 {
			e.violate("a VM was set aside")
		}
	})
}

func TestAControlPlaneThatComesBackAfterARestoreIsNeitherUsedNorDestroyed(t *testing.T) {
	snapshot := backuptest.Snapshot(t, identity)
	scenario(t, func(e *engine) {
		unregistered := e.vm(survivor)
		e.loseQuorum()
		e.remove(unregistered)
		e.cluster.Restore = &spec.Restore{Snapshot: snapshot}
		e.mustConverge()
		// The control plane that ran the restore goes too.
		e.cluster.Restore, e.cluster.ControlPlane.CPUs = nil, 8
		e.mustConverge()
		e.vms = append(e.vms, unregistered)
		e.mustRefuse(e.up(0), survivor+" is from before the last restore")
		if !slices.Contains(e.vms, unregistered) {
			e.violate("it was destroyed")
		}
	})
}

func TestASnapshotThatWouldFillTheNewEtcdIsRefusedWithAQuotaThatPasses(t *testing.T) {
	snapshot := backuptest.Alarmed(t, identity)
	scenario(t, func(e *engine) {
		e.loseQuorum()
		e.remove(e.vm(survivor))
		e.cluster.Restore = &spec.Restore{Snapshot: snapshot}
		e.cluster.ControlPlane.Etcd.Args = map[string]spec.Text{"quota-backend-bytes": "8192"}
		e.mustRefuse(e.up(0), "set it to 1073741824")
		e.cluster.ControlPlane.Etcd.Args["quota-backend-bytes"] = "1073741824"
		e.mustConverge()
	})
}

func TestAClockThatIsOffStopsOnlyAnUpdateThatJoinsANode(t *testing.T) {
	for clock, refusal := range map[time.Duration]string{3 * time.Hour: "3h0m0s behind the API server's", -3 * time.Hour: "3h0m0s ahead of the API server's"} {
		scenario(t, func(e *engine) {
			e.clock = clock
			e.mustConverge()
			before := len(e.vms)
			e.cluster.Replace = []string{"m-a-0-g1"}
			e.mustRefuse(e.up(0), refusal)
			if len(e.vms) != before {
				e.violate("a VM was made")
			}
		})
	}
}

func TestARestoredVMWithANewBIOSUUIDIsReplacedAndNotKept(t *testing.T) {
	scenario(t, func(e *engine) {
		vm := e.vm("m-a-0-g1")
		vm.TakenBack = true
		e.mustConverge()
		vm.UUID = "another"
		e.mustRefuse(e.up(0), "has a new BIOS UUID")
		e.cluster.Replace = []string{vm.name}
		e.mustConverge()
	})
}

func TestWithEveryVMLostNothingIsCloned(t *testing.T) {
	scenario(t, func(e *engine) {
		e.cluster.Replace = []string{"m-a-0-g1"}
		e.mustConverge()
		for len(e.vms) > 0 {
			e.remove(e.vms[0])
		}
		e.mustRefuse(e.up(0), "voids every backup")
		if len(e.vms) > 0 {
			e.violate("%d VMs were made", len(e.vms))
		}
	})
}

func TestADestroyStopsAtWhatItCannotSee(t *testing.T) {
	hide := func(e *engine, name string) lifecycle.ClusterVMs { return blinkered{e.world, name} }
	check := func(e *engine, fleet lifecycle.ClusterVMs) error {
		o := e.operator()
		o.ClusterVMs = fleet
		return o.CheckVMsVisible(context.Background(), true)
	}
	scenario(t, func(e *engine) {
		e.mustRefuse(check(e, hide(e, "m-a-1")), "no VM for m-a-1-g1, which the cluster calls Ready")
		e.mustRefuse(check(e, hide(e, "m-cp")), "the cluster's API answers")
		for _, vm := range e.vms {
			e.pullPlug(vm)
		}
		e.mustRefuse(check(e, hide(e, "m-cp")), lifecycle.GoneVariable+"=m ")
		if err := check(e, hide(e, "m-cp-1")); err != nil {
			e.violate("a dead cluster that is partly gone stays: %v", err)
		}
	})
	for value, passes := range map[string]bool{"m": true, "true": false} {
		t.Setenv(lifecycle.GoneVariable, value)
		scenario(t, func(e *engine) {
			for len(e.vms) > 0 {
				e.remove(e.vms[0])
			}
			if err := check(e, e.world); (err == nil) != passes {
				e.violate("with %s: %v", value, err)
			}
		})
	}
}

// blinkered is an account that does not see the VMs whose names start in some way.
type blinkered struct {
	*world
	hidden string
}

func (b blinkered) List(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error) {
	return b.world.List(ctx, func(name machine.Name) bool { return want(name) && !strings.HasPrefix(name.String(), b.hidden) })
}

func TestADestroyNamesTheNodesOfOtherStacks(t *testing.T) {
	text := strings.Join(lifecycle.DestroyWarnings("m", map[string]machine.Node{"m-a-0-g1": {Name: "m-a-0-g1"}, "gpu-a-0-g1": {Name: "gpu-a-0-g1", Foreign: true}}), " ")
	if !strings.Contains(text, "No plain snapshot") || !strings.HasSuffix(text, "stay: gpu-a-0-g1.") {
		t.Errorf("it says %q", text)
	}
}
