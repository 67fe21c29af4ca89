package lifecycle

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const concurrentDestroys = 8

// Teardown destroys every VM of a cluster. It is the only way in which the last etcd member goes.
func Teardown(ctx context.Context, fleet Fleet, progress func(string)) error {
	vms, err := fleet.List(ctx, Everything)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(concurrentDestroys)
	var done atomic.Int64
	for _, vm := range vms {
		group.Go(func() error {
			err := fleet.Destroy(ctx, vm)
			if err == nil {
				progress(fmt.Sprintf("destroyed %d of %d VMs", done.Add(1), len(vms)))
			}
			return err
		})
	}
	return group.Wait()
}
