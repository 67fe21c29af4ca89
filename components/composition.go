package components

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
)

// Pulumi does not say when a program has declared all that it will, so a part that is missing is told by the time.
var (
	compositionDeadline = 30 * time.Second
	// compositionPause lets a program go on to declare a part twice.
	compositionPause = time.Second
)

const (
	controlPlanePart = "the ControlPlane"
	addonsPart       = "the Addons"
)

func poolPart(pool string) string { return "the WorkerPool " + pool }

// partNames are the logical names under which a cluster's releases and objects are in state.
type partNames struct{ controlPlane, addons string }

// wholeCluster is the key under which NewCluster gives its partNames to the Foundation. It declares every part, and its
// hooks may wait for the planner meanwhile.
type wholeCluster struct{}

// composition follows which parts of a cluster a program has declared. The planner waits for all, and so does every change.
type composition struct {
	mu       sync.Mutex
	names    partNames
	missing  map[string]bool
	declared map[string]bool
	mistake  error
	// settled is closed once nothing is missing.
	settled chan struct{}

	contents pulumi.Output
	// members are what the removal waits for.
	members []pulumi.Resource
	// removal also has the end of the update, which follows it.
	removal pulumix.Output[[]pulumi.Resource]
}

func (f *Foundation) compose(ctx *pulumi.Context, name string) *composition {
	c := &composition{names: partNames{addons: name}, missing: map[string]bool{controlPlanePart: true}, declared: map[string]bool{}, settled: make(chan struct{})}
	for _, pool := range f.Spec.Workers() {
		c.missing[poolPart(pool.Name)] = true
	}
	if len(f.Spec.Addons) > 0 {
		c.missing[addonsPart] = true
	}
	c.contents = f.contents(ctx, c)
	return c
}

// begin refuses a part that has been declared before.
func (c *composition) begin(part string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.declared[part] {
		c.mistake = fmt.Errorf("the program declares %s twice; declare it once for each Foundation", part)
		return c.mistake
	}
	c.declared[part] = true
	return nil
}

// include makes the end of the update wait for a resource that nothing else does.
func (c *composition) include(member pulumi.Resource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members = append(c.members, member)
}

// end notes that a part is declared. The removal follows the last.
func (c *composition) end(ctx *pulumi.Context, controlPlane *ControlPlane, part, name string, members ...pulumi.Resource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members = append(c.members, members...)
	switch part {
	case controlPlanePart:
		c.names.controlPlane = name
	case addonsPart:
		c.names.addons = name
	}
	last := c.missing[part] && len(c.missing) == 1
	delete(c.missing, part)
	if last {
		members := slices.Clone(c.members)
		c.removal = controlPlane.declareEnd(ctx, members, controlPlane.declareRemoval(ctx, c.names.controlPlane, members))
		close(c.settled)
	}
}

func (c *composition) isComplete() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.missing) == 0
}

// await returns once the program is known to declare each part once.
func (c *composition) await(ctx *pulumi.Context) (partNames, error) {
	if names, whole := ctx.Value(wholeCluster{}).(partNames); whole {
		return names, nil
	}
	select {
	case <-c.settled:
		time.Sleep(compositionPause)
	case <-time.After(compositionDeadline):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mistake == nil && len(c.missing) > 0 {
		c.mistake = fmt.Errorf("the Spec asks for %s, which the program has not declared within %s of the Foundation, so nothing was changed; "+
			"declare each part before you wait for any output, or take it out of the Spec",
			strings.Join(slices.Sorted(maps.Keys(c.missing)), " and "), compositionDeadline)
	}
	return c.names, c.mistake
}
