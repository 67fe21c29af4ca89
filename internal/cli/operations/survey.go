package operations

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/provider/state"
)

const (
	// askTimeout rides out a failover.
	askTimeout = 20 * time.Second
	// listTimeout is for all of a cluster's VMs.
	listTimeout = time.Minute
)

// survey is all that a status goes by.
type survey struct {
	now      time.Time
	record   state.Record
	activity automation.Activity
	// Each of these is nil if it could not be had.
	vms     map[string]machine.VM
	nodes   map[string]kube.Inspection
	members quorum.Members
	// apiErr says why the API or etcd does not answer, and vcenterErr why vCenter does not.
	apiErr, vcenterErr error
}

// survey looks at vCenter last. An update marks a VM before it takes its node away, so a node that has been missed has a VM that says why.
func (s *Stack) survey(ctx context.Context, exported []byte, record state.Record, all state.Records) (seen survey, api *kube.Client, err error) {
	seen.record = record
	seen.activity, err = s.engine.Activity(ctx)
	if err != nil {
		return seen, nil, err
	}

	api, members, apiErr := connect(exported, seen.record)
	// A silent API is waited for, unless the cluster is stopped.
	if apiErr == nil {
		if _, silence := api.Answering(ctx); silence != nil {
			seen.vms, seen.vcenterErr = s.listVMs(ctx, seen.record)
		}
	}
	if seen.checkStarted() != nil {
		seen.now = time.Now()
		return seen, api, nil
	}
	if apiErr == nil {
		apiErr = seen.ask(ctx, api, members)
	}
	seen.apiErr = apiErr
	withoutSiblings(seen.nodes, record, all)
	if seen.vcenterErr == nil {
		seen.vms, seen.vcenterErr = s.listVMs(ctx, seen.record)
	}
	if seen.apiErr != nil && members != nil {
		var asked diagnosis.Etcd = members
		seen.members = s.membersWithoutAPI(ctx, seen, members)
		if slices.ContainsFunc(seen.members, isAlarmed) {
			asked = alarmedMembers(seen.members)
		}
		seen.apiErr = withoutField(diagnosis.Examine(ctx, api, asked, seen.controlPlanes(), seen.apiErr))
	}
	seen.now = time.Now()
	return seen, api, nil
}

// controlPlanes are those that should be serving, with what vCenter has said of each.
func (seen survey) controlPlanes() (list []diagnosis.ControlPlane) {
	powers := map[string]diagnosis.VM{on: diagnosis.On, off: diagnosis.Off, disconnected: diagnosis.Disconnected, noVM: diagnosis.Gone}
	for _, m := range seen.machines() {
		if m.Role == controlPlaneRole && (m.mustWork() || m.State == untried) {
			vm, exists := seen.vms[m.Name]
			peer := quorum.Peer{Name: m.Name, Address: m.address, Expiry: m.expiry}
			list = append(list, diagnosis.ControlPlane{Peer: peer, VM: powers[m.VM], LacksChannel: exists && !vm.HasChannel()})
		}
	}
	return list
}

// connect returns no client of etcd for an external control plane.
func connect(exported []byte, record state.Record) (*kube.Client, *etcd.Client, error) {
	if record.Config.External == nil {
		_, api, members, err := reach(exported, record.Name())
		return api, members, err
	}
	external, err := kube.ParseExternal(record.Config.External.Kubeconfig)
	if err != nil {
		return nil, nil, err
	}
	api, err := external.Client(record.Identity.ClusterID)
	return api, nil, err
}

func (seen *survey) ask(ctx context.Context, api *kube.Client, members *etcd.Client) (err error) {
	seen.nodes, err = wait.Value(ctx, askTimeout, api.Inspect)
	if err != nil {
		return fmt.Errorf("the API does not answer: %w", err)
	}
	if members != nil {
		seen.members, err = wait.Value(ctx, askTimeout, members.Members)
	}
	return err
}

func (s *Stack) listVMs(ctx context.Context, record state.Record) (vms map[string]machine.VM, err error) {
	err = s.withVCenter(ctx, record, func(client *vcenter.Client) error {
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		list, err := client.ClusterVMs(record.Identity.Name, record.Identity.ClusterID).List(ctx, func(machine.Name) bool { return true })
		if err != nil {
			return err
		}
		vms = map[string]machine.VM{}
		for _, vm := range list {
			vms[vm.Name.String()] = vm
		}
		return nil
	})
	return vms, err
}
