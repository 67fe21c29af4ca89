package spectest

import (
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

func TestAnEditIsKeptAndGetsItsDefaults(t *testing.T) {
	c := Cluster(t, Pool("gpu", func(p *spec.WorkerPool) { p.CPUs = 8 }))
	if pool := c.WorkerPools["gpu"]; pool.CPUs != 8 || pool.Memory == 0 {
		t.Errorf("got %+v, want 8 CPUs and the default memory", pool)
	}
}
