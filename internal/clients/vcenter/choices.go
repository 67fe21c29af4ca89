package vcenter

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
)

// Choices are the names that a stack file can give.
type Choices struct {
	Standalone bool
	// All but Datacenters list what is in the datacenter that was asked about.
	Datacenters, Clusters, Datastores, Networks []string
	// Folders are paths from the top VM folder, which is not among them.
	Folders []string
	// Templates include the powered-off VMs that are Kubernetes images.
	Templates []string
	// Versions has the Kubernetes version of each template that states one.
	Versions map[string]spec.Version
}

// Choices lists what the account can see. An object whose name is ambiguous is given by its ID. An empty datacenter is
// the only one.
func (c *Client) Choices(ctx context.Context, datacenter string) (choices Choices, err error) {
	err = c.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		inv, err := readInventory(ctx, client)
		if err != nil {
			return err
		}
		choices = Choices{Standalone: !client.IsVC(), Datacenters: inv.names(datacenters, nil)}
		scope, unclear := inv.find(datacenters, nil, datacenter)
		if unclear != nil {
			return nil
		}
		choices.Clusters = inv.names(computes, scope)
		choices.Datastores = inv.names(datastores, scope)
		for _, add := range []func(context.Context, *vim25.Client, inventory, *entity) error{
			choices.addNetworks, choices.addFolders, choices.addTemplates,
		} {
			if err := add(ctx, client, inv, scope); err != nil {
				return err
			}
		}
		return nil
	})
	return choices, err
}

func (inv inventory) names(k kind, under *entity) (names []string) {
	for _, e := range inv.list(k, under) {
		names = append(names, inv.uniqueName(k, under, e, e.name))
	}
	return names
}

// uniqueName returns the name if it finds just this object, and else the ID.
func (inv inventory) uniqueName(k kind, under, e *entity, name string) string {
	if found, _ := inv.find(k, under, name); found != e {
		return e.id()
	}
	return name
}

func (c *Choices) addNetworks(ctx context.Context, client *vim25.Client, inv inventory, datacenter *entity) error {
	groups, err := retrieveAll(ctx, client, []string{portGroupType}, []string{uplinkProperty})
	for _, network := range inv.list(networks, datacenter) {
		isUplink := func(g types.ObjectContent) bool { return g.Obj == network.ref && valueOf[bool](g, uplinkProperty) }
		if !slices.ContainsFunc(groups, isUplink) {
			c.Networks = append(c.Networks, inv.uniqueName(networks, datacenter, network, network.name))
		}
	}
	return err
}

func (c *Choices) addFolders(ctx context.Context, client *vim25.Client, inv inventory, datacenter *entity) error {
	top, err := inv.topFolder(ctx, client, datacenter)
	if top == nil {
		return err
	}
	for _, folder := range inv.list(folders, top) {
		if folder != top {
			c.Folders = append(c.Folders, inv.uniqueName(folders, top, folder, strings.TrimPrefix(folder.path, top.path+"/")))
		}
	}
	return nil
}

// builtName is how the Kubernetes image builder names the VM that it leaves behind, which has no vApp properties.
var builtName = regexp.MustCompile(`-kube-v\d+\.\d+\.\d+`)

func (c *Choices) addTemplates(ctx context.Context, client *vim25.Client, inv inventory, datacenter *entity) error {
	properties := []string{"config.template", "config.vAppConfig", "runtime.powerState", markProperty, importProperty}
	vms, err := retrieveAll(ctx, client, templates.types, properties)
	byRef := map[types.ManagedObjectReference]types.ObjectContent{}
	for _, vm := range vms {
		byRef[vm.Obj] = vm
	}
	c.Versions = map[string]spec.Version{}
	for _, e := range inv.list(templates, datacenter) {
		vm := byRef[e.ref]
		vApp := valueOf[types.VmConfigInfo](vm, "config.vAppConfig")
		version := statedVersion(vApp.Property)
		off := valueOf[types.VirtualMachinePowerState](vm, "runtime.powerState") == types.VirtualMachinePowerStatePoweredOff
		// A machine inherits its image's properties.
		built := off && markOf(vm) == "" && (!version.IsZero() || builtName.MatchString(e.name))
		// An import goes when its own cluster is done with it.
		imported := valueOf[types.OptionValue](vm, importProperty).Value != nil
		if imported || !built && !valueOf[bool](vm, "config.template") {
			continue
		}
		name := inv.uniqueName(templates, datacenter, e, e.name)
		c.Templates = append(c.Templates, name)
		if !version.IsZero() {
			c.Versions[name] = version
		}
	}
	return err
}
