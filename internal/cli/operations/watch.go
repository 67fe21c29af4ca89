package operations

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/watch"
	"github.com/slipway/slipway/internal/watch/autoscaler"
)

const (
	// clientLife is well within that of the clients' certificates.
	clientLife = 3 * 24 * time.Hour
	// loginPause keeps a refused password from locking the account. vCenter may also refuse a right one while it starts.
	loginPause = 10 * time.Minute
)

// Watched is a stack as a watch.Watcher needs it.
type Watched struct {
	name, dir string
	log       *slog.Logger
	stack     *Stack
	// vCenter lasts for as long as its account does.
	vCenter *vcenter.Client
	vms     *vcenter.Follower
	refused time.Time

	// mu guards what an action uses beside the loop.
	mu      sync.Mutex
	current watchedClients
	// lockChecked is false while a killed run may have left the stack's lock.
	lockChecked bool
}

// watchedClients go with one read of the state.
type watchedClients struct {
	applied  *Applied
	redactor *redactor
	api      *kube.Client
	etcd     *etcd.Client
	nodes    *kube.NodeFollower
	issued   time.Time
}

// areStale is also true once the clock was set back, since their certificates may then not be valid yet.
func (c watchedClients) areStale(now time.Time) bool {
	return now.Before(c.issued) || now.Sub(c.issued) >= clientLife
}

// NewWatched opens nothing yet, so that a stack whose backend is away holds up no other.
func NewWatched(name, stackDir string, log *slog.Logger) *Watched {
	return &Watched{name: name, dir: stackDir, log: log.With("stack", name), current: watchedClients{redactor: &redactor{}}}
}

func (w *Watched) clients() watchedClients {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.current
}

// redactedError has its cause's text without the stack's secrets.
type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }

func (w *Watched) redact(err error) error {
	if err == nil {
		return nil
	}
	return redactedError{text: w.redactText(err.Error()), cause: err}
}

func (w *Watched) redactText(text string) string {
	return string(w.clients().redactor.without([]byte(text)))
}

// Read implements watch.Stack.
func (w *Watched) Read(ctx context.Context) (watch.Applied, error) {
	applied, err := w.readState(ctx)
	if err == nil {
		err = w.connectVCenter(ctx, applied)
	}
	if err == nil {
		err = w.connectCluster(applied)
	}
	if err != nil {
		return watch.Applied{}, w.redact(err)
	}
	return watch.Applied{
		Cluster: applied.Spec, Plan: applied.Plan, Digest: applied.Digest,
		Unfinished: applied.Unfinished, ByRepair: applied.ByRepair, OwnProgram: applied.OwnProgram,
		ClusterID: applied.Identity.ID, Owner: applied.Identity.Owner,
		KubeconfigExpiry: applied.Record.Identity.KubeconfigExpiry, AuthorityExpiry: applied.Record.Identity.AuthorityExpiry,
	}, nil
}

func (w *Watched) readState(ctx context.Context) (*Applied, error) {
	if w.stack == nil {
		stack, err := Open(ctx, w.name, Options{StackDir: w.dir})
		if err != nil {
			return nil, err
		}
		w.stack = stack
	}
	if !w.setLockChecked(true) {
		if err := w.stack.ReleaseDeadLock(ctx); err != nil {
			w.setLockChecked(false)
			if errors.Is(ctx.Err(), context.Canceled) {
				return nil, ctx.Err()
			}
			w.log.Warn("cannot tell whether a killed run has left the stack locked", "error", w.redact(err).Error())
		}
	}
	return w.stack.LastApplied(ctx)
}

func (w *Watched) setLockChecked(checked bool) (was bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	was, w.lockChecked = w.lockChecked, checked
	return was
}

func (w *Watched) connectVCenter(ctx context.Context, applied *Applied) error {
	last := w.clients().applied
	same := last != nil && last.Identity.ID == applied.Identity.ID && reflect.DeepEqual(last.Record.Config.VCenter, applied.Record.Config.VCenter)
	if same && (w.refused.IsZero() || time.Since(w.refused) < loginPause) {
		return nil
	}
	client, err := applied.VCenter()
	if err != nil {
		return err
	}
	// A session that cannot be ended expires by itself.
	_ = w.Close(ctx)
	w.vCenter, w.vms, w.refused = client, client.ClusterVMs(applied.Spec.Name, applied.Identity.ID).Follow(), time.Time{}
	return nil
}

// connectCluster keeps the clients that still fit, since client-go holds on to the transport of each certificate.
func (w *Watched) connectCluster(applied *Applied) (err error) {
	next := w.clients()
	last := next.applied
	same := last != nil && last.Identity.ID == applied.Identity.ID && reflect.DeepEqual(last.endpoint, applied.endpoint) &&
		reflect.DeepEqual(last.Record.Config.External, applied.Record.Config.External)
	if !same || next.areStale(time.Now()) {
		next.api, next.etcd, err = applied.Kube()
		if err != nil {
			return err
		}
		// The wall clock counts, which goes on while this machine is suspended.
		next.nodes, next.issued = next.api.FollowNodes(), time.Now().Round(0)
	}
	config, err := applied.withServer().Texts()
	if err != nil {
		return err
	}
	next.applied, next.redactor = applied, &redactor{}
	// vCenter's account may be in neither the state nor the settings, but in this process's environment.
	next.redactor.hideConfig(config)
	next.redactor.hideRecords(state.Records{applied.Record})
	w.mu.Lock()
	defer w.mu.Unlock()
	if old := w.current.api; old != nil && old != next.api {
		old.HangUp()
	}
	w.current = next
	return nil
}

// Close implements watch.Stack.
func (w *Watched) Close(ctx context.Context) error {
	if w.vCenter == nil {
		return nil
	}
	return w.redact(w.vCenter.Close(ctx))
}

// LastBackup implements watch.Stack.
func (w *Watched) LastBackup(ctx context.Context) (newest time.Time, err error) {
	applied := w.clients().applied
	list := func(s *Stack) error {
		switch status := s.backupStatus(ctx, applied.Record); {
		case status != nil && status.Problem != "":
			return errors.New(status.Problem)
		case status != nil && status.Newest != nil:
			newest = status.Newest.Taken
		}
		return nil
	}
	// Only a bucket needs the stack's settings, for the variables of its ESC environments.
	if location, _ := spec.ParseBackupURL(applied.Spec.Backups.URL); location.IsBucket() {
		err = w.stack.WithApplied(ctx, applied, list)
	} else {
		err = w.stack.withStore(ctx, *applied.Spec.Backups, checkDirectory)
		if err == nil {
			err = list(w.stack)
		}
	}
	return newest, w.redact(err)
}

// checkDirectory tells a share that is not mounted from an empty one, which a listing does not.
func checkDirectory(settings spec.Backups) error {
	location, err := spec.ParseBackupURL(settings.URL)
	if err != nil {
		return err
	}
	_, err = os.Stat(location.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("backups.url: the directory %s does not exist; mount its share, or make it", location.Path)
	}
	return err
}

// VMs implements watch.Stack.
func (w *Watched) VMs(ctx context.Context, all bool) ([]machine.VM, error) {
	vms, err := w.vms.List(ctx, all)
	if problem, _ := errors.AsType[spec.Problem](err); problem.Field == "vsphere:password" && w.refused.IsZero() {
		w.refused = time.Now()
	}
	return vms, w.redact(err)
}

// AppliedDigest implements watch.Stack. Each look begins with it, so it also renews the clients' certificates.
func (w *Watched) AppliedDigest(ctx context.Context) (string, error) {
	if c := w.clients(); c.areStale(time.Now()) {
		if err := w.connectCluster(c.applied); err != nil {
			return "", w.redact(err)
		}
	}
	api := w.clients().api
	digest, err := api.AppliedDigest(ctx)
	if err != nil {
		api.HangUp()
	}
	return digest, w.redact(err)
}

// Nodes implements watch.Stack.
func (w *Watched) Nodes(ctx context.Context, all bool) (map[string]machine.Node, error) {
	nodes, err := w.clients().nodes.Nodes(ctx, all)
	return nodes, w.redact(err)
}

// Members implements watch.Stack.
func (w *Watched) Members(ctx context.Context, controlPlanes []machine.VM, apiAnswers bool) (members quorum.Members, err error) {
	c := w.clients()
	quota, _ := c.applied.Spec.EtcdQuota()
	if apiAnswers {
		members, err = c.etcd.Members(ctx)
		return members.WithQuota(quota), w.redact(err)
	}
	var peers []quorum.Peer
	for _, vm := range controlPlanes {
		peers = append(peers, quorum.Peer{Name: vm.Name.String(), Address: vm.Status.Address, Expiry: vm.Status.CertificateExpiry})
	}
	members = c.etcd.AskDirectly(ctx, peers)
	if !slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Full }) {
		return nil, errors.New("the way to etcd leads through the API, which does not answer")
	}
	return members.WithQuota(quota), nil
}

// History implements watch.Stack.
func (w *Watched) History(ctx context.Context) (text, version string, err error) {
	c := w.clients()
	text, version, err = c.api.WatchHistory(ctx, c.applied.Spec.Name)
	return text, version, w.redact(err)
}

// SaveHistory implements watch.Stack.
func (w *Watched) SaveHistory(ctx context.Context, text, version string) error {
	c := w.clients()
	err := c.api.SetWatchHistory(ctx, c.applied.Spec.Name, text, version)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return watch.ErrConflict
	}
	return w.redact(err)
}

// Publish implements watch.Stack.
func (w *Watched) Publish(ctx context.Context, event watch.Event) error {
	c := w.clients()
	return w.redact(c.api.PublishWatchEvent(ctx, c.applied.Spec.Name, kube.WatchEvent(event)))
}

// Autoscaler implements watch.Stack.
func (w *Watched) Autoscaler() autoscaler.Kube { return w.clients().api }
