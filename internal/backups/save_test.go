package backups

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/backupstest"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

var (
	noon     = time.Date(2026, 6, 15, 12, 0, 0, 0, time.UTC)
	identity = sync.OnceValues(func() (pki.Identity, error) { return pki.NewIdentity(noon) })
)

// fixture is a cluster with a bucket that keeps two backups.
type fixture struct {
	Content
	bucket       *backupstest.Bucket
	settings     spec.Backups
	identityFile string
}

func newFixture(t *testing.T) *fixture {
	id, err := identity()
	must.Succeed(t, err)
	snapshot, err := backup.Open(backuptest.Snapshot(t, id), id)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, snapshot.Close()) })
	f := &fixture{Content: Content{Kit: kit.Kit{Cluster: "prod", Identity: id}, Snapshot: snapshot, Taken: noon}}
	f.bucket, f.settings = backupstest.ServeBucket(t)
	recipient, identityFile := backupstest.AgeKey(t)
	f.settings.Recipients, f.settings.Keep, f.settings.KeepDaily, f.identityFile = []string{recipient}, 2, new(0), identityFile
	return f
}

func (f *fixture) save(t *testing.T) Saved {
	t.Helper()
	saved, err := Save(t.Context(), f.settings, f.Content)
	must.Succeed(t, err)
	return saved
}

func (f *fixture) wantFiles(t *testing.T, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(f.bucket.Dir, "clusters"))
	must.Succeed(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	slices.Sort(want)
	if !slices.Equal(names, want) {
		t.Errorf("the bucket holds %q, want %q", names, want)
	}
}

func TestASavedBackupOpensByItsURL(t *testing.T) {
	f := newFixture(t)
	saved := f.save(t)
	identities, err := archive.ReadIdentities(f.identityFile)
	must.Succeed(t, err)
	opened, err := Open(t.Context(), saved.URL, &f.settings, identities)
	must.Succeed(t, err)
	got, err := io.ReadAll(opened.Snapshot)
	must.Succeed(t, errors.Join(err, opened.Close()))
	want, err := io.ReadAll(f.Snapshot.Reader())
	must.Succeed(t, err)
	if !bytes.Equal(got, want) || opened.Kit.Identity.Etcd != f.Kit.Identity.Etcd || opened.Manifest.Snapshot.Revision != backuptest.Revision {
		t.Errorf("the backup came back changed, with %+v", opened.Manifest)
	}
	if want := "prod_" + Fingerprint(f.Kit.Identity.ID) + "_000001_20260615T120000Z.tar.age"; saved.Name != want {
		t.Errorf("its name is %s, want %s", saved.Name, want)
	}
}

func TestOnlyTheClustersOwnBackupsMakeWay(t *testing.T) {
	f := newFixture(t)
	own := f.Kit.Identity.ID
	f.Kit.Identity.ID = "an earlier cluster of the same name"
	earlier := f.save(t)
	f.Kit.Identity.ID = own
	first := f.save(t)
	others := []string{earlier.Name, "notes.txt", first.Name + ".copy", "copy of " + first.Name}
	in, err := store.Open(t.Context(), f.settings)
	must.Succeed(t, err)
	for _, name := range others[1:] {
		must.Succeed(t, in.Write(t.Context(), name, func(io.Writer) error { return nil }))
	}
	second := f.save(t)
	// A clock that has gone back must not make the new backup the oldest.
	f.Taken = noon.AddDate(-20, 0, 0)
	third := f.save(t)
	f.wantFiles(t, append(others, second.Name, third.Name)...)
	if !slices.Equal(third.Deleted, []string{first.Name}) {
		t.Errorf("it says that it deleted %q", third.Deleted)
	}
}

func TestNothingIsDeletedUnlessTheNewBackupIsStored(t *testing.T) {
	f := newFixture(t)
	first, second := f.save(t), f.save(t)
	f.settings.Keep = 1
	f.bucket.Refuse = func(r *http.Request) bool { return r.Method == http.MethodPut }
	_, err := Save(t.Context(), f.settings, f.Content)
	must.Fail(t, err, "access is denied")
	must.Fail(t, CheckWritable(t.Context(), f.settings), "access is denied")

	// This store loses what it has accepted.
	f.bucket.Refuse = func(*http.Request) bool {
		lost, _ := filepath.Glob(filepath.Join(f.bucket.Dir, "clusters", "*_000003_*"))
		for _, file := range lost {
			_ = os.Remove(file)
		}
		return false
	}
	_, err = Save(t.Context(), f.settings, f.Content)
	must.Fail(t, err, "does not list it")
	must.Succeed(t, CheckWritable(t.Context(), f.settings))
	f.wantFiles(t, first.Name, second.Name)
}

func TestABucketThatDeletesNothingStillTakesBackups(t *testing.T) {
	f := newFixture(t)
	f.settings.Keep = 1
	f.bucket.Refuse = func(r *http.Request) bool { return r.Method == http.MethodDelete }
	first, second := f.save(t), f.save(t)
	must.Fail(t, second.NotDeleted, first.Name, "access is denied")
	f.wantFiles(t, first.Name, second.Name)
	must.Succeed(t, CheckWritable(t.Context(), f.settings))
}

func TestEachKindIsKeptApart(t *testing.T) {
	f := newFixture(t)
	f.settings.Keep, f.BeforeUpgrade = 1, true
	upgrade := f.save(t)
	f.BeforeUpgrade = false
	f.save(t)
	regular := f.save(t)
	f.Snapshot.Summary.Survivor = "prod-cp-0-g1"
	f.save(t)
	lone := f.save(t)
	f.wantFiles(t, upgrade.Name, regular.Name, lone.Name)
	if upgrade.Kind != BeforeUpgrade || regular.Kind != Regular || lone.Kind != NoQuorum {
		t.Errorf("the kinds are %s, %s and %s", upgrade.Kind, regular.Kind, lone.Kind)
	}
}

func TestNoBackupGoesToAShareThatIsNotMounted(t *testing.T) {
	f := newFixture(t)
	f.settings.URL = filepath.Join(t.TempDir(), "share", "prod")
	_, err := Save(t.Context(), f.settings, f.Content)
	must.Fail(t, err, "does not exist; mount its share")

	must.Succeed(t, CheckWritable(t.Context(), f.settings))
	f.save(t)
}
