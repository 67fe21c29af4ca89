package vcenter

import (
	"context"
	"fmt"
	"strconv"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"

	"github.com/slipway/slipway/internal/plan/machine"
)

// VMReport is a machine's VM with its drift.
type VMReport struct {
	machine.VM
	// Deviations say how the VM differs from how it was made.
	Deviations []string
}

// ReportVMs returns the VMs that carry the mark of a cluster by this name.
func (c *Client) ReportVMs(ctx context.Context, cluster string) (reports []VMReport, err error) {
	vms, err := c.ClusterVMs(cluster, "").find(ctx, anyName, func(mark machine.Mark) bool { return mark.Cluster == cluster })
	if err != nil {
		return nil, err
	}
	err = c.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		reports = nil
		for _, vm := range vms {
			var found mo.VirtualMachine
			ref := reference("VirtualMachine", vm.Ref)
			if err := property.DefaultCollector(client).RetrieveOne(ctx, ref, []string{"name", "summary.config"}, &found); err == nil {
				reports = append(reports, VMReport{vm, deviations(vm, found)})
			} else if !isGone(err) {
				return err
			}
		}
		return nil
	})
	return reports, err
}

func deviations(vm machine.VM, found mo.VirtualMachine) (list []string) {
	note := func(differs bool, text string) {
		if differs {
			list = append(list, text)
		}
	}
	cpus, memory := strconv.Itoa(int(found.Summary.Config.NumCpu)), strconv.Itoa(int(found.Summary.Config.MemorySizeMB))
	note(vm.Disconnected, "its host is not connected")
	note(!vm.PoweredOn, "it is powered off")
	note(found.Name != vm.Name.String(), fmt.Sprintf("it has been renamed to %q", found.Name))
	note(cpus != vm.Mark.Shape["cpus"], fmt.Sprintf("it has %s CPUs, and was made with %s", cpus, vm.Mark.Shape["cpus"]))
	note(memory != vm.Mark.Shape["memory"], fmt.Sprintf("it has %s MiB of memory, and was made with %s", memory, vm.Mark.Shape["memory"]))
	return list
}
