package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/cli/doctor"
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
	now          time.Time
	record       state.Record
	activity     automation.Activity
	skipsNetwork bool
	// Each of these is nil if it could not be had.
	vms     map[string]machine.VM
	nodes   map[string]kube.Inspection
	members quorum.Members
	// silence says why the API or etcd does not answer, and blindness why vCenter does not.
	silence, blindness error
}

// survey looks at vCenter last. An update marks a VM before it takes its node away, so a node that has been missed has a VM that says why.
func (s *Stack) survey(ctx context.Context) (seen survey, api *kube.Client, err error) {
	exported, err := s.engine.Export(ctx)
	if err != nil {
		return seen, nil, err
	}
	if seen.record, err = state.Read(exported); err != nil {
		return seen, nil, err
	}
	if seen.skipsNetwork, err = state.SkipsNetworkCheck(exported); err != nil {
		return seen, nil, err
	}
	if seen.activity, err = s.engine.Activity(ctx); err != nil {
		return seen, nil, err
	}

	api, members, silence := connect(exported, seen.record)
	if seen.silence = silence; silence == nil {
		seen.silence = seen.ask(ctx, api, members)
	}
	seen.vms, seen.blindness = s.listVMs(ctx, seen.record)
	if seen.silence != nil && members != nil {
		seen.silence = unplaced(diagnosis.Examine(ctx, api, members, seen.controlPlanes(), seen.silence))
	}
	seen.now = time.Now()
	return seen, api, nil
}

// controlPlanes are those that should be serving, with what vCenter has said of each.
func (seen survey) controlPlanes() (list []diagnosis.ControlPlane) {
	powers := map[string]diagnosis.VM{on: diagnosis.On, off: diagnosis.Off, disconnected: diagnosis.Disconnected, noVM: diagnosis.Gone}
	for _, m := range seen.machines() {
		if m.Role == controlPlaneRole && (m.mustWork() || m.State == untried) {
			list = append(list, diagnosis.ControlPlane{Peer: quorum.Peer{Name: m.Name, Address: m.address, Expiry: m.expiry}, VM: powers[m.VM]})
		}
	}
	return list
}

// connect returns no client of etcd for an external control plane.
func connect(exported []byte, record state.Record) (*kube.Client, *etcd.Client, error) {
	if record.Config.External == nil {
		_, api, members, err := reach(exported, "")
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
	if seen.nodes, err = wait.Value(ctx, askTimeout, api.Inspect); err != nil {
		return fmt.Errorf("the API does not answer: %w", err)
	}
	if members != nil {
		seen.members, err = wait.Value(ctx, askTimeout, members.Members)
	}
	return err
}

// listVMs signs in as an update would, or else as the last one did, whose program may have had an account of its own.
func (s *Stack) listVMs(ctx context.Context, record state.Record) (vms map[string]machine.VM, err error) {
	err = s.engine.WithSettings(ctx, func(config map[string]string) error {
		stored := record.Config.VCenter
		settings, _ := doctor.Connection(config, stored.Trust)
		// A password is never lent to another server.
		if settings.Server != "" && settings.Server != stored.Server {
			settings.User, settings.Password = "", ""
		}
		settings.Server, settings.Insecure = stored.Server, stored.Insecure
		settings.User, settings.Password = cmp.Or(settings.User, stored.User), cmp.Or(settings.Password, stored.Password)
		if settings.User == "" || settings.Password == "" {
			return errors.New("neither the stack nor the VSPHERE_* variables have an account for it")
		}

		client := vcenter.New(settings, false)
		// A session that cannot be ended expires by itself.
		defer func() { _ = client.Close(context.WithoutCancel(ctx)) }()
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		list, err := client.Fleet(record.Identity.Name, record.Identity.ClusterID).List(ctx, func(machine.Name) bool { return true })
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
