package vcenter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// StageImage prepares the image that a machine is made from. It returns the UUID of an OVA's template. On a
// standalone host it also makes the machine's root disk.
func (f *ClusterVMs) StageImage(ctx context.Context, cluster spec.Cluster, name machine.Name, staging machine.Staging) (uuid string, err error) {
	pool, _ := cluster.Pool(name.Pool)
	pool = pool.At(name.Index)
	err = f.client.doWithin(ctx, transferTimeout, func(ctx context.Context, client *vim25.Client) (err error) {
		var template machine.Template
		disk := pool.Image.VMDK
		if disk != "" {
			template, err = describeVMDK(ctx, client, pool.Image)
		} else {
			template, disk, err = f.stageOVA(ctx, client, cluster, pool.Image, staging)
		}
		uuid = template.UUID
		if err != nil || !staging.Standalone {
			return err
		}
		return copyRootDisk(ctx, client, disk, machine.Site{Staging: &staging}.RootDisk(name.String()), template.Disks[0].GiB, pool.Disk)
	})
	if err != nil {
		field := cluster.FieldOf(pool, pool.Image.Setting())
		if problem, ok := errors.AsType[spec.Problem](err); ok && problem.Field == "" {
			problem.Field = field
			return "", problem
		}
		return "", fmt.Errorf("%s: %w", field, err)
	}
	return uuid, nil
}

// stageOVA lets one machine import, while the others wait. It also returns the first disk's path.
func (f *ClusterVMs) stageOVA(
	ctx context.Context, client *vim25.Client, cluster spec.Cluster, source spec.Image, staging machine.Staging,
) (machine.Template, string, error) {
	f.importMu.Lock()
	defer f.importMu.Unlock()
	one, err := f.importOVA(ctx, client, cluster, source, staging)
	if err != nil {
		return machine.Template{}, "", err
	}
	var found mo.VirtualMachine
	if err := one.vm.Properties(ctx, one.vm.Reference(), []string{"config.uuid", "config.hardware.device"}, &found); err != nil {
		return machine.Template{}, "", err
	}
	if found.Config != nil {
		for _, disk := range disksOf(found.Config.Hardware.Device) {
			if backing, ok := disk.Backing.(types.BaseVirtualDeviceFileBackingInfo); ok {
				one.Template.UUID = found.Config.Uuid
				return *one.Template, backing.GetVirtualDeviceFileBackingInfo().FileName, nil
			}
		}
	}
	return machine.Template{}, "", fmt.Errorf("its import %s has no disk; delete that in vSphere", one.Name)
}

// DeleteUnusedImages deletes the imports that no pool uses, and the root disks that never got a VM and never will.
func (f *ClusterVMs) DeleteUnusedImages(ctx context.Context, pools []spec.Pool, wanted func(machine.Name) bool) error {
	return f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		all, err := f.imports(ctx, client)
		for name, one := range all {
			if err == nil &&
				!slices.ContainsFunc(pools, func(p spec.Pool) bool { return name == machine.ImportName(f.cluster, f.id, p.Image) }) {
				err = f.destroyImport(ctx, one)
			}
		}
		if err != nil || client.IsVC() {
			return err
		}
		return f.sweepDisks(ctx, client, wanted)
	})
}

func (p *zonePool) planStaging() {
	if p.pool.Image.OVA == "" && p.pool.Image.VMDK == "" || p.resourcePool == nil || p.datastore == nil || p.networks[0] == nil {
		return
	}
	p.site.Staging = &machine.Staging{
		Standalone: !p.client.IsVC(), ResourcePoolID: p.resourcePool.id(), FolderID: p.folder.id(),
		DatastoreID: p.datastore.id(), Datastore: p.datastore.name, Network: p.networks[0].ref.String(),
		Directory: machine.DiskDirectory(p.Cluster.Name, p.ID),
	}
	if len(p.hosts) > 0 {
		p.site.Staging.HostID = p.hosts[0].Self.Value
	}
}
