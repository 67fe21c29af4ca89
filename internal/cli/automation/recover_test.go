package automation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestALostStackIsMadeAgainUnderANewPassphrase(t *testing.T) {
	if _, err := exec.LookPath("pulumi"); err != nil {
		envelopetest.Lacking(t, "pulumi, which `bin/lab exec` has")
	}
	for _, variable := range []string{"XDG_CACHE_HOME", "PULUMI_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("PULUMI_SKIP_UPDATE_CHECK", "true")
	t.Chdir(t.TempDir())
	settings := kit.Settings{Project: ProjectName, Stack: "prod", Config: map[string]json.RawMessage{
		kit.ClusterKey: json.RawMessage(`{"files":[{"content":{"secure":"hunter2\n"}}],"name":"prod"}`),
	}}
	restore := func(secretsProvider string) (string, error) {
		t.Helper()
		project, err := FindProject("")
		must.Succeed(t, err)
		lost, err := FindLost(t.Context(), project, "prod")
		must.Succeed(t, err)
		stack, notes, err := lost.Restore(t.Context(), settings, secretsProvider)
		if err != nil {
			return "", err
		}
		config, err := stack.Config(t.Context())
		must.Succeed(t, err)
		file, err := os.ReadFile("Pulumi.prod.yaml")
		must.Succeed(t, err)
		if config[kit.ClusterKey] != `{"files":[{"content":"hunter2\n"}],"name":"prod"}` || strings.Contains(string(file), "hunter2") {
			t.Fatalf("got %v from\n%s", config, file)
		}
		return strings.Join(notes, "\n"), nil
	}
	mustSay := func(secretsProvider, want string) {
		t.Helper()
		if notes, err := restore(secretsProvider); err != nil || !strings.Contains(notes, want) {
			t.Fatalf("got %q and %v, want %q", notes, err, want)
		}
	}

	t.Setenv("PULUMI_BACKEND_URL", "file://"+filepath.ToSlash(t.TempDir()))
	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "first")
	mustSay("", "Wrote")
	// As after a kill between the making of the stack and of its file.
	must.Succeed(t, os.Remove("Pulumi.prod.yaml"))
	mustSay("", "Wrote")
	mustSay("", "Using your")

	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "second")
	_, err := restore("passphrase")
	must.Fail(t, err, "another backend")

	t.Setenv("PULUMI_BACKEND_URL", "file://"+filepath.ToSlash(t.TempDir()))
	before, err := os.ReadFile("Pulumi.prod.yaml")
	must.Succeed(t, err)
	_, err = restore("")
	must.Fail(t, err, "--secrets-provider passphrase")
	mustSay("passphrase", "could not be decrypted")
	if kept, _ := os.ReadFile("Pulumi.prod.yaml." + digest(string(before)) + ".old"); string(kept) != string(before) {
		t.Errorf("the copy has\n%s", kept)
	}
}
