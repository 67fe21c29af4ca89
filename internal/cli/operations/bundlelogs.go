package operations

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
)

// These keep a bundle's time and size from growing with the cluster.
const (
	maxUnhealthyNodes = 10
	bundleLines       = 2000
	// logsTimeout is for all machines, which are asked at once.
	logsTimeout = 90 * time.Second
)

// addLogs adds each cluster's events and its machines' logs. Only a wrong name in nodes, or a failure to write, is an error.
func (s *Stack) addLogs(ctx context.Context, archive *bundle, exported []byte, records state.Records, nodes []string) error {
	named := map[string][]string{}
	for _, node := range nodes {
		record, err := recordOf(records, node)
		if err != nil {
			return err
		}
		named[record.Name()] = append(named[record.Name()], node)
	}
	redact := archive.forLogs()
	for _, record := range records {
		entries := logEntries{}
		inspected := entries.gatherEvents(ctx, exported, record)
		var badName error
		err := s.withChannel(ctx, record, func(access channelAccess) error {
			var vms []machine.VM
			vms, badName = chooseForBundle(record.Settings(), access.VMs, inspected, named[record.Name()])
			entries.gatherLogs(ctx, access, record.Settings(), vms)
			return nil
		})
		if badName != nil {
			return badName
		}
		if err != nil {
			entries["logs/"+record.Name()+errorSuffix] = err.Error()
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if err := archive.add(name, redact(entries[name])); err != nil {
				return err
			}
		}
	}
	return nil
}

// logEntries are texts by their path in the bundle.
type logEntries map[string]string

// gatherEvents also returns the nodes, which are nil if the API does not answer.
func (e logEntries) gatherEvents(ctx context.Context, exported []byte, record state.Record) (nodes map[string]kube.Inspection) {
	var events []string
	api, _, err := connect(exported, record)
	if err == nil {
		nodes, err = api.Inspect(ctx)
	}
	if err == nil {
		events, err = api.Events(ctx)
	}
	if err != nil {
		e["events/"+record.Name()+errorSuffix] = err.Error()
	} else {
		e["events/"+record.Name()+".log"] = guest.Printable(strings.Join(events, "\n"))
	}
	return nodes
}

func (e logEntries) gatherLogs(ctx context.Context, access channelAccess, cluster spec.Cluster, vms []machine.VM) {
	ctx, cancel := context.WithTimeout(ctx, logsTimeout)
	defer cancel()
	var asking sync.WaitGroup
	var mu sync.Mutex
	for _, vm := range vms {
		asking.Go(func() {
			logs, err := fetchLogs(ctx, access, vm, logsFor(cluster, vm), bundleLines)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				e["logs/"+vm.Name.String()+errorSuffix] = err.Error()
			}
			for name, text := range logs.Text {
				if text != "" {
					e[fmt.Sprintf("logs/%s/%s.log", vm.Name, name)] = text
				}
			}
		})
	}
	asking.Wait()
}

// logsFor leaves out what the user's commands printed, which may hold any secret.
func logsFor(cluster spec.Cluster, vm machine.VM) []string {
	names := []string{maintenance.JoinLog, maintenance.KernelLog}
	switch {
	case cluster.IsBalancer(vm.Name.Pool):
		return append(names, "haproxy", "keepalived")
	case vm.Name.IsControlPlane():
		names = append(names, "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-vip", "keepalived")
	}
	return append(names, "kubelet", "containerd")
}

// chooseForBundle takes the named machines, the control planes, the balancers, and some of the workers that are not Ready.
// Without the API's nodes, it knows only of the workers that never joined.
func chooseForBundle(cluster spec.Cluster, vms []machine.VM, nodes map[string]kube.Inspection, named []string) ([]machine.VM, error) {
	wanted := map[machine.Name]bool{}
	for _, node := range named {
		vm, err := findVM(vms, node)
		if err != nil {
			return nil, err
		}
		wanted[vm.Name] = true
	}
	var chosen []machine.VM
	unhealthy := 0
	for _, vm := range vms {
		switch {
		case wanted[vm.Name] || vm.Name.IsControlPlane() || cluster.IsBalancer(vm.Name.Pool):
		case vm.HasJoined() && (nodes == nil || nodes[vm.Name.String()].Ready):
			continue
		case !vm.PoweredOn || !vm.HasChannel() || unhealthy == maxUnhealthyNodes:
			continue
		default:
			unhealthy++
		}
		chosen = append(chosen, vm)
	}
	return chosen, nil
}
