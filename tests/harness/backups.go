package harness

import (
	"testing"

	"github.com/slipway/slipway/internal/backups/backupstest"
	"github.com/slipway/slipway/internal/config/spec"
)

// AgeKey makes a key for backups.
func AgeKey(t *testing.T) (recipient, identityFile string) { return backupstest.AgeKey(t) }

// UseBackupDirectory sends the stack's backups to a new directory, and returns the file of the key that opens them.
func (s *Stack) UseBackupDirectory(t *testing.T) (identityFile string) {
	recipient, identityFile := AgeKey(t)
	s.Backups = &spec.Backups{URL: t.TempDir(), Recipients: []string{recipient}}
	return identityFile
}

// UseBackupBucket sends the stack's backups to a new bucket at [SiteAddress], which has a private CA and credentials of its own.
// Commands and guests can both reach it, for as long as t runs.
func (s *Stack) UseBackupBucket(t *testing.T) (bucket *backupstest.Bucket, identityFile string) {
	bucket = backupstest.NewBucket(t)
	server := ServeTLS(t, bucket)
	recipient, identityFile := AgeKey(t)
	s.Backups = new(bucket.Settings(server.URL))
	s.Backups.CA, s.Backups.Recipients = server.Authority, []string{recipient}
	return bucket, identityFile
}
