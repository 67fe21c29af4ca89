package watch

import (
	"context"
	"errors"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/watch/autoscaler"
)

var (
	// ErrPostponed is wrapped by the error of an action that changed nothing, because another update has the lock or has run meanwhile.
	ErrPostponed = errors.New("another update came first")
	// ErrConflict says that another watcher has written first.
	ErrConflict = errors.New("another watcher has written first")
)

// Stack is a watcher's way to one stack and its cluster. Its errors hold no secret. Do, Publish and the methods for the
// history are called beside the others.
type Stack interface {
	// Read runs Pulumi. The other methods go by the last state that it has read.
	Read(ctx context.Context) (Applied, error)
	// Do carries an action out. Unless that is a backup, it does so only if no update has run since the one with the digest.
	Do(ctx context.Context, digest string, action Action) error
	// LastBackup is zero if the store has none of this cluster's. It may run Pulumi, for a bucket's credentials.
	LastBackup(ctx context.Context) (time.Time, error)

	// VMs and Nodes ask only for what has changed, unless all is set. The caller may change what they return.
	VMs(ctx context.Context, all bool) ([]machine.VM, error)
	Nodes(ctx context.Context, all bool) (map[string]machine.Node, error)
	// Members asks the control planes at their own addresses if the API is down, and then answers only if etcd is full.
	Members(ctx context.Context, controlPlanes []machine.VM, apiAnswers bool) (quorum.Members, error)
	// AppliedDigest is that of the last update that has finished, or empty.
	AppliedDigest(ctx context.Context) (string, error)
	// History returns what SaveHistory wrote, and a version. That fails with ErrConflict if the version is no longer the newest.
	History(ctx context.Context) (text, version string, err error)
	SaveHistory(ctx context.Context, text, version string) error
	Publish(ctx context.Context, event Event) error
	Autoscaler() autoscaler.Kube
	// Close logs out.
	Close(ctx context.Context) error
}

// Event is a Kubernetes Event.
type Event struct {
	Warning         bool
	Reason, Message string
	// Node is empty for an event about the cluster.
	Node string
}
