package vcenter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/spec"
)

// Grant is what the account needs on one object.
type Grant struct {
	// Kind is such as "datastore".
	Kind       string   `json:"kind"`
	Path       string   `json:"path"`
	Privileges []string `json:"privileges"`
	// Optional says that Slipway does without it, and warns.
	Optional bool `json:"optional,omitempty"`

	// ref is zero for what cannot be asked about.
	ref    types.ManagedObjectReference
	strict bool
}

func each(prefix string, names ...string) []string {
	for i, name := range names {
		names[i] = prefix + name
	}
	return names
}

// onEveryVM is what it takes to configure, run and destroy a machine, however it was made.
var onEveryVM = each("VirtualMachine.",
	"Config.AddNewDisk", "Config.AddRemoveDevice", "Config.AdvancedConfig", "Config.Annotation", "Config.CPUCount", "Config.DiskExtend",
	"Config.EditDevice", "Config.Memory", "Config.RemoveDisk", "Config.Resource", "Config.Settings", "Config.SwapPlacement",
	"Interact.PowerOff", "Interact.PowerOn", "Inventory.Delete")

const (
	createVM       = "VirtualMachine.Inventory.Create"
	createFromVM   = "VirtualMachine.Inventory.CreateFromExisting"
	deployTemplate = "VirtualMachine.Provisioning.DeployTemplate"
	importOVF      = "VApp.Import"
)

func (p *part) listGrants() {
	folder := func(privileges ...string) { p.need(folders.word, p.folder, privileges...) }
	pool := func(privileges ...string) { p.need(resourcePools.word, p.resourcePool, privileges...) }
	folder(onEveryVM...)
	pool("Resource.AssignVMToPool")
	p.need(datastores.word, p.datastore, "Datastore.AllocateSpace")
	for _, network := range p.networks {
		p.need(networks.word, network, "Network.Assign")
	}
	if p.pool.Image.OVA != "" {
		folder(createVM, importOVF)
		pool(importOVF)
	}
	if !p.client.IsVC() {
		folder(createVM, "VirtualMachine.Config.AddExistingDisk")
		p.need(datastores.word, p.datastore, "Datastore.Browse", "Datastore.FileManagement")
		return
	}

	// The plugin reads every VM's storage policy.
	p.need("vCenter", &entity{ref: p.client.ServiceContent.RootFolder, path: "/"}, "StorageProfile.View")
	folder(createFromVM)
	switch {
	case p.pool.Image.OVA != "":
		folder(deployTemplate, "VirtualMachine.Provisioning.MarkAsTemplate")
	case p.pool.Image.Library != "":
		// Libraries have global permissions, and reading the item has tried them.
		p.need("global", &entity{path: "content libraries"}, "ContentLibrary.DownloadSession", "ContentLibrary.ReadStorage")
		if p.image.vm == nil {
			folder(createVM)
			pool(importOVF)
		}
	case p.image.isTemplate:
		p.need(templates.word, p.image.vm, deployTemplate)
	default:
		p.need(templates.word, p.image.vm, "VirtualMachine.Provisioning.Clone")
	}
	if len(p.pool.Placement.Tags) > 0 {
		p.need("global", &entity{path: "tags"}, "InventoryService.Tagging.AttachTag")
		folder("InventoryService.Tagging.ObjectAttachable")
	}
	if p.migrates {
		folder("Resource.ColdMigrate", "Resource.HotMigrate")
	}
	if p.compute != nil && p.compute.enabled && p.Cluster.KeepsApart(p.pool) {
		p.grant(Grant{Kind: computes.word, Path: p.compute.path, Privileges: []string{editCluster}, Optional: true})
	}
}

func (p *part) need(kind string, on *entity, privileges ...string) {
	if on != nil {
		p.grant(Grant{Kind: kind, Path: on.path, Privileges: privileges, ref: on.ref, strict: p.strict})
	}
}

func (p *preflight) grant(more Grant) {
	i := slices.IndexFunc(p.Role, func(g Grant) bool { return g.ref == more.ref && g.Path == more.Path })
	if i < 0 {
		i, p.Role = len(p.Role), append(p.Role, more)
	}
	p.Role[i].Privileges = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Role[i].Privileges, more.Privileges))))
	p.Role[i].strict = p.Role[i].strict || more.strict
}

func (p *preflight) checkPrivileges(ctx context.Context) error {
	for _, part := range p.parts {
		part.listGrants()
	}
	asked := slices.DeleteFunc(slices.Clone(p.Role), func(g Grant) bool { return g.ref.Value == "" })
	lacks, err := lacking(ctx, p.client, asked)
	for _, g := range lacks {
		p.problems(g.strict).Add(spec.UserField, fmt.Sprintf("lacks %s on the %s %s", strings.Join(g.Privileges, ", "), g.Kind, g.Path),
			"add that to its role there; `slipway doctor` prints the least role")
	}
	return err
}

// lacking returns what the session does not hold of each grant.
func lacking(ctx context.Context, client *vim25.Client, grants []Grant) (lacks []Grant, err error) {
	current, err := session.NewManager(client).UserSession(ctx)
	if err != nil {
		return nil, err
	} else if current == nil {
		return nil, task.Error{LocalizedMethodFault: &types.LocalizedMethodFault{Fault: &types.NotAuthenticated{}}}
	}
	for _, g := range grants {
		answer, err := methods.HasPrivilegeOnEntities(ctx, client, &types.HasPrivilegeOnEntities{
			This: *client.ServiceContent.AuthorizationManager, Entity: []types.ManagedObjectReference{g.ref}, SessionId: current.Key, PrivId: g.Privileges,
		})
		if err != nil {
			return nil, err
		}
		lack := g
		lack.Privileges = nil
		for _, entity := range answer.Returnval {
			for _, privilege := range entity.PrivAvailability {
				if !privilege.IsGranted {
					lack.Privileges = append(lack.Privileges, privilege.PrivId)
				}
			}
		}
		if lack.Privileges != nil {
			lacks = append(lacks, lack)
		}
	}
	return lacks, nil
}
