package automation

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/testutil/must"
)

const heldState = `{"version": 3, "deployment": {"manifest": {"time": "2026-01-01T00:00:00Z", "magic": "", "version": ""}, "resources": [
	{"urn": "urn:pulumi:prod::slipway::pulumi:pulumi:Stack::slipway-prod", "type": "pulumi:pulumi:Stack", "outputs": {"a": "b"}}]}}`

// useEmptyBackend gives the real Pulumi a backend, a home and a working directory of the test's own.
func useEmptyBackend(t *testing.T) {
	if _, err := exec.LookPath("pulumi"); err != nil {
		envelopetest.Lacking(t, "pulumi, which `bin/lab exec` has")
	}
	for _, variable := range []string{"XDG_CACHE_HOME", "PULUMI_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("PULUMI_BACKEND_URL", "file://"+filepath.ToSlash(t.TempDir()))
	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "passphrase")
	t.Setenv("PULUMI_SKIP_UPDATE_CHECK", "true")
	t.Chdir(t.TempDir())
}

func TestHoldingTheLockKeepsOthersOutAndChangesNoResource(t *testing.T) {
	useEmptyBackend(t)
	must.Succeed(t, os.WriteFile("Pulumi.prod.yaml", []byte("config: {}\n"), 0o600))
	project, err := FindProject("")
	must.Succeed(t, err)
	s, err := Open(t.Context(), project, "prod", true)
	must.Succeed(t, err)
	other, err := Open(t.Context(), project, "prod", false)
	must.Succeed(t, err)
	_, err = s.run(t.Context(), strings.NewReader(heldState), "stack", "import")
	must.Succeed(t, err)
	_, before, err := s.exportEncrypted(t.Context())
	must.Succeed(t, err)

	errWork := errors.New("the work has failed")
	err = s.Hold(t.Context(), "a test", func(ctx context.Context) error {
		must.Fail(t, other.Destroy(ctx), "locked", "Its run is alive")
		must.Fail(t, other.Hold(ctx, "another", func(context.Context) error { return nil }), "locked", "Its run is alive")
		_, err := s.Export(ctx)
		must.Succeed(t, err)
		return errWork
	})
	if !errors.Is(err, errWork) {
		t.Fatalf("got %v, want the work's own error", err)
	}
	must.Succeed(t, other.Hold(t.Context(), "another", func(context.Context) error { return nil }))

	_, after, err := s.exportEncrypted(t.Context())
	must.Succeed(t, err)
	if !reflect.DeepEqual(before.Resources, after.Resources) || len(after.Resources) != 1 {
		t.Errorf("the state was\n%+v\nand is\n%+v", before, after)
	}
	activity, err := s.Activity(t.Context())
	if err != nil || activity.Running || activity.Killed || activity.Failed {
		t.Errorf("the stack's activity is %+v, %v", activity, err)
	}

	must.Succeed(t, os.WriteFile("Pulumi.prod.yaml", []byte("secretsprovider: hashivault://other\n"), 0o600))
	must.Fail(t, s.Hold(t.Context(), "a test", func(context.Context) error { return nil }), "its state is encrypted with passphrase")
}
