package vcenter

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vmdk"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// A standalone host cannot clone, so each machine gets a copy of the image's disk before its VM is made.

// maxDiskDescriptor is more than a VMDK descriptor takes. It limits the read of a file that holds the disk's data too.
const maxDiskDescriptor = 64 << 10

func hostDatastores(ctx context.Context, client *vim25.Client) ([]*object.Datastore, error) {
	finder := find.NewFinder(client)
	datacenter, err := finder.DefaultDatacenter(ctx)
	if err != nil {
		return nil, err
	}
	return finder.SetDatacenter(datacenter).DatastoreList(ctx, "*")
}

// describeVMDK takes the size from the disk's descriptor, and chooses the rest.
func describeVMDK(ctx context.Context, client *vim25.Client, source spec.Image) (template machine.Template, err error) {
	var file object.DatastorePath
	file.FromString(source.VMDK)
	all, err := hostDatastores(ctx, client)
	if err != nil {
		return template, err
	}
	datastore, err := pick("datastore", file.Datastore, all, func(d *object.Datastore) (string, string) { return d.Name(), d.Name() })
	if err != nil {
		return template, err
	}
	names, err := listFiles(ctx, datastore, path.Dir(file.Path))
	if err != nil {
		return template, err
	} else if !slices.Contains(names, path.Base(file.Path)) {
		return template, noSuch("disk", file.Path, names)
	}
	body, _, err := datastore.Download(ctx, file.Path, &soap.DefaultDownload)
	if err != nil {
		return template, err
	}
	defer func() { _ = body.Close() }()
	start, err := io.ReadAll(io.LimitReader(body, maxDiskDescriptor))
	if err != nil {
		return template, err
	}
	descriptor, err := vmdk.ParseDescriptor(bytes.NewReader(start))
	if err != nil || bytes.Contains(start, []byte{0}) || descriptor.Capacity() == 0 {
		return template, spec.Problem{
			Message: "is not in the format that ESXi runs",
			Remedy:  "convert it on the host with `vmkfstools -i SOURCE TARGET -d thin`, or use image.ova",
		}
	}
	return machine.Template{
		GuestID: genericGuest, Firmware: cmp.Or(source.Firmware, "bios"), SCSIType: "pvscsi", SCSIControllers: 1, AdapterType: "vmxnet3",
		Disks: []machine.Disk{{GiB: (spec.Size(descriptor.Capacity()) + spec.GiB - 1).GiB(), Thin: true}},
	}, nil
}

// listFiles returns none for a directory that does not exist.
func listFiles(ctx context.Context, datastore *object.Datastore, directory string) (names []string, err error) {
	browser, err := datastore.Browser(ctx)
	if err != nil {
		return nil, err
	}
	result, err := taskResult(ctx, func(ctx context.Context) (*object.Task, error) {
		return browser.SearchDatastore(ctx, datastore.Path(strings.TrimPrefix(path.Clean("/"+directory), "/")),
			&types.HostDatastoreBrowserSearchSpec{MatchPattern: []string{"*"}})
	})
	found, _ := result.(types.HostDatastoreBrowserSearchResults)
	for _, file := range found.File {
		names = append(names, file.GetFileInfo().Path)
	}
	return names, ignoreMissing(err)
}

// copyRootDisk always copies anew, since an existing copy may be incomplete. The machine must have no VM.
func copyRootDisk(ctx context.Context, client *vim25.Client, source, target string, sourceGiB int, size spec.Size) error {
	directory := directoryOf(target)
	err := object.NewFileManager(client).MakeDirectory(ctx, directory.String(), nil, true)
	if err != nil && !fault.Is(err, &types.FileAlreadyExists{}) {
		return err
	}
	if err := deleteDisk(ctx, client, target); err != nil {
		return err
	}
	manager := object.NewVirtualDiskManager(client)
	err = runTask(ctx, func(ctx context.Context) (*object.Task, error) {
		thin := &types.VirtualDiskSpec{DiskType: string(types.VirtualDiskTypeThin), AdapterType: string(types.VirtualDiskAdapterTypeLsiLogic)}
		return manager.CopyVirtualDisk(ctx, source, nil, target, nil, thin, false)
	})
	if err != nil || size.GiB() <= sourceGiB {
		return err
	}
	return runTask(ctx, func(ctx context.Context) (*object.Task, error) {
		return manager.ExtendVirtualDisk(ctx, target, nil, int64(size)>>10, new(false))
	})
}

func deleteDisk(ctx context.Context, client *vim25.Client, file string) error {
	return ignoreMissing(runTask(ctx, func(ctx context.Context) (*object.Task, error) {
		return object.NewVirtualDiskManager(client).DeleteVirtualDisk(ctx, file, nil)
	}))
}

func ignoreMissing(err error) error {
	if fault.Is(err, &types.FileNotFound{}) {
		return nil
	}
	return err
}

// sweepDisks deletes the root disks that have no VM and are not wanted. It spares one whose VM's directory still
// exists, since that VM may only have been unregistered.
func (f *ClusterVMs) sweepDisks(ctx context.Context, client *vim25.Client, wanted func(machine.Name) bool) error {
	vmRefs, err := f.survey(ctx, client, anyName)
	all, listErr := hostDatastores(ctx, client)
	if err := errors.Join(err, listErr); err != nil {
		return err
	}
	directory := machine.DiskDirectory(f.cluster, f.id)
	for _, datastore := range all {
		top, err := listFiles(ctx, datastore, "")
		// One that cannot be read may be another's, and must not stop a destroy.
		if err != nil || !slices.Contains(top, directory) {
			continue
		}
		files, err := listFiles(ctx, datastore, directory)
		for _, file := range files {
			name, ours := machine.ParseName(f.cluster, strings.TrimSuffix(file, ".vmdk"))
			if err == nil && ours && !wanted(name) && !slices.Contains(top, name.String()) &&
				!slices.ContainsFunc(vmRefs, func(s VMRef) bool { return s.Name == name }) {
				err = deleteDisk(ctx, client, datastore.Path(path.Join(directory, file)))
			}
		}
		if err == nil {
			files, err = listFiles(ctx, datastore, directory)
		}
		if err == nil && len(files) == 0 {
			err = ignoreMissing(runTask(ctx, func(ctx context.Context) (*object.Task, error) {
				return object.NewFileManager(client).DeleteDatastoreFile(ctx, datastore.Path(directory), nil)
			}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
