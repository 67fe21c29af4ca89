// Package pipeline has the operations of the slipway command, for programs that run them themselves. They work on the
// same stacks and state as plain Pulumi, whose CLI must be on PATH. The project's root is the working directory.
package pipeline

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/slipway/slipway/internal/cli/operations"
	"github.com/slipway/slipway/internal/config/override"
)

// What the operations take.
type (
	// Options say where a stack is, and who hears of its progress.
	Options = operations.Options
	// Event is news of an operation.
	Event = operations.Event
	// Request is an update, beyond what the stack's settings say.
	Request = operations.Request
	// Scale is a size for one pool, in a Request.
	Scale = override.Scale
	// Access says whom a kubeconfig is for.
	Access = operations.Access
	// Verification says which backup to verify.
	Verification = operations.Verification
)

// What the operations return. Each is also the command's output with --json.
type (
	Plan         = operations.Plan
	Change       = operations.Change
	Action       = operations.Action
	DestroyPlan  = operations.DestroyPlan
	Status       = operations.Status
	Drift        = operations.Drift
	Diagnosis    = operations.Diagnosis
	Snapshot     = operations.Snapshot
	BackupList   = operations.BackupList
	StoredBackup = operations.StoredBackup
	BackupStatus = operations.BackupStatus
)

// The actions of a Change.
const (
	Add     = operations.Add
	Replace = operations.Replace
	Remove  = operations.Remove
	Resume  = operations.Resume
)

// Stack is one environment. It runs one operation at a time. An operation whose context ends stops cleanly.
type Stack struct{ stack *operations.Stack }

// Open finds a stack. An empty name is the selected one, or else the only one that has a file.
func Open(ctx context.Context, name string, options Options) (*Stack, error) {
	stack, err := operations.Open(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return &Stack{stack}, nil
}

// Name is the name that Open was given, or has chosen.
func (s *Stack) Name() string { return s.stack.Name() }

// Plan previews an update of the project's program, or of Slipway's own if the project has none.
func (s *Stack) Plan(ctx context.Context, request Request) (Plan, error) {
	return s.stack.Plan(ctx, request)
}

// Up carries out the plan that the same request gave. It retires no machine that the plan does not name.
func (s *Stack) Up(ctx context.Context, request Request, plan Plan) error {
	return s.stack.Up(ctx, request, plan)
}

// AwaitHealthy gives the stack's clusters some time to come to rest.
func (s *Stack) AwaitHealthy(ctx context.Context, timeout time.Duration) error {
	_, err := s.stack.AwaitHealthy(ctx, timeout)
	return err
}

// Status says how the stack's only cluster is doing. One that does not answer is a problem in the status, not an error.
func (s *Stack) Status(ctx context.Context) (Status, error) {
	all, err := s.Statuses(ctx)
	if err != nil {
		return Status{}, err
	}
	if len(all) > 1 {
		return Status{}, fmt.Errorf("the stack %s holds several clusters or added pools; call Statuses", s.Name())
	}
	return all[0], nil
}

// Statuses has a status for each cluster and added pool.
func (s *Stack) Statuses(ctx context.Context) ([]Status, error) { return s.stack.Statuses(ctx, "") }

// Drift says how the world differs from the stack's settings, and changes nothing.
func (s *Stack) Drift(ctx context.Context) (Drift, error) { return s.stack.Drift(ctx) }

// Doctor runs the preflight alone, as if every pool were about to make a VM.
func (s *Stack) Doctor(ctx context.Context) (Diagnosis, error) { return s.stack.Doctor(ctx, "") }

// Kubeconfig returns one with a new client certificate.
func (s *Stack) Kubeconfig(ctx context.Context, access Access) ([]byte, error) {
	kubeconfig, _, err := s.stack.Issue(ctx, access)
	return kubeconfig, err
}

// Backup writes a verified snapshot of etcd to a new file. An empty cluster is the stack's only one.
func (s *Stack) Backup(ctx context.Context, cluster, file string) (Snapshot, error) {
	return s.stack.Backup(ctx, cluster, file)
}

// StoreBackup writes an encrypted backup to backups.url, and deletes those that are no longer kept.
func (s *Stack) StoreBackup(ctx context.Context, cluster string) (Snapshot, error) {
	return s.stack.StoreBackup(ctx, cluster)
}

// Backups lists those in backups.url.
func (s *Stack) Backups(ctx context.Context, cluster string) (BackupList, error) {
	return s.stack.Backups(ctx, cluster, "")
}

// VerifyBackup checks that a backup is whole and, if the stack holds a cluster, that it is that one's.
func (s *Stack) VerifyBackup(ctx context.Context, v Verification) (Snapshot, error) {
	return s.stack.Verify(ctx, v)
}

// Bundle writes a gzipped tar archive for whoever helps, with no secret in it.
func (s *Stack) Bundle(ctx context.Context, to io.Writer) error { return s.stack.Bundle(ctx, to) }

// PlanDestroy previews a destroy. It fails for a cluster that is protected.
func (s *Stack) PlanDestroy(ctx context.Context) (DestroyPlan, error) {
	return s.stack.PlanDestroy(ctx)
}

// Destroy removes the stack's clusters, with their etcd, and all else in the stack.
func (s *Stack) Destroy(ctx context.Context) error { return s.stack.Destroy(ctx) }

// Unlock releases the stack's lock, whoever holds it. Two updates at once can lose state, so be sure that its run has ended.
func (s *Stack) Unlock(ctx context.Context) error { return s.stack.Unlock(ctx) }
