package vcenter

import (
	"context"
	"time"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/methods"
)

// Now reads vCenter's clock.
func (f *ClusterVMs) Now(ctx context.Context) (now time.Time, err error) {
	err = f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		current, err := methods.GetCurrentTime(ctx, client)
		if err == nil {
			now = *current
		}
		return err
	})
	return now, err
}
