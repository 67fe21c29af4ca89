package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func (r *Recovery) fromKubeconfig(ctx context.Context, project automation.Project) error {
	const needsFile = "a kubeconfig gives the cluster's keys, and not its settings; run this where the stack's file is, or recover from a backup"
	if len(project.Stacks()) == 0 && !project.HasOwnProgram() {
		return errors.New(needsFile)
	}
	lost, err := automation.FindLost(ctx, project, r.request.Stack)
	if err != nil {
		return err
	}
	if !lost.HasFile && !project.HasOwnProgram() {
		return fmt.Errorf("%s has no settings: %s", project.File(lost.Name()), needsFile)
	}
	admin, err := kube.AsAdministrator(ctx, r.request.Kubeconfig)
	if err != nil {
		return err
	}
	if err := r.restoreStack(ctx, lost); err != nil {
		return err
	}
	var node string
	err = r.withStatedVCenter(ctx, func(cluster spec.Cluster, client *vcenter.Client) (err error) {
		r.kit.Cluster = cmp.Or(r.request.Cluster, cluster.Name)
		switch {
		case r.kit.Cluster == "":
			return errors.New("the stack's file does not name the cluster; name it with --cluster")
		case cluster.IsHosted():
			return fmt.Errorf("the control plane of %s is external, so no machine of it has the stack's keys", r.kit.Cluster)
		}
		node, r.kit.Identity.ID, err = findControlPlane(ctx, admin, client, r.kit.Cluster)
		return err
	})
	if err != nil {
		return err
	}
	if project.HasOwnProgram() {
		// The plan refuses any that the program does not declare.
		for _, record := range lost.Records {
			if record.Name() != r.kit.Cluster {
				r.kit.Siblings = append(r.kit.Siblings, record.Name())
			}
		}
	}
	if err := checkHolds(r.Name(), lost.Records, r.kit); err != nil {
		return err
	}
	keys, err := admin.ReadKeys(ctx, node)
	if err != nil {
		return err
	}
	keys.ID = r.kit.Identity.ID
	r.kit.Identity = keys
	if err := checkKeys(ctx, admin, keys); err != nil {
		return fmt.Errorf("the keys on %s do not open the cluster at the kubeconfig's server, which must be its own endpoint: %w", node, err)
	}
	return nil
}

// findControlPlane returns a node to read the keys from, and the cluster's ID from the mark of that node's VM.
func findControlPlane(ctx context.Context, admin *kube.Client, client *vcenter.Client, cluster string) (node, id string, err error) {
	nodes, err := admin.ControlPlanes(ctx)
	if err != nil {
		return "", "", err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	reports, err := client.ReportVMs(ctx, cluster)
	if err != nil {
		return "", "", err
	}
	var vms []machine.VM
	for _, report := range reports {
		vms = append(vms, report.VM)
	}
	vm, err := readyControlPlane(cluster, vms, nodes)
	return vm.Name.String(), vm.Mark.ClusterID, err
}

// readyControlPlane goes by the provider ID, since a cluster in another vCenter may have the same names.
func readyControlPlane(cluster string, vms []machine.VM, nodes map[string]machine.Node) (machine.VM, error) {
	if len(vms) == 0 {
		return machine.VM{}, fmt.Errorf("vCenter shows no VM of a cluster named %s; check the stack's name and its account", cluster)
	}
	own := slices.DeleteFunc(slices.Clone(vms), func(vm machine.VM) bool {
		return !vm.Name.IsControlPlane() || !strings.EqualFold(nodes[vm.Name.String()].ProviderID, vm.ProviderID())
	})
	if len(own) == 0 {
		return machine.VM{}, fmt.Errorf("the kubeconfig leads to another cluster: none of its control planes is a VM of %s; "+
			"check its current context", cluster)
	}
	ready := slices.IndexFunc(own, func(vm machine.VM) bool { return vm.PoweredOn && nodes[vm.Name.String()].Ready })
	if ready < 0 {
		return machine.VM{}, fmt.Errorf("no control plane of %s is Ready, so none can give its keys; recover from a backup", cluster)
	}
	return own[ready], nil
}

// checkKeys signs in to the API and to etcd with certificates that the keys have signed.
func checkKeys(ctx context.Context, admin *kube.Client, keys pki.Identity) error {
	api, err := admin.WithKeys(keys)
	if err != nil {
		return err
	}
	members, err := etcd.New(api, keys.Etcd)
	if err != nil {
		return err
	}
	_, err = wait.Value(ctx, askTimeout, members.Members)
	return err
}
