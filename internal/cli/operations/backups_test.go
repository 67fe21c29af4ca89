package operations

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/backupstest"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/testutil/must"
)

// backUpNewCluster returns the cluster, with its backup in the store and a plain snapshot.
func backUpNewCluster(t *testing.T, settings spec.Backups, taken time.Time) (_ *state.Cluster, _ backups.Saved, plain string) {
	identity, err := pki.NewIdentity(taken)
	must.Succeed(t, err)
	plain = backuptest.Snapshot(t, identity)
	snapshot, err := backup.Open(plain, identity)
	must.Succeed(t, err)
	content := backups.Content{Kit: kit.Kit{Cluster: "prod", Identity: identity}, Snapshot: snapshot, Taken: taken}
	saved, err := backups.Save(t.Context(), settings, content)
	must.Succeed(t, errors.Join(err, snapshot.Close()))
	return &state.Cluster{Name: "prod", Identity: identity}, saved, plain
}

func TestListingAndVerifyingBackups(t *testing.T) {
	bucket, settings := backupstest.ServeBucket(t)
	recipient, key := backupstest.AgeKey(t)
	_, wrongKey := backupstest.AgeKey(t)
	settings.Recipients = []string{recipient}
	now := time.Now()
	cluster, own, plain := backUpNewCluster(t, settings, now.Add(-5*time.Hour))
	_, foreign, foreignPlain := backUpNewCluster(t, settings, now)
	stack, emptyStack, noStack := backupContext{cluster, &settings}, backupContext{settings: &settings}, backupContext{}

	list, err := stack.list(t.Context(), "")
	must.Succeed(t, err)
	lines := strings.Split(strings.TrimSpace(list.Text(now)), "\n")
	if len(lines) != 5 || !strings.Contains(lines[3], own.Name+"  5h ago") || strings.Contains(lines[3], "another") ||
		!strings.HasSuffix(lines[4], "another cluster's") {
		t.Errorf("the list is:\n%s", list.Text(now))
	}

	file := filepath.Join(bucket.Dir, "clusters", own.Name)
	for _, name := range []string{"", own.Name, own.URL, "s3://backups/clusters/" + own.Name, file, plain} {
		got, err := stack.verify(t.Context(), Verification{Backup: name, IdentityFile: key})
		if err != nil || got.Revision != backuptest.Revision || got.NoStack || name != plain && got.Name != own.Name {
			t.Errorf("%q: got %+v and %v", name, got, err)
		}
	}
	if got, err := noStack.verify(t.Context(), Verification{Backup: file, IdentityFile: key}); err != nil || !got.NoStack {
		t.Errorf("with no stack: got %+v and %v", got, err)
	}

	whole, err := os.ReadFile(file)
	must.Succeed(t, err)
	cut := filepath.Join(t.TempDir(), "cut")
	must.Succeed(t, os.WriteFile(cut, whole[:len(whole)-1], 0o600))
	for _, tc := range []struct {
		with              backupContext
		backup, key, want string
	}{
		{stack, "", "", "--identity"},
		{stack, "", wrongKey, "is encrypted for other keys"},
		{stack, foreign.Name, key, "is a backup of another cluster"},
		{stack, foreignPlain, "", "is a snapshot of another cluster"},
		{stack, cut, key, "is damaged or cut short"},
		{stack, strings.Replace(own.Name, "_000001_", "_000009_", 1), key, "does not exist"},
		{emptyStack, "", key, "several clusters"},
		{noStack, "", key, "has no setting backups"},
		{noStack, plain, "", "name its stack with --stack"},
	} {
		_, err := tc.with.verify(t.Context(), Verification{Backup: tc.backup, IdentityFile: tc.key})
		must.Fail(t, err, tc.want)
	}
}

func TestAStatusSaysHowTheBackupsAre(t *testing.T) {
	now := time.Now()
	for want, status := range map[string]BackupStatus{
		"taken 3d ago: one":                 {Newest: &backups.Entry{Name: "one", Taken: now.Add(-72 * time.Hour)}},
		"taken in the future":               {Newest: &backups.Entry{Name: "one", Taken: now.Add(time.Hour)}},
		"no backup of this cluster in /srv": {URL: "/srv"},
		"cannot be read: access is denied":  {Problem: "access is denied"},
	} {
		if text := (Status{Backups: &status}).Text(); !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestAPlanNamesTheBackupBeforeAnUpgrade(t *testing.T) {
	plan := Plan{Forecast: Forecast{Backup: "/srv/<b>", Changes: []Change{{Action: Replace}}}}
	if !strings.Contains(plan.Text(), "first takes a backup, to /srv/<b>") || !strings.Contains(plan.Markdown(), "to /srv/&lt;b&gt;") {
		t.Errorf("the plan is:\n%s\n%s", plan.Text(), plan.Markdown())
	}
}
