package backup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/clients/backup/backuptest"
)

func TestSaveKeepsAFileThatAppearsDuringTheDownload(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backup.db")
	from := &source{members: members, data: read(t, backuptest.Snapshot(t, ours))}
	from.finish = func() error { return os.WriteFile(path, []byte("another"), 0o600) }
	if _, err := Save(t.Context(), ours, path, from); err == nil || string(read(t, path)) != "another" {
		t.Errorf("the file was overwritten: %v", err)
	}
}
