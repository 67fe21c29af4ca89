package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const module = "github.com/slipway/slipway"

// publish makes Go find a release of the checkout in a local git repository, and all else in the usual module
// cache, which it leaves alone. It returns the directory that programs are installed in.
func publish(t *testing.T) string {
	repository, bin := t.TempDir(), t.TempDir()
	harness.Run(t, "sh", "-ec", `tar -c --exclude ./bin --exclude ./dist --exclude ./.git . | tar -x -C "$0"; cd "$0"
		git init -q; git add -A; git -c user.name=test -c user.email=test@example.test commit -qm release; git tag v0.1.0`, repository)
	for name, value := range map[string]string{
		"GOPROXY":   "file://" + strings.TrimSpace(string(harness.Run(t, "go", "env", "GOMODCACHE"))) + "/cache/download",
		"GOPRIVATE": module, "GONOPROXY": module, "GOSUMDB": "off", "GOMODCACHE": t.TempDir(), "GOBIN": bin,
		"GOFLAGS":          os.Getenv("GOFLAGS") + " -modcacherw",
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "url.file://" + repository + ".insteadOf",
		"GIT_CONFIG_VALUE_0": "https://" + module, "GIT_ALLOW_PROTOCOL": "file",
	} {
		t.Setenv(name, value)
	}
	return bin
}

// TestSoakInstall uses Slipway as somebody does who has no checkout.
func TestSoakInstall(t *testing.T) {
	s, bin := harness.SoakStack(t, "installed", 1, 1), publish(t)
	in := func(t *testing.T, dir, script string) string {
		t.Helper()
		return string(harness.Run(t, "sh", "-ec", `cd "$0"; `+script, dir))
	}

	harness.Step(t, "go install gives a command that builds a cluster", func(t *testing.T) {
		in(t, bin, "go install "+module+"/cmd/slipway@v0.1.0")
		if version := in(t, bin, "./slipway version"); !strings.HasPrefix(version, "slipway v0.1.0,") {
			t.Errorf("it is %s", version)
		}
		cli := harness.CLI{Stack: s, Program: filepath.Join(bin, "slipway")}
		cli.Exits(t, 0, "up --yes")
		s.MustBeWhole(t)
		cli.Exits(t, 0, "destroy --yes")
	})
	harness.Step(t, "so does a module that imports the components", func(t *testing.T) {
		project := t.TempDir()
		must.Succeed(t, os.CopyFS(project, os.DirFS(harness.Testdata("consumer"))))
		must.Succeed(t, os.WriteFile(filepath.Join(project, "Pulumi.yaml"), []byte("{name: consumer, runtime: go}\n"), 0o600))
		t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
		in(t, project, "go mod init example.test/consumer; go get "+module+"/components@v0.1.0 "+module+"/cmd/pulumi-resource-slipway@v0.1.0; go install "+module+"/cmd/pulumi-resource-slipway")
		in(t, project, "pulumi stack init demo --non-interactive; pulumi up --yes --non-interactive >&2")
		nodes := in(t, project, "pulumi stack output kubeconfig --show-secrets >access; kubectl --kubeconfig access get nodes")
		if strings.Count(nodes, " Ready ") != 2 {
			t.Errorf("the nodes are:\n%s", nodes)
		}
		in(t, project, "pulumi destroy --yes --remove --non-interactive >&2")
		harness.MustEqual(t, "VMs after the destroy", harness.VMNames(t), nil)
	})
}
