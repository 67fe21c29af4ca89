package e2e

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

var restoreMiB = flag.Int("restore-mib", 1024, "how much data TestSoakLargeRestore backs up and restores")

const memoryLimitMiB = 512

func onlyControlPlane(t *testing.T) string {
	t.Helper()
	names := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)
	if len(names) != 1 {
		t.Fatalf("the control planes are %v", names)
	}
	return names[0]
}

// logGuestsOnFailure shows how far each guest has come with a snapshot.
func logGuestsOnFailure(t *testing.T) {
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		const script = "tail -n 40 /var/lib/slipway/log; ls -l /var/lib/slipway; ip -o address; journalctl --unit kubelet --lines 15 --no-pager"
		for _, vm := range harness.VMs(t) {
			out, err := harness.Command(t, "lab", "vm", "exec", vm.Name, "--", "sh", "-c", script).CombinedOutput()
			t.Logf("%s is %s after %d boots, at %q and %q (%v):\n%s", vm.Name, vm.PowerState, vm.Boots,
				vm.Guestinfo["guestinfo.slipway.status"], vm.Guestinfo["guestinfo.slipway.transfer"], err, out)
		}
	})
}

// mustHaveComeBy asks the control plane's guest for the last route that it tried.
func mustHaveComeBy(t *testing.T, route string) {
	t.Helper()
	harness.MustShow(t, onlyControlPlane(t), "vmware-rpctool 'info-get guestinfo.slipway.transfer'", " "+route+" ")
}

// dialEtcd goes round the API server, whose caches would hold a copy of all that is written.
func dialEtcd(t *testing.T, s *harness.Stack) *clientv3.Client {
	name := onlyControlPlane(t)
	file := func(base string) []byte {
		return harness.Run(t, "lab", "vm", "exec", name, "--", "cat", "/etc/kubernetes/pki/etcd/"+base)
	}
	pair, err := tls.X509KeyPair(file("healthcheck-client.crt"), file("healthcheck-client.key"))
	must.Succeed(t, err)
	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(file("ca.crt"))
	client, err := clientv3.New(clientv3.Config{
		Endpoints: []string{"https://" + net.JoinHostPort(s.Outputs(t).Nodes[0].Address, "2379")},
		TLS:       &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: authorities, MinVersion: tls.VersionTLS12},
	})
	must.Succeed(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// forEachMiB works on a few keys at once.
func forEachMiB(t *testing.T, work func(ctx context.Context, i int, key string) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(4)
	for i := range *restoreMiB {
		all.Go(func() error { return work(ctx, i, fmt.Sprintf("/noise/%d", i)) })
	}
	must.Succeed(t, all.Wait())
}

func mustFitInMemory(t *testing.T, m harness.Memory) {
	t.Helper()
	if m.Together == 0 || m.Together >= memoryLimitMiB || m.Largest >= memoryLimitMiB {
		t.Errorf("it took %d MiB together and %d in one process, and the limit is %d", m.Together, m.Largest, memoryLimitMiB)
	}
}

// TestSoakLargeRestore takes data that does not compress to a bucket and back.
func TestSoakLargeRestore(t *testing.T) {
	harness.OnlyInSoak(t)
	s := harness.NewStack(t, "large", 1, 0)
	_, identityFile := s.UseBackupBucket(t)
	cli := harness.BuiltCLI(t, s)
	sums := make([][sha256.Size]byte, *restoreMiB)
	harness.Setup(t, "a cluster is filled", func(t *testing.T) {
		s.Up(t)
		etcd := dialEtcd(t, s)
		forEachMiB(t, func(ctx context.Context, i int, key string) error {
			value := make([]byte, 1<<20)
			_, _ = rand.Read(value) // It never fails.
			sums[i] = sha256.Sum256(value)
			_, err := etcd.Put(ctx, key, string(value))
			return err
		})
	})
	var url string
	var backedUp harness.Memory
	harness.Setup(t, "it is backed up", func(t *testing.T) {
		memory, out, _ := harness.MeasureMemory(t, cli.Command(t, "backup", "--json"))
		url, backedUp = harness.Decode[struct{ File string }](t, out).File, memory
	})
	mustFitInMemory(t, backedUp)
	harness.Step(t, "it is restored from the bucket", func(t *testing.T) {
		logGuestsOnFailure(t)
		harness.Lab(t, "vm", "delete", onlyControlPlane(t))
		memory, _, said := harness.MeasureMemory(t, cli.Command(t, "restore", url, "--identity", identityFile, "--yes"))
		mustFitInMemory(t, memory)
		mustHaveComeBy(t, "bucket")
		if !strings.Contains(string(said), "uploading the snapshot for the node: ") {
			t.Error("no progress was shown")
		}
		etcd := dialEtcd(t, s)
		forEachMiB(t, func(ctx context.Context, i int, key string) error {
			found, err := etcd.Get(ctx, key)
			if err == nil && (len(found.Kvs) != 1 || sha256.Sum256(found.Kvs[0].Value) != sums[i]) {
				return fmt.Errorf("%s is missing, or has changed", key)
			}
			return err
		})
		bucket, err := store.Open(t.Context(), *s.Backups)
		must.Succeed(t, err)
		if left, err := bucket.Folder("restore").List(t.Context()); err != nil || len(left) > 0 {
			t.Errorf("the bucket still has %v, %v", left, err)
		}
	})
}

// TestSoakRestoreWays restores without a bucket.
func TestSoakRestoreWays(t *testing.T) {
	harness.OnlyInSoak(t)
	s := harness.NewStack(t, "ways", 1, 0)
	identityFile := s.UseBackupDirectory(t)
	s.EditPool(func(p *spec.WorkerPool) { p.Roles = []string{"late"} })
	cli := harness.BuiltCLI(t, s)
	var encrypted string
	harness.Setup(t, "a worker joins after the backup", func(t *testing.T) {
		s.Up(t)
		must.Succeed(t, harness.PutConfigMap(t.Context(), s.Client(t), "precious"))
		encrypted = harness.Decode[struct{ File string }](t, cli.Exits(t, 0, "backup --json")).File
		s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(1) })
		s.Up(t)
	})
	restored := harness.Step(t, "the node downloads from the provider, and the worker comes back", func(t *testing.T) {
		restoreWithLateWorker(t, cli, encrypted, identityFile)
	})
	harness.Step(t, "a node behind a firewall gets a plain snapshot through guestinfo, despite two kills", func(t *testing.T) {
		restoreBehindFirewall(t, s)
	}, restored)
	s.Destroy(t)
}

func restoreWithLateWorker(t *testing.T, cli harness.CLI, encrypted, identityFile string) {
	logGuestsOnFailure(t)
	harness.Lab(t, "vm", "delete", onlyControlPlane(t))
	worker := harness.VMs(t)[0]
	harness.Lab(t, "vm", "exec", worker.Name, "--", "sh", "-c", "echo volume >/var/lib/kept")
	_, otherKey := harness.AgeKey(t)
	cli.Exits(t, 1, "restore "+encrypted+" --yes --identity "+otherKey, "other keys")
	harness.MustEqual(t, "VMs after the refusal", harness.VMNames(t), []string{worker.Name})

	cli.Exits(t, 0, "restore "+encrypted+" --yes --identity "+identityFile)
	mustHaveComeBy(t, "provider")
	cli.MustBeWhole(t)
	client := cli.Client(t)
	harness.MustHaveConfigMap(t, client, "precious")
	harness.MustShow(t, worker.Name, "cat /var/lib/kept", "volume")
	node, err := client.CoreV1().Nodes().Get(t.Context(), worker.Name, metav1.GetOptions{})
	must.Succeed(t, err)
	if _, has := node.Labels["node-role.kubernetes.io/late"]; !has {
		t.Errorf("the worker's labels are %v", node.Labels)
	}
	// The new control plane has the pod range that the worker had.
	web := harness.App{Name: "revived", Replicas: 1, Node: worker.Name}
	web.Deploy(t, client)
	harness.FetchFrom(t, client, onlyControlPlane(t), web)
}

func restoreBehindFirewall(t *testing.T, s *harness.Stack) {
	logGuestsOnFailure(t)
	must.Succeed(t, harness.PutConfigMap(t.Context(), s.Client(t), "later"))
	s.Restore = &spec.Restore{Snapshot: s.Backup(t)}
	defer func() { s.Restore = nil }()
	harness.Lab(t, "vm", "delete", onlyControlPlane(t))
	workers := harness.VMs(t)

	// Its VM has been sent nothing yet, and the next update makes another.
	s.KillAt(t, "reading the snapshot")
	var controlPlane string
	s.KillFollowing(t, "reading the snapshot", func() {
		controlPlane = onlyControlPlane(t)
		// The guest is still booting. Slipway runs at the gateway's address, and the node needs nothing else from there.
		mustSoonSucceed(t, controlPlane, "iptables -A OUTPUT -p tcp --syn -d 10.20.0.1 -j DROP")
		mustSoonSucceed(t, controlPlane, "vmware-rpctool 'info-get guestinfo.slipway.transfer' | grep ' provider 0$'")
	})
	if out := s.Up(t); !strings.Contains(out, "cannot download the snapshot") {
		t.Errorf("the update does not say why it uses guestinfo:\n%s", out)
	}

	mustHaveComeBy(t, "guestinfo")
	if !slices.Contains(harness.VMNames(t), controlPlane) {
		t.Errorf("%s was given up", controlPlane)
	}
	harness.MustBeUntouched(t, workers)
	harness.MustHaveConfigMap(t, s.Client(t), "later")
}

func mustSoonSucceed(t *testing.T, vm, script string) {
	t.Helper()
	harness.Eventually(t, time.Minute, func(context.Context) error {
		return harness.Command(t, "lab", "vm", "exec", vm, "--", "sh", "-c", script).Run()
	})
}
