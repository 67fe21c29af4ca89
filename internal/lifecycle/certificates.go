package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Only certificates that have expired are renewed in place. A roll renews those that are about to.

// renewedNode is a machine that has answered, with the dates for its marks.
type renewedNode struct {
	vm machine.VM
	maintenance.Expiries
}

func hasRenewed(renewed []renewedNode, vm machine.VM) bool {
	return slices.ContainsFunc(renewed, func(r renewedNode) bool { return r.vm.Name == vm.Name })
}

func hasExpired(vm machine.VM) bool {
	return !vm.Status.CertificateExpiry.IsZero() && time.Now().After(vm.Status.CertificateExpiry)
}

// CanRenewInPlace tells whether a control plane's certificates have expired, and an update can reach it to renew them.
func CanRenewInPlace(vm machine.VM) bool {
	return vm.HasJoined() && hasExpired(vm) && vm.Runs() && vm.HasChannel()
}

// checkAuthority refuses a cluster in which no certificate can be valid any more.
func (o *Operator) checkAuthority(ctx context.Context) error {
	expiry, err := o.Identity.Kubernetes.Expiry()
	if err != nil || time.Now().Before(expiry) {
		return err
	}
	if err := o.checkOwnClock(ctx); err != nil {
		return err
	}
	return spec.Problems{{
		Field:   "certificates",
		Message: "the cluster's certificate authority expired on " + expiry.UTC().Format(time.DateTime+" MST") + ", and nothing renews it",
		Remedy: "build a new cluster in another stack; keep this stack and its control plane VMs until you have moved, " +
			"since /var/lib/etcd on their disks holds the cluster's data",
	}}
}

// renewableControlPlanes names none unless that brings a quorum back. The diagnosis then says what stands in the way.
func renewableControlPlanes(vms []machine.VM) (names []string) {
	if !slices.ContainsFunc(vms, CanRenewInPlace) || !hasMajority(vms, func(vm machine.VM) bool { return vm.HasChannel() || !hasExpired(vm) }) {
		return nil
	}
	for _, vm := range vms {
		// One whose join a killed update has left unrecorded has no date, and may still count towards the quorum.
		undated := vm.Name.IsControlPlane() && vm.Status.CertificateExpiry.IsZero() && vm.Status.Address.IsValid() &&
			(vm.HasJoined() || vm.Status.Phase == machine.Joining)
		if CanRenewInPlace(vm) || undated && vm.Runs() && vm.HasChannel() {
			names = append(names, vm.Name.String())
		}
	}
	return names
}

func kubeletMayNeedRenewal(vm machine.VM) bool {
	expiry, soon := vm.Status.KubeletExpiry, time.Now().Add(maintenance.RenewalMargin)
	return vm.HasJoined() && vm.Runs() && vm.HasChannel() && !expiry.IsZero() && soon.After(expiry)
}

// stoppedByTheirKubelets names the control planes of a silent cluster whose own certificates have outlasted their kubelets'.
// A kubelet that starts with an expired certificate runs no static pod.
func (o *Operator) stoppedByTheirKubelets(ctx context.Context, vms []machine.VM) (names []string) {
	for _, vm := range joinedControlPlanes(vms) {
		if kubeletMayNeedRenewal(vm) && !hasExpired(vm) {
			names = append(names, vm.Name.String())
		}
	}
	isValid := func(vm machine.VM) bool { return !hasExpired(vm) }
	if len(names) == 0 || !hasMajority(vms, isValid) || apiAnswers(ctx, o.API) {
		return nil
	}
	return names
}

// RenewKubelet replaces a kubelet's client certificate if it has expired. It needs only Cluster, Identity and Channel.
func (o *Operator) RenewKubelet(ctx context.Context, vm machine.VM) error {
	if !kubeletMayNeedRenewal(vm) {
		return nil
	}
	_, err := o.renew(ctx, vm, nil)
	return err
}

// suspectKubelets names the nodes whose client certificates may have expired. A kubelet rotates its own unseen, so the mark only
// says until when it is surely valid. After that, a node that is Ready shows that it has rotated.
func (o *Operator) suspectKubelets(ctx context.Context, vms []machine.VM, repairs forecast.Repairs) (names []string) {
	for _, vm := range vms {
		if name := vm.Name.String(); kubeletMayNeedRenewal(vm) && !slices.Contains(repairs.ControlPlanes, name) {
			names = append(names, name)
		}
	}
	// While the control plane is expired, what Kubernetes says of its nodes is stale.
	if len(names) == 0 || len(repairs.ControlPlanes) > 0 {
		return names
	}
	ctx, cancel := context.WithTimeout(ctx, optionalTimeout)
	defer cancel()
	nodes, err := o.API.Nodes(ctx)
	if err != nil {
		// A cluster that is silent for another reason is for the diagnosis.
		return nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return nodes[name].Ready })
}

// asRepaired shows the planner the dates that the repairs will record, so that it rolls no machine for the old ones.
func (o *Operator) asRepaired(vms []machine.VM, repairs forecast.Repairs) []machine.VM {
	for i, vm := range vms {
		if hasExpired(vm) && slices.Contains(repairs.ControlPlanes, vm.Name.String()) {
			vms[i].Status.CertificateExpiry = time.Now().Add(o.Cluster.Certificates.Validity.Std())
		}
	}
	return vms
}

// renewKubelets also records the new dates.
func (o *Operator) renewKubelets(ctx context.Context, vms []machine.VM) (renewed []renewedNode, failures []error) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(concurrentChanges)
	for _, vm := range vms {
		group.Go(func() error {
			o.Progress(ctx, "checking the kubelet's certificate on "+vm.Name.String())
			node, err := o.renew(ctx, vm, nil)
			if err == nil {
				err = o.recordRenewal(ctx, node)
			}
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures = append(failures, err)
			} else {
				renewed = append(renewed, node)
			}
			return nil
		})
	}
	_ = group.Wait() // The failures are collected above.
	return renewed, failures
}

// renewControlPlanes waits for no health between them, since etcd has no quorum until most have been renewed.
func (o *Operator) renewControlPlanes(ctx context.Context, vms []machine.VM) (renewed []renewedNode, failures []error) {
	for _, vm := range vms {
		o.Progress(ctx, "renewing the certificates of "+vm.Name.String())
		config, err := kubeadm.Renewal(vm.Mark.Version, vm.Status.Address, o.Cluster.Certificates.Validity.Std())
		var node renewedNode
		if err == nil {
			node, err = o.renew(ctx, vm, config)
		}
		if err != nil {
			failures = append(failures, err)
		} else {
			renewed = append(renewed, node)
		}
	}
	return renewed, failures
}

func (o *Operator) renew(ctx context.Context, vm machine.VM, kubeadmConfig []byte) (renewedNode, error) {
	name := vm.Name.String()
	kubelet, err := o.Identity.Kubernetes.IssueClient("system:node:"+name, "system:nodes", time.Now(), o.Cluster.Certificates.Validity.Std())
	if err != nil {
		return renewedNode{}, fmt.Errorf("%s: %w", name, err)
	}
	renewal := maintenance.Renewal{Node: name, Kubelet: kubelet, KubeadmConfig: kubeadmConfig}
	answer, err := o.Channel.Ask(ctx, vm, renewal.Request())
	if err != nil {
		return renewedNode{}, err
	}
	expiries, err := renewal.Expiries(answer)
	switch {
	case err != nil:
		return renewedNode{}, fmt.Errorf("%s: %w", name, err)
	case time.Now().After(expiries.Kubelet), kubeadmConfig != nil && time.Now().After(expiries.APIServer):
		return renewedNode{}, fmt.Errorf("%s: its clock is far behind; correct that of its host, or network.ntp", name)
	}
	return renewedNode{vm: vm, Expiries: expiries}, nil
}

func (o *Operator) recordRenewals(ctx context.Context, renewed []renewedNode) error {
	for _, node := range renewed {
		if err := o.recordRenewal(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

func (o *Operator) recordRenewal(ctx context.Context, node renewedNode) error {
	vm, err := o.getVM(ctx, node.vm.Name)
	if err != nil {
		return err
	}
	vm.Status.KubeletExpiry = node.Kubelet
	// A control plane gets its first date only once it has been seen to serve.
	if !vm.Status.CertificateExpiry.IsZero() && !node.APIServer.IsZero() {
		vm.Status.CertificateExpiry = node.APIServer
	}
	return o.ClusterVMs.Save(ctx, vm, nil)
}

// warnOfUnrenewed names the nodes that the channel could not be used for.
func (o *Operator) warnOfUnrenewed(vms []machine.VM) (warnings []string) {
	var lacking, off []string
	for _, vm := range vms {
		switch {
		case !vm.HasJoined() || o.Cluster.IsBalancer(vm.Name.Pool):
		case !vm.HasChannel():
			lacking = append(lacking, vm.Name.String())
		case !vm.Runs():
			off = append(off, vm.Name.String())
		}
	}
	if len(lacking) > 0 {
		warnings = append(warnings, "No certificate was renewed on "+strings.Join(lacking, ", ")+", for want of the maintenance channel. "+
			"Run `slipway replace` on each that stays NotReady.")
	}
	if len(off) > 0 {
		warnings = append(warnings, "No certificate was renewed on "+strings.Join(off, ", ")+". Power those VMs on, and update again.")
	}
	return warnings
}
