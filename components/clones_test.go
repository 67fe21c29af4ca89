package components_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

// slowClones counts the workers' VMs that are being made.
type slowClones struct {
	failure error

	counting        sync.Mutex
	now, most, seen int
}

func (s *slowClones) count(n int) {
	s.counting.Lock()
	defer s.counting.Unlock()
	s.now += n
	s.most, s.seen = max(s.most, s.now), s.seen+max(n, 0)
}

func (s *slowClones) making(args pulumi.MockResourceArgs) error {
	if args.TypeToken != vmType || strings.HasPrefix(args.Name, "c.cp-") {
		return nil
	}
	s.count(1)
	defer s.count(-1)
	time.Sleep(300 * time.Millisecond)
	return s.failure
}

func (s *slowClones) build(t *testing.T) error {
	settings := spectest.Cluster(t, func(c *components.Spec) {
		c.Bootstrap.ConcurrentClones = 2
		c.WorkerPools = map[string]spec.WorkerPool{"a": {Machines: spec.Machines{Replicas: new(3)}}, "b": {Machines: spec.Machines{Replicas: new(3)}}}
	})
	_, err := (&engine{making: s.making}).tryCluster(t, &components.ClusterArgs{Spec: settings})
	return err
}

func TestAllPoolsShareOneBoundOnClones(t *testing.T) {
	s := new(slowClones)
	must.Succeed(t, s.build(t))
	if s.most != 2 || s.seen != 6 {
		t.Errorf("%d VMs were made, %d at once; want 6 and 2", s.seen, s.most)
	}
}

func TestAFailedClonePassesItsTurnOn(t *testing.T) {
	s := &slowClones{failure: errors.New("the datastore is full")}
	must.Fail(t, s.build(t), "the datastore is full")
	if s.seen != 6 {
		t.Errorf("%d VMs were tried, want 6", s.seen)
	}
}
