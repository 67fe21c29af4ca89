package automation

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/state"
)

const (
	// stopTimeout is how long an interrupted operation gets to end its steps and save its state, beyond what a node may
	// take. The Automation API's own command would kill it after ten seconds, in the middle of a clone.
	stopTimeout = 10 * time.Minute
	// abortTimeout lets Pulumi release its lock.
	abortTimeout = 3 * time.Second
)

var (
	errStopped = errors.New("stopped as asked, with the state saved; the same command carries on from here")
	errAborted = errors.New("stopped at once, perhaps in the middle of a step; the same command carries on from here")
)

type abortKey struct{}

// WithAbort gives a context a second stage. The end of the context lets an operation finish the nodes that it has in
// hand, and abort, after that, does not.
func WithAbort(ctx context.Context) (_ context.Context, abort func()) {
	aborted, abort := context.WithCancel(context.Background())
	return context.WithValue(ctx, abortKey{}, aborted), abort
}

// abortOf returns the second stage, which never ends if there is none.
func abortOf(ctx context.Context) context.Context {
	if aborted, ok := ctx.Value(abortKey{}).(context.Context); ok {
		return aborted
	}
	return context.Background()
}

// abort cannot fail but for a process that has ended.
func abort(process *os.Process) {
	_ = interrupt(process)
	time.AfterFunc(abortTimeout, func() { _ = process.Kill() })
}

// nodeTimeout is the longest that a node may take to join and to retire its predecessor.
// A program of one's own may have its settings in code, so those of the last update count too.
func nodeTimeout(settings string, records state.Records) (longest time.Duration) {
	clusters := []spec.Cluster{spec.Inspect([]byte(cmp.Or(settings, "{}"))).Cluster}
	for _, record := range records {
		clusters = append(clusters, record.Settings())
	}
	for _, cluster := range clusters {
		longest = max(longest, cluster.Bootstrap.Timeout.Std()+cluster.Drain.Timeout.Std())
	}
	return longest
}
