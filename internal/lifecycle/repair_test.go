package lifecycle_test

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const year = 365 * 24 * time.Hour

var (
	firstControlPlanes = []string{"m-cp-0-g1", "m-cp-1-g1", "m-cp-2-g1"}
	firstWorkers       = []string{"m-a-0-g1", "m-a-1-g1"}
)

// neglect leaves the cluster alone for two years.
func neglect(e *engine) *ailing {
	time.Sleep(2 * year)
	a := newAiling(e)
	a.expired = slices.Clone(firstControlPlanes)
	for _, name := range firstWorkers {
		e.vm(name).kubelet = false
	}
	return a
}

func fillEtcd(e *engine, quota spec.Text) *ailing {
	a := newAiling(e)
	a.full, a.size = true, 2<<30
	e.cluster.ControlPlane.Etcd.Args = map[string]spec.Text{"quota-backend-bytes": quota}
	return a
}

func (e *engine) wantNames(what string, got, want []string) {
	e.t.Helper()
	if got := slices.Sorted(slices.Values(got)); !slices.Equal(got, want) {
		e.violate("%s are %v, want %v", what, got, want)
	}
}

func (e *engine) wantFirstMachines() {
	e.t.Helper()
	e.checkConverged()
	e.wantNames("the nodes", e.nodeNames(), slices.Concat(firstWorkers, firstControlPlanes))
}

// preview returns the file that holds its forecast.
func (a *ailing) preview(e *engine) (file string, seen forecast.Forecast) {
	file = filepath.Join(e.t.TempDir(), "forecast")
	e.t.Setenv(forecast.OutputVariable, file)
	defer e.t.Setenv(forecast.OutputVariable, "")
	ctx, instance := context.Background(), e.start(outside{e, a}, e.plannerConfig(), true)
	inputs, diff, err := e.diff(ctx, instance, machinePlanKey, e.planInputs())
	must.Succeed(e.t, err)
	_, err = instance.Update(ctx, p.UpdateRequest{Urn: machinePlanKey.urn(), Inputs: inputs, State: e.state[machinePlanKey].outputs, DryRun: true})
	must.Succeed(e.t, err)
	if !diff.HasChanges || len(a.asked) > 0 {
		e.violate("the preview has changes: %t, and has asked for %v", diff.HasChanges, a.asked)
	}
	all, err := forecast.ReadAll(file)
	must.Succeed(e.t, err)
	return file, all[0]
}

func TestExpiredCertificatesAreRenewedAndNothingRolls(t *testing.T) {
	scenario(t, func(e *engine) {
		a := neglect(e)
		e.cluster.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(time.Minute), MaxUnhealthy: 1}
		_, seen := a.preview(e)
		e.wantNames("the control planes to renew", seen.Repairs.ControlPlanes, firstControlPlanes)
		e.wantNames("the kubelets to renew", seen.Repairs.Kubelets, firstWorkers)
		e.wantNames("the machines to go", seen.Retired(), nil)

		must.Succeed(e.t, a.up(e, 0))
		e.wantFirstMachines()
		e.wantNames("those asked", a.askedFor(maintenance.RenewCertificates), slices.Concat(firstWorkers, firstControlPlanes))
		stored, err := time.Parse(time.RFC3339, e.state[resourceKey{wire.NodeType, e.parse(survivor).Slot}].outputs.Get("certificateExpiry").AsString())
		if err != nil || time.Until(stored) < year-time.Hour {
			e.violate("the state has the date %s: %v", stored, err)
		}
	})
}

func TestKubeletsThatExpiredBeforeTheirControlPlanesAreRenewed(t *testing.T) {
	scenario(t, func(e *engine) {
		a := neglect(e)
		for _, name := range firstControlPlanes {
			e.vm(name).Status.CertificateExpiry = time.Now().Add(5 * year)
		}
		must.Succeed(e.t, a.up(e, 0))
		e.wantFirstMachines()
		e.wantNames("those asked", a.askedFor(maintenance.RenewCertificates), slices.Concat(firstWorkers, firstControlPlanes))
	})
}

func TestOneKubeletIsRenewedWithoutTheAPIOnceItMayHaveExpired(t *testing.T) {
	scenario(t, func(e *engine) {
		a := newAiling(e)
		a.full = true
		operator := &lifecycle.Operator{Cluster: e.cluster, Identity: identity, Channel: a}
		operator.Cluster.Certificates.Validity = spec.Duration(year)
		vm := machine.VM{Name: e.parse(survivor), PoweredOn: true}
		vm.Status = machine.Status{Phase: machine.Joined, Channel: "first", KubeletExpiry: time.Now().Add(24 * time.Hour)}
		for _, want := range [][]string{nil, {survivor}} {
			must.Succeed(e.t, operator.RenewKubelet(e.t.Context(), vm))
			e.wantNames("those asked", a.askedFor(maintenance.RenewCertificates), want)
			time.Sleep(48 * time.Hour)
		}
	})
}

func TestARenewalConvergesWhereverItIsKilled(t *testing.T) {
	for fuse := 1; fuse < 30; fuse++ {
		scenario(t, func(e *engine) {
			a := neglect(e)
			if a.up(e, fuse) != nil {
				must.Succeed(e.t, a.up(e, 0))
			}
			e.wantFirstMachines()
			if !e.ready(firstWorkers[0]) || !e.ready(firstWorkers[1]) || len(a.expired) > 0 {
				e.violate("a node was left out, after %v", a.asked)
			}
		})
	}
}

func TestCertificatesThatOnlyNearTheirEndAreRenewedByARoll(t *testing.T) {
	scenario(t, func(e *engine) {
		time.Sleep(year - 24*time.Hour)
		a := newAiling(e)
		must.Succeed(e.t, a.up(e, 0))
		if len(a.asked) > 0 || e.vm(survivor) != nil {
			e.violate("the machines were asked for %v, and the nodes are %v", a.asked, e.nodeNames())
		}
	})
}

func TestAWorkerThatWasOffIsRenewedOnceItIsBack(t *testing.T) {
	scenario(t, func(e *engine) {
		a, late := neglect(e), e.vm(firstWorkers[0])
		late.PoweredOn = false
		must.Succeed(e.t, a.up(e, 0))
		late.PoweredOn, a.asked = true, nil
		must.Succeed(e.t, a.up(e, 0))
		e.wantNames("those asked", a.askedFor(maintenance.RenewCertificates), []string{late.name})
		e.wantFirstMachines()
	})
}

func TestAMachineThatTheRenewalMissesGoesOnlyIfThePlanNamedIt(t *testing.T) {
	scenario(t, func(e *engine) {
		a := neglect(e)
		a.deaf = []string{survivor}
		approved, _ := a.preview(e)
		e.t.Setenv(forecast.ApprovedVariable, approved)
		e.mustRefuse(a.up(e, 0), survivor+" would go too")

		// The next plan sees the cluster.
		e.t.Setenv(forecast.ApprovedVariable, "")
		e.cluster.Replace, a.asked = []string{survivor}, nil
		approved, _ = a.preview(e)
		e.t.Setenv(forecast.ApprovedVariable, approved)
		must.Succeed(e.t, a.up(e, 0))
		if e.vm(survivor) != nil {
			e.violate("%s has stayed", survivor)
		}
	})
}

func TestWhatNoRenewalCuresIsRefusedBeforeAnyMachineIsAsked(t *testing.T) {
	for want, fault := range map[string]func(*engine){
		"no maintenance channel on m-cp-0-g1, m-cp-1-g1 to renew them": func(e *engine) {
			e.vm("m-cp-0-g1").Status.Channel, e.vm("m-cp-1-g1").Status.Channel = "", ""
		},
		"the cluster's certificate authority expired": func(*engine) { time.Sleep(100 * year) },
		"ahead of vCenter's":                          func(e *engine) { e.clock = -2 * year },
		"kubernetesVersion":                           func(e *engine) { e.cluster.KubernetesVersion.Minor += 2 },
	} {
		scenario(t, func(e *engine) {
			a := neglect(e)
			fault(e)
			e.mustRefuse(a.up(e, 0), want)
			e.wantNames("the requests", a.asked, nil)
		})
	}
}

func TestAFullEtcdGetsItsQuotaMemberByMemberAndThenRolls(t *testing.T) {
	for _, firewalled := range []bool{false, true} {
		scenario(t, func(e *engine) {
			a, leader := fillEtcd(e, "4294967296"), e.leader.Name
			a.firewalled = firewalled
			_, seen := a.preview(e)
			e.wantNames("the machines to go", seen.Retired(), firstControlPlanes)
			must.Succeed(e.t, a.up(e, 0))
			e.checkConverged()
			order := a.askedFor(maintenance.SetEtcdQuota)
			e.wantNames("the restarted members", order, firstControlPlanes)
			if order[2] != leader || seen.Repairs.EtcdQuota != 4<<30 {
				e.violate("%s leads, the order is %v, and the plan has %v", leader, order, seen.Repairs)
			}
		})
	}
}

func TestRaisingTheQuotaConvergesWhereverItIsKilled(t *testing.T) {
	for fuse := 1; fuse < 20; fuse++ {
		scenario(t, func(e *engine) {
			a := fillEtcd(e, "4294967296")
			if a.up(e, fuse) != nil {
				must.Succeed(e.t, a.up(e, 0))
			}
			e.checkConverged()
		})
	}
}

func TestAQuotaThatIsStillTooSmallIsRefusedWithTheNumberNeeded(t *testing.T) {
	for _, firewalled := range []bool{false, true} {
		scenario(t, func(e *engine) {
			a := fillEtcd(e, "2415919103")
			a.firewalled = firewalled
			e.mustRefuse(a.up(e, 0), "set it to at least 2415919104,")
			e.wantNames("the restarted members", a.askedFor(maintenance.SetEtcdQuota), nil)
			e.cluster.ControlPlane.Etcd.Args["quota-backend-bytes"] = "2415919104"
			must.Succeed(e.t, a.up(e, 0))
		})
	}
}

func TestAQuotaThatAnEarlierUpdateHasRecordedIsStillRaised(t *testing.T) {
	scenario(t, func(e *engine) {
		a := fillEtcd(e, "4294967296")
		// That update was killed after its plan, and etcd has filled up since.
		must.Succeed(e.t, e.register(context.Background(), e.start(outside{e, e.world}, e.plannerConfig(), true), machinePlanKey, e.planInputs()))
		a.firewalled = true
		must.Succeed(e.t, a.up(e, 0))
		e.wantNames("the restarted members", a.askedFor(maintenance.SetEtcdQuota), firstControlPlanes)
	})
}

func TestARenewalThatBringsNoQuorumBackNamesTheRestore(t *testing.T) {
	scenario(t, func(e *engine) {
		a := neglect(e)
		a.deaf = firstControlPlanes[1:]
		e.mustRefuse(a.up(e, 0), "back up and restore")
		a.deaf = nil
		must.Succeed(e.t, a.up(e, 0))
		e.wantFirstMachines()
	})
}

func TestAFullEtcdWithoutTheChannelIsToldToRestore(t *testing.T) {
	scenario(t, func(e *engine) {
		a := fillEtcd(e, "4294967296")
		e.vm(survivor).Status.Channel = ""
		e.mustRefuse(a.up(e, 0), "no maintenance channel on "+survivor+": run `slipway backup FILE`")
	})
}

func TestAnEtcdWithRoomGetsItsQuotaByARollAlone(t *testing.T) {
	scenario(t, func(e *engine) {
		a := fillEtcd(e, "4294967296")
		a.full = false
		must.Succeed(e.t, a.up(e, 0))
		e.wantNames("the requests", a.asked, nil)
	})
}
