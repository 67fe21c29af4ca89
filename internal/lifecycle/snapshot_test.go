package lifecycle_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/backups/backupstest"
	"github.com/slipway/slipway/internal/backups/restore/restoretest"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/bootstrap/firstboot"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/bootstrap/transfer"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

// restoringVM is one VM whose guest runs the real agent and payload.
type restoringVM struct {
	lifecycle.ClusterVMs
	t        *testing.T
	guest    *guesttest.Guest
	vm       machine.VM
	cluster  spec.Cluster
	snapshot []byte
	said     []string
	// writing is called before each write to the VM, and can fail it.
	writing func(guestinfo map[string]string) error
	listen  lifecycle.Listener
}

func newRestoringVM(t *testing.T, batches int) *restoringVM {
	noise := make([]byte, batches*guest.BatchSize-guest.BatchSize/2)
	_, _ = rand.Read(noise) // It never fails.
	path := backuptest.Snapshot(t, identity, string(noise))
	r := &restoringVM{t: t, guest: guesttest.New(t), cluster: spectest.Cluster(t, func(c *spec.Cluster) {
		c.Endpoint.Type, c.Restore = spec.EndpointExternal, &spec.Restore{Snapshot: path}
	})}
	snapshot, err := backup.Open(path, identity)
	must.Succeed(t, err)
	r.snapshot, err = io.ReadAll(snapshot.Reader())
	must.Succeed(t, errors.Join(err, snapshot.Close()))
	name, _ := machine.ParseName(r.cluster.Name, r.cluster.Name+"-cp-0-g1")
	r.vm = machine.VM{
		Name: name, PoweredOn: true, Mark: machine.Mark{Address: netip.MustParseAddr("127.0.0.1")},
		Status: machine.Status{Phase: machine.Joining, RunsInit: true},
	}
	r.guest.CanRestore()
	r.guest.Write("agent", firstboot.Agent)
	r.guest.Start("agent", "sealed")
	return r
}

func (r *restoringVM) Get(context.Context, machine.Name) (machine.VM, bool, error) {
	vm := r.vm
	vm.Guestinfo = r.guest.Guestinfo()
	return vm, true, nil
}

func (r *restoringVM) List(context.Context, func(machine.Name) bool) ([]machine.VM, error) {
	return []machine.VM{r.vm}, nil
}

func (r *restoringVM) Save(_ context.Context, vm machine.VM, guestinfo map[string]string) error {
	if r.writing != nil {
		if err := r.writing(guestinfo); err != nil {
			return err
		}
	}
	r.vm = vm
	r.guest.Set(guestinfo)
	return nil
}

// restoredAPI is that of a cluster that has started.
type restoredAPI struct{ lifecycle.API }

func (restoredAPI) InitToken(string) (string, error)               { return "abcdef.0123456789abcdef", nil }
func (restoredAPI) RevokeToken(context.Context, string) error      { return nil }
func (restoredAPI) CheckInitialized(context.Context, string) error { return nil }
func (restoredAPI) Node(context.Context, string) (machine.Node, bool, error) {
	return machine.Node{ControlPlane: true, ProviderID: machine.VM{}.ProviderID()}, true, nil
}

func (r *restoringVM) init(ctx context.Context) error {
	o := &lifecycle.Operator{
		Cluster: r.cluster, Identity: identity, ClusterVMs: r, API: restoredAPI{}, Listen: r.listen,
		Progress: func(_ context.Context, message string) { r.said = append(r.said, message) },
	}
	return o.Init(ctx, r.vm.Name, true)
}

func (r *restoringVM) mustRestore(says ...string) {
	r.t.Helper()
	must.Succeed(r.t, r.init(r.t.Context()))
	if r.guest.Read("restored") != string(r.snapshot) || len(r.guest.Calls("kubeadm init")) != 1 {
		r.t.Errorf("the snapshot was not restored once: %q", r.guest.Calls("kubeadm"))
	}
	for _, want := range says {
		if !strings.Contains(strings.Join(r.said, "\n"), want) {
			r.t.Errorf("%q is not among %q", want, r.said)
		}
	}
}

func isBatch(guestinfo map[string]string) bool { return guest.Read(guestinfo).Batch > 0 }

func (r *restoringVM) forbidBatches() {
	r.writing = func(guestinfo map[string]string) error {
		if isBatch(guestinfo) {
			return errors.New("the snapshot goes through guestinfo")
		}
		return nil
	}
}

func TestTheGuestDownloadsFromTheProviderWhichThenStopsListening(t *testing.T) {
	t.Parallel()
	r := newRestoringVM(t, 2)
	var listener net.Listener
	r.listen = func(node netip.Addr) (_ net.Listener, err error) {
		listener, err = transfer.ListenToward(node)
		return listener, err
	}
	r.forbidBatches()
	r.mustRestore()
	if err := listener.Close(); !errors.Is(err, net.ErrClosed) {
		t.Error("it still listens")
	}
}

func TestAnEncryptedBackupGoesByTheBucketAndLeavesNothingThere(t *testing.T) {
	r := newRestoringVM(t, 2)
	_, settings := backupstest.ServeBucket(t)
	r.cluster.Backups, r.cluster.Restore = &settings, restoretest.Backup(t, settings, identity, r.cluster.Restore.Snapshot)
	bucket, err := store.Open(t.Context(), settings)
	must.Succeed(t, err)
	staged := bucket.Folder("restore")
	restoretest.Put(t, staged, identity.ID+"-killed", []byte("left"))
	restoretest.Put(t, staged, "another-cluster", []byte("in use"))
	r.forbidBatches()
	r.mustRestore("uploading the snapshot")
	if left, err := staged.List(t.Context()); err != nil || len(left) != 1 || left[0].Name != "another-cluster" {
		t.Errorf("the bucket has %v, %v", left, err)
	}
}

func TestAGuestThatCannotDownloadGetsBatchesForAsLongAsItTakesThem(t *testing.T) {
	t.Parallel()
	r := newRestoringVM(t, 8)
	r.listen = func(node netip.Addr) (net.Listener, error) {
		listener, err := transfer.ListenToward(node)
		if err != nil {
			return nil, err
		}
		return listener, listener.Close()
	}
	// The batches take twice the timeout.
	r.cluster.Bootstrap.Timeout = spec.Duration(10 * time.Second)
	r.writing = func(guestinfo map[string]string) error {
		if isBatch(guestinfo) {
			time.Sleep(2500 * time.Millisecond)
		}
		return nil
	}
	r.mustRestore("cannot download the snapshot (provider: curl: (7)", "sending the snapshot through guestinfo: ", " left")
}

func TestATransferThatStallsTimesOut(t *testing.T) {
	t.Parallel()
	r := newRestoringVM(t, 3)
	r.cluster.Bootstrap.Timeout = spec.Duration(10 * time.Second)
	r.writing = func(guestinfo map[string]string) error {
		if guest.Read(guestinfo).Batch == 2 {
			clear(guestinfo)
		}
		return nil
	}
	must.Fail(t, r.init(t.Context()), "timed out", "stopped arriving")
}

func TestTheUpdateAfterAKilledOneTakesOverItsGuest(t *testing.T) {
	for name, meanwhile := range map[string]func(*restoringVM){
		"that still waits": func(*restoringVM) {},
		"that has given up": func(r *restoringVM) {
			// Its wait for the next batch ends here, as it would after ten minutes.
			id := r.guest.Report().ID
			r.guest.Fake("sleep", `[ "$1" = 0.1 ] || exec "$GUEST/real/sleep" 0.05; kill "$PPID"`)
			r.guest.Await(func(report guest.Report) bool { return report.ID == id && report.State == guest.Failed })
			r.guest.Fake("sleep", `exec "$GUEST/real/sleep" 0.05`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRestoringVM(t, 3)
			ctx, kill := context.WithCancel(t.Context())
			defer kill()
			r.writing = func(guestinfo map[string]string) error {
				if guest.Read(guestinfo).Batch == 2 {
					kill()
				}
				return ctx.Err()
			}
			must.Fail(t, r.init(ctx), "canceled")
			meanwhile(r)
			r.writing, r.listen = nil, transfer.ListenToward
			r.mustRestore()
		})
	}
}
