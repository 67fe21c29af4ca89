package provider

import (
	"context"
	"time"
)

// exposesFlags tells whether every node can read the control plane's flags, as in a cluster that the first release built.
// A cluster that does not answer is for the plan to report.
func (c *cluster) exposesFlags(ctx context.Context) bool {
	if c.kube == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	exposed, _ := c.kube.ExposesFlags(ctx)
	return exposed
}

func (c *cluster) hideFlags(ctx context.Context) error {
	if c.kube == nil {
		return nil
	}
	return c.kube.HideFlags(ctx)
}
