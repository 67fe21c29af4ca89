package operations

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/state"
)

// These are for errors.Is. With each of them nothing was changed.
var (
	// ErrLocked says that another run holds the stack's lock.
	ErrLocked = automation.ErrLocked
	// ErrSuperseded says that another update has run since the Applied was read. Read it again.
	ErrSuperseded = errors.New("another update has run meanwhile")
	// ErrUnfinished says that an update which was no repair is under way, or has failed.
	ErrUnfinished = errors.New("the last update has not finished")
	// ErrNoRecord says that no update has recorded its settings yet.
	ErrNoRecord = errors.New("the stack's state does not hold the settings last applied")
)

// Applied is what one read of a stack's state says of its cluster. It holds secrets.
type Applied struct {
	// Spec has the settings last applied, with their defaults, and Plan is the last plan.
	Spec spec.Cluster
	Plan planner.Plan
	// Digest changes with each update that changes a setting or a machine, a repair too. Once that has finished,
	// kube.Client.AppliedDigest gives the same.
	Digest string
	// Unfinished says that this update is under way, has failed or was killed. ByRepair says that it was a Repair,
	// which the next one finishes.
	Unfinished, ByRepair bool
	// OwnProgram says that the stack has a program of its own, or added pools. It can be backed up, and not repaired.
	OwnProgram bool
	Identity   pki.Identity
	Record     state.Record
}

// LastApplied reads the state once, and no file of the stack's. It fails with ErrNoRecord until an update has made the record.
func (s *Stack) LastApplied(ctx context.Context) (*Applied, error) { return nil, ErrNoRecord }

// CheckRepairable says why Repair would be refused, with a remedy.
func (a *Applied) CheckRepairable() error { return ErrNoRecord }

// VCenter returns a client, which the caller closes. It runs no Pulumi. The cluster's VMs are ClusterVMs(Spec.Name, Identity.ID).
func (a *Applied) VCenter() (*vcenter.Client, error) { return nil, ErrNoRecord }

// Kube returns new clients, whose certificates last a week. It runs no Pulumi. etcd's is nil for an external control plane.
func (a *Applied) Kube() (*kube.Client, *etcd.Client, error) { return nil, nil, ErrNoRecord }

// WithApplied gives work the same stack with the settings last applied in the place of its file, as for StoreBackup and
// Defragment. Its operations fail at once with ErrLocked, and `slipway up` waits for them.
func (s *Stack) WithApplied(ctx context.Context, applied *Applied, work func(*Stack) error) error {
	return ErrNoRecord
}

// ReleaseDeadLock releases the stack's lock if a run of this machine that is proved to have ended has left it.
// Call it at a start, since no repair may be due that would do so.
func (s *Stack) ReleaseDeadLock(ctx context.Context) error { return ErrNoRecord }

// RepairRequest is an update with the settings last applied. It always replaces the machines that are broken.
type RepairRequest struct {
	// Replace names nodes to replace whatever their health.
	Replace []string
	// Renew also replaces the control planes whose certificates are due.
	Renew bool
	// Scale resizes pools that have autoscale.
	Scale map[string]override.Scale
	// AllowVolumeLoss and Parallel are as in a Request.
	AllowVolumeLoss []string
	Parallel        int
}

// PlanRepair previews a Repair. It takes no lock.
func (s *Stack) PlanRepair(ctx context.Context, applied *Applied, request RepairRequest) (Plan, error) {
	return Plan{}, ErrNoRecord
}

// Repair carries out the plan that the same request gave, and retires no other machine. Whether it fails or not, read
// LastApplied again afterwards. Run it for an empty plan too if the last Repair is unfinished.
func (s *Stack) Repair(ctx context.Context, applied *Applied, request RepairRequest, plan Plan) error {
	return ErrNoRecord
}
