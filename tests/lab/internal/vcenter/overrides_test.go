package vcenter

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

func TestImportsAndClonesRunTogether(t *testing.T) {
	const pairs = 10
	f := newFixture(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	pool := object.NewResourcePool(f.api.Client, f.inventory.pool.Reference())
	var group errgroup.Group
	for i := range pairs {
		group.Go(func() error { return f.wait(f.startClone(fmt.Sprint("clone", i), extraConfig())) })
		group.Go(func() error {
			lease, err := pool.ImportVApp(ctx, &types.VirtualMachineImportSpec{ConfigSpec: types.VirtualMachineConfigSpec{
				Name: fmt.Sprint("import", i), Files: &types.VirtualMachineFileInfo{VmPathName: "[" + site.Datastore + "]"},
			}}, f.inventory.templates, nil)
			if err == nil {
				_, err = lease.Wait(ctx, nil)
			}
			return err
		})
	}
	f.check(group.Wait())
	if vms := f.VMs(); len(vms) != 2*pairs {
		t.Errorf("there are %d VMs, want %d", len(vms), 2*pairs)
	}
}
