package automation

import (
	"os/user"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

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

func TestOnlyARelativeFileBackendIsAnchored(t *testing.T) {
	here, err := filepath.Abs(".")
	must.Succeed(t, err)
	for url, want := range map[string]string{
		"file://.": "file://" + here, "file://state?no_tmp_dir=true": "file://" + here + "/state?no_tmp_dir=true",
		"file://~/state": "file://~/state", "file:///srv/state": "file:///srv/state", "s3://state": "s3://state",
	} {
		if got := anchored(url); got != want {
			t.Errorf("%s: got %s", url, got)
		}
	}
}
