package engine

import (
	"os"
	"os/user"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/must"
)

func TestOnlyTheStacksEmptySidecarsAreDropped(t *testing.T) {
	backend := t.TempDir()
	dir := filepath.Join(backend, ".pulumi", "stacks", "slipway")
	must.Succeed(t, os.MkdirAll(dir, 0o700))
	files := []struct {
		name, content string
		stays         bool
	}{
		{"dev.json.attrs", "", false}, {"dev.json.gz.attrs", "", false},
		{"dev.json", "", true}, {"dev.json.bak", "", true}, {"dev.json.bak.attrs", "{}", true}, {"dev2.json.attrs", "", true},
	}
	for _, file := range files {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, file.name), []byte(file.content), 0o600))
	}
	must.Succeed(t, dropEmptySidecars(backend, "organization/slipway/dev"))
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(dir, file.name)); (err == nil) != file.stays {
			t.Errorf("%s: should stay: %t, got %v", file.name, file.stays, err)
		}
	}
}

func TestABackendsDirectoryIsFound(t *testing.T) {
	me, err := user.Current()
	must.Succeed(t, err)
	for url, want := range map[string]string{
		"file://~": me.HomeDir, "file://~/state": filepath.Join(me.HomeDir, "state"), "file:///srv/state?no_tmp_dir=true": "/srv/state",
	} {
		if dir, isFile := backendDir(url); !isFile || dir != want {
			t.Errorf("%s: got %q, %t", url, dir, isFile)
		}
	}
	if _, isFile := backendDir("s3://state"); isFile {
		t.Error("a bucket is no directory")
	}
}
