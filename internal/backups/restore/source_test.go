package restore

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/backups/backupstest"
	"github.com/slipway/slipway/internal/backups/restore/restoretest"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

var (
	ours   = pki.Identity{ID: "ours", Kubernetes: pki.Pair{Certificate: "our authority"}}
	theirs = pki.Identity{ID: "theirs", Kubernetes: pki.Pair{Certificate: "their authority"}}
)

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must.Succeed(t, err)
	return data
}

func TestEveryKindOfSourceGivesTheSameSnapshot(t *testing.T) {
	plain := backuptest.Snapshot(t, ours)
	_, bucket := backupstest.ServeBucket(t)
	inDirectory := restoretest.Backup(t, spec.Backups{URL: t.TempDir()}, ours, plain)
	for name, settings := range map[string]*spec.Restore{
		"plain": {Snapshot: plain}, "plain, with a key left set": {Snapshot: plain, IdentityFile: inDirectory.IdentityFile},
		"in a directory": inDirectory, "in a bucket": restoretest.Backup(t, bucket, ours, plain),
	} {
		t.Run(name, func(t *testing.T) {
			summary, err := Verify(t.Context(), *settings, &bucket, ours)
			must.Succeed(t, err)
			source, err := Open(t.Context(), *settings, &bucket, ours)
			must.Succeed(t, err)
			digest, err := source.SHA256()
			must.Succeed(t, err)
			from, err := source.Read(t.Context())
			must.Succeed(t, err)
			got, err := io.ReadAll(from)
			must.Succeed(t, errors.Join(err, from.Close(), source.Close()))
			// A file that bbolt has grown has spare pages at its end, which need not be sent.
			if !bytes.Equal(got[:summary.Used], contentOf(t, plain)[:summary.Used]) || summary.Revision != backuptest.Revision ||
				int64(len(got)) != source.Summary.Bytes || digest != fmt.Sprintf("%x", sha256.Sum256(got)) {
				t.Errorf("got %d bytes, and %+v", len(got), source.Summary)
			}
		})
	}
}

func TestABadBackupIsRefusedWithItsFieldAndRemedy(t *testing.T) {
	backupOf := func(identity pki.Identity) spec.Restore {
		return *restoretest.Backup(t, spec.Backups{URL: t.TempDir()}, identity, backuptest.Snapshot(t, identity, strings.Repeat("x", 300000)))
	}
	good, foreign := backupOf(ours), backupOf(theirs)
	data := contentOf(t, good.Snapshot)
	flipped := slices.Clone(data)
	flipped[len(data)-100] ^= 1
	holding := func(data []byte) spec.Restore {
		path := filepath.Join(t.TempDir(), "copy")
		must.Succeed(t, os.WriteFile(path, data, 0o600))
		return spec.Restore{Snapshot: path, IdentityFile: good.IdentityFile}
	}
	for name, test := range map[string]struct {
		settings spec.Restore
		want     []string
	}{
		"no key":          {spec.Restore{Snapshot: good.Snapshot}, []string{"restore.identityFile: ", "no key was given", "--identity"}},
		"another key":     {spec.Restore{Snapshot: good.Snapshot, IdentityFile: foreign.IdentityFile}, []string{"restore.identityFile: ", "other keys"}},
		"a missing key":   {spec.Restore{Snapshot: good.Snapshot, IdentityFile: good.IdentityFile + "x"}, []string{"restore.identityFile: ", "cannot be read"}},
		"foreign":         {foreign, []string{"restore.snapshot: ", "another cluster", "slipway recover"}},
		"damaged at last": {holding(flipped), []string{"restore.snapshot: ", "damaged", "earlier backup"}},
		"cut short":       {holding(data[:len(data)-1]), []string{"restore.snapshot: ", "cut short"}},
		"missing":         {spec.Restore{Snapshot: good.Snapshot + "x"}, []string{"restore.snapshot: open ", "no such file"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Verify(t.Context(), test.settings, nil, ours)
			if err == nil {
				t.Fatal("it passes")
			}
			must.Fail(t, Problem(err), test.want...)
		})
	}
}

func TestABackupThatIsReplacedAfterItWasOpenedIsNotRead(t *testing.T) {
	where := spec.Backups{URL: t.TempDir()}
	first := restoretest.Backup(t, where, ours, backuptest.Snapshot(t, ours))
	source, err := Open(t.Context(), *first, nil, ours)
	must.Succeed(t, err)
	second, err := Open(t.Context(), *restoretest.Backup(t, where, ours, backuptest.Snapshot(t, ours, "more")), nil, ours)
	must.Succeed(t, err)
	source.identities = second.identities
	_, err = source.Read(t.Context())
	must.Fail(t, err, "replaced by another backup")
}
