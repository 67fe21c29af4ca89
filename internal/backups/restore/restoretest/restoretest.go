// Package restoretest makes encrypted backups to restore from.
package restoretest

import (
	"bytes"
	"io"
	"testing"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/backupstest"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Backup stores a plain snapshot as an encrypted backup, under a new key, and returns the settings that restore it.
func Backup(t *testing.T, where spec.Backups, identity pki.Identity, snapshotPath string) *spec.Restore {
	t.Helper()
	snapshot, err := backup.Open(snapshotPath, identity)
	must.Succeed(t, err)
	defer func() { must.Succeed(t, snapshot.Close()) }()
	publicKey, identityFile := backupstest.AgeKey(t)
	recipient, err := spec.ParseRecipient(publicKey)
	must.Succeed(t, err)
	var encrypted bytes.Buffer
	manifest := archive.Manifest{Cluster: "prod", ClusterID: identity.ID, Snapshot: archive.SnapshotOf(snapshot.Summary)}
	must.Succeed(t, archive.Write(&encrypted, []age.Recipient{recipient}, manifest, kit.Kit{Cluster: "prod", Identity: identity}, snapshot.Reader))
	in, err := store.Open(t.Context(), where)
	must.Succeed(t, err)
	Put(t, in, "backup.age", encrypted.Bytes())
	return &spec.Restore{Snapshot: in.URL("backup.age"), IdentityFile: identityFile}
}

// Put writes a file.
func Put(t *testing.T, in *store.Store, name string, content []byte) {
	t.Helper()
	must.Succeed(t, in.Write(t.Context(), name, func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	}))
}
