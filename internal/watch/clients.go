package watch

import (
	"context"
	"errors"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// ErrPostponed is wrapped by the error of an action that changed nothing, because another update has the lock or has run meanwhile.
var ErrPostponed = errors.New("another update came first")

// Stack is a watcher's way to Pulumi. Do runs beside the other methods, and beside a backup.
type Stack interface {
	// Read returns what the state says, and new clients for its cluster, which the caller closes.
	Read(ctx context.Context) (Applied, Cluster, error)
	// Do carries an action out, unless another update has run since the one with the digest.
	Do(ctx context.Context, digest string, action Action) error
}

// Cluster is a watcher's way to vCenter, the API, etcd and the backups' store.
type Cluster interface {
	VMs(ctx context.Context) ([]machine.VM, error)
	Nodes(ctx context.Context) (map[string]machine.Node, error)
	Members(ctx context.Context, controlPlanes []machine.VM) (quorum.Members, error)
	// AppliedDigest is that of the last update that has finished, or empty.
	AppliedDigest(ctx context.Context) (string, error)
	// LastBackup is zero if the store has none of this cluster's.
	LastBackup(ctx context.Context) (time.Time, error)
	// History also returns a version. SaveHistory fails with ErrConflict if that is no longer the newest.
	History(ctx context.Context) (_ History, version string, _ error)
	SaveHistory(ctx context.Context, history History, version string) error
	Publish(ctx context.Context, event Event) error
	Close(ctx context.Context) error
}

// ErrConflict says that another watcher has written first.
var ErrConflict = errors.New("another watcher has written first")

// Event is a Kubernetes Event.
type Event struct {
	Warning         bool
	Reason, Message string
	// Node is empty for an event about the cluster.
	Node string
}
