package vcenter

import (
	"context"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

const editCluster = "Host.Inventory.EditCluster"

// drs is a compute resource's DRS configuration. A single host has none.
type drs struct {
	owner types.ManagedObjectReference
	// automatic is set if it moves VMs without asking.
	enabled, automatic bool
	hostCount          int
	rules              []types.BaseClusterRuleInfo
}

func readDRS(ctx context.Context, client *vim25.Client, owner types.ManagedObjectReference) (drs, error) {
	read := drs{owner: owner, hostCount: 1}
	if owner.Type != "ClusterComputeResource" {
		return read, nil
	}
	var found mo.ClusterComputeResource
	err := property.DefaultCollector(client).RetrieveOne(ctx, owner, []string{"configurationEx", "host"}, &found)
	if config, ok := found.ConfigurationEx.(*types.ClusterConfigInfoEx); ok {
		read.enabled = isSet(config.DrsConfig.Enabled)
		read.automatic = config.DrsConfig.DefaultVmBehavior == types.DrsBehaviorFullyAutomated
		read.hostCount = len(found.Host)
		read.rules = config.Rule
	}
	return read, err
}

// ruleObstacle says why there can be no anti-affinity rule for this many VMs, or "" if there can.
func (d drs) ruleObstacle(ctx context.Context, client *vim25.Client, vms int) (string, error) {
	switch {
	case d.hostCount < vms:
		// Such a rule could keep one of them from starting.
		return fmt.Sprintf("there are %d of them and fewer hosts", vms), nil
	case !d.enabled:
		return "DRS is off", nil
	}
	if allowed, err := d.mayEdit(ctx, client); allowed || err != nil {
		return "", err
	}
	return "the account lacks " + editCluster + ", as on VMware Cloud", nil
}

func (d drs) mayEdit(ctx context.Context, client *vim25.Client) (bool, error) {
	lacks, err := missingPrivileges(ctx, client, d.owner, []string{editCluster})
	return err == nil && len(lacks) == 0, err
}

// changes returns what makes the named rule hold just these VMs, or removes it if it cannot.
func (d drs) changes(
	ctx context.Context, client *vim25.Client, name string, vms []types.ManagedObjectReference,
) ([]types.ClusterRuleSpec, error) {
	var old *types.ClusterAntiAffinityRuleSpec
	for _, rule := range d.rules {
		if rule, ok := rule.(*types.ClusterAntiAffinityRuleSpec); ok && rule.Name == name {
			old = rule
		}
	}
	wanted := len(vms) > 1
	if wanted {
		ruleObstacle, err := d.ruleObstacle(ctx, client, len(vms))
		if err != nil {
			return nil, err
		}
		wanted = ruleObstacle == ""
	}
	rule := &types.ClusterAntiAffinityRuleSpec{
		ClusterRuleInfo: types.ClusterRuleInfo{Name: name, Enabled: new(true), UserCreated: new(true)},
		Vm:              vms,
	}
	change := types.ClusterRuleSpec{Info: rule}
	switch {
	case old == nil && wanted:
		change.Operation = types.ArrayUpdateOperationAdd
	case old == nil:
		return nil, nil
	case !wanted:
		// An account that has lost the right must still be able to do all else.
		if allowed, err := d.mayEdit(ctx, client); !allowed {
			return nil, err
		}
		change.Info = nil
		change.Operation = types.ArrayUpdateOperationRemove
		change.RemoveKey = old.Key
	case len(old.Vm) == len(vms) &&
		!slices.ContainsFunc(vms, func(vm types.ManagedObjectReference) bool { return !slices.Contains(old.Vm, vm) }):
		return nil, nil
	default:
		// An administrator may have turned it off for a host's maintenance.
		change.Operation = types.ArrayUpdateOperationEdit
		rule.Key = old.Key
		rule.RuleUuid = old.RuleUuid
		rule.Enabled = old.Enabled
	}
	return []types.ClusterRuleSpec{change}, nil
}

// SyncAntiAffinityRule keeps one anti-affinity rule for a pool's VMs in each compute cluster that can have one, and removes the
// rule from all others. It tells whether anything has to change. In a preview it changes nothing.
func (f *ClusterVMs) SyncAntiAffinityRule(ctx context.Context, pool string, vms []machine.VM, preview bool) (changed bool, err error) {
	f.ruleMu.Lock()
	defer f.ruleMu.Unlock()
	err = f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		if !client.IsVC() {
			return nil
		}
		members, err := byCluster(ctx, client, vms)
		if err != nil {
			return err
		}
		clusters, err := retrieveAll(ctx, client, []string{"ClusterComputeResource"}, []string{"name"})
		if err != nil {
			return err
		}
		for _, cluster := range clusters {
			scheduler, err := readDRS(ctx, client, cluster.Obj)
			if isDenied(err) {
				// vCenter lists what is above any object that the account can see. It can have made no rule there.
				continue
			} else if err != nil {
				return err
			}
			changes, err := scheduler.changes(ctx, client, machine.RuleName(f.cluster, f.id, pool), members[cluster.Obj])
			changed = changed || len(changes) > 0
			if err == nil && len(changes) > 0 && !preview {
				err = runTask(ctx, func(ctx context.Context) (*object.Task, error) {
					return object.NewComputeResource(client, cluster.Obj).Reconfigure(ctx,
						&types.ClusterConfigSpecEx{RulesSpec: changes}, true)
				})
			}
			if err != nil {
				return fmt.Errorf("changing the anti-affinity rule in %s: %w", valueOf[string](cluster, "name"), err)
			}
		}
		return nil
	})
	return changed, err
}

func byCluster(
	ctx context.Context, client *vim25.Client, vms []machine.VM,
) (map[types.ManagedObjectReference][]types.ManagedObjectReference, error) {
	members := map[types.ManagedObjectReference][]types.ManagedObjectReference{}
	for _, vm := range vms {
		ref := reference("VirtualMachine", vm.Ref)
		var found mo.ResourcePool
		pool, err := object.NewVirtualMachine(client, ref).ResourcePool(ctx)
		if err == nil {
			err = pool.Properties(ctx, pool.Reference(), []string{"owner"}, &found)
		}
		if err == nil {
			members[found.Owner] = append(members[found.Owner], ref)
		} else if !isGone(err) && !isDenied(err) {
			return nil, err
		}
	}
	return members, nil
}
