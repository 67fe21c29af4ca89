package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

func TestSoakBackups(t *testing.T) {
	s := harness.SoakStack(t, "backups", 1, 0)
	s.ControlPlane.Schedulable = true
	cli := harness.BuiltCLI(t, s)
	bucket, key := s.UseBackupBucket(t)
	var closed atomic.Bool
	bucket.SecretKey, bucket.Refuse = harness.Confidential, func(*http.Request) bool { return closed.Load() }
	s.Secrets = map[string]spec.Text{"backups.secretKey": harness.Confidential}
	s.Backups.SecretKey, s.Backups.Keep, s.Backups.KeepDaily = "", 2, new(0)
	s.UseVersion("v1.33.4")
	whileClosed := func(run func()) {
		closed.Store(true)
		defer closed.Store(false)
		run()
	}
	type written struct{ File, Name string }
	var taken []written

	harness.Setup(t, "a store that takes nothing is found before the first VM", func(t *testing.T) {
		whileClosed(func() {
			s.MustRefuse(t, func() {}, harness.UpArgs(), "no backup can be stored there", "access is denied")
		})
	})
	harness.Setup(t, "create", func(t *testing.T) { s.Up(t) })
	harness.Step(t, "the command finds nothing to change, and no backup", func(t *testing.T) {
		cli.Shows(t, 0, "plan --detailed-exitcode", "nothing changes")
		cli.Shows(t, 0, "status", "There is no backup of this cluster")
	})
	harness.Setup(t, "three backups leave the newest two", func(t *testing.T) {
		for range 3 {
			taken = append(taken, harness.Decode[written](t, cli.Exits(t, 0, "backup --json")))
		}
		var names []string
		for _, b := range harness.Decode[struct{ Backups []written }](t, cli.Exits(t, 0, "backup --list --json")).Backups {
			names = append(names, b.Name)
		}
		harness.MustEqual(t, "backups", names, []string{taken[1].Name, taken[2].Name})
	})
	older, newest := taken[1], taken[2]
	harness.Step(t, "status has the newest, or says that it cannot tell", func(t *testing.T) {
		cli.Shows(t, 0, "status", " ago: "+newest.Name)
		whileClosed(func() { cli.Shows(t, 0, "status", "The backups cannot be read", "access is denied") })
	})
	harness.Step(t, "a backup is verified with its stack, and with none", func(t *testing.T) {
		cli.Shows(t, 0, "backup --verify --identity "+key, newest.Name, "verified")
		authority := filepath.Join(t.TempDir(), "ca.pem")
		must.Succeed(t, os.WriteFile(authority, []byte(s.Backups.CA), 0o600))
		alone := harness.Command(t, "slipway", "backup", "--verify", older.File, "--identity", key)
		alone.Dir = t.TempDir()
		alone.Env = append(os.Environ(),
			"AWS_ACCESS_KEY_ID="+bucket.AccessKey, "AWS_SECRET_ACCESS_KEY="+bucket.SecretKey, "AWS_SESSION_TOKEN=", "AWS_CA_BUNDLE="+authority)
		out, _ := alone.CombinedOutput()
		harness.WantSaid(t, string(out), "cluster backups at revision", "No stack here holds a cluster")
	})
	harness.Step(t, "a wrong key, another cluster's backup and a damaged one are refused", func(t *testing.T) {
		foreign, err := filepath.Abs(filepath.Join(harness.Root, "internal/backups/archive/testdata/format1"))
		must.Succeed(t, err)
		cli.Shows(t, 1, "backup --verify --identity "+foreign+".key", "is encrypted for other keys")
		cli.Shows(t, 1, "backup --verify "+foreign+".tar.age --identity "+foreign+".key", "is a backup of another cluster")
		file := filepath.Join(bucket.Dir, "clusters", older.Name)
		data, err := os.ReadFile(file)
		must.Succeed(t, err)
		data[len(data)/2] ^= 1
		must.Succeed(t, os.WriteFile(file, data, 0o600))
		cli.Shows(t, 1, "backup --verify "+older.Name+" --identity "+key, "is damaged")
	})
	harness.Step(t, "the bucket's credentials reach neither the cluster nor vCenter", func(t *testing.T) {
		mustLackCredentials(t, cli, bucket.AccessKey, bucket.SecretKey)
		s.MustNotLeakToOperator(t)
	})
	harness.Step(t, "an upgrade plans a backup, and stops without it", func(t *testing.T) {
		defer s.RememberSettings(t)()
		s.UseVersion("v1.34.3")
		cli.Shows(t, 0, "plan", "The upgrade first takes a backup, to s3://backups/clusters")
		whileClosed(func() {
			s.MustRefuse(t, func() {}, harness.UpArgs(), "the backup before the upgrade failed", "access is denied")
		})
	})
	harness.Step(t, "the backups outlive the cluster", func(t *testing.T) {
		cli.Shows(t, 0, "destroy --yes", "Encrypted backups hold the keys")
		cli.Shows(t, 0, "backup --verify --identity "+key, newest.Name, "verified")
	})
}

// mustLackCredentials looks in etcd, in the Secrets that it holds encrypted, on the first VM's disk and in its marks and guestinfo.
func mustLackCredentials(t *testing.T, cli harness.CLI, credentials ...string) {
	vm := harness.VMNames(t)[0]
	secrets, err := cli.Client(t).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{})
	must.Succeed(t, err)
	asJSON, err := json.Marshal([]any{secrets, harness.Administer(t).VM(t, vm).Config.ExtraConfig, harness.GuestinfoHistory(t, cli.Name)})
	must.Succeed(t, err)
	snapshot, err := cli.Command(t, "backup", "-").Output()
	must.Succeed(t, err)
	for _, credential := range credentials {
		if strings.Contains(string(snapshot), credential) {
			t.Errorf("etcd holds %s", credential)
		}
		if harness.Holds(asJSON, credential) {
			t.Errorf("a Secret, a mark or guestinfo holds %s", credential)
		}
		const search = `grep -rlsF -D skip -- "$0" /etc /var/lib/slipway /var/lib/cloud /var/log || true`
		if files := harness.Lab(t, "vm", "exec", vm, "--", "sh", "-c", search, credential); files != "" {
			t.Errorf("the node has %s in %s", credential, files)
		}
	}
}

// mustHaveBackupsFrom wants each backup to be from before an upgrade, with the snapshot and the settings of a version.
func mustHaveBackupsFrom(t *testing.T, s *harness.Stack, identityFile, version string) {
	harness.WantSaid(t, s.Log.String(), "The upgrade first takes a backup", "The backup before the upgrade is "+s.Backups.URL)
	identities, err := archive.ReadIdentities(identityFile)
	must.Succeed(t, err)
	in, err := store.Open(t.Context(), *s.Backups)
	must.Succeed(t, err)
	entries, err := backups.List(t.Context(), in)
	if err != nil || len(entries) == 0 {
		t.Fatalf("there is no backup: %v", err)
	}
	for _, e := range entries {
		opened, err := backups.Open(t.Context(), e.URL, nil, identities)
		must.Succeed(t, err)
		_, err = io.Copy(io.Discard, opened.Snapshot)
		must.Succeed(t, errors.Join(err, opened.Close()))
		texts, err := opened.Kit.Settings.Texts()
		must.Succeed(t, err)
		settings, err := spec.Load([]byte(texts["slipway:cluster"]))
		must.Succeed(t, err)
		harness.MustEqual(t, e.Name,
			[]string{string(e.Kind), opened.Manifest.Snapshot.Kubernetes.String(), settings.KubernetesVersion.String(), settings.Image.Template},
			[]string{string(backups.BeforeUpgrade), version, version, "debian-kube-" + version})
	}
}
