package stackfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/esc"

	"github.com/slipway/slipway/internal/config/cmdline"
	"github.com/slipway/slipway/internal/testutil/must"
)

type fakeRun struct {
	root, project string
	config        map[string]string
	// path is what the command tells its inline program.
	path string
}

func (r fakeRun) RootDirectory() string    { return r.root }
func (r fakeRun) Project() string          { return r.project }
func (fakeRun) Organization() string       { return "acme" }
func (fakeRun) Stack() string              { return "test" }
func (fakeRun) IsConfigSecret(string) bool { return true }

func (r fakeRun) Context() context.Context {
	if r.path == "" {
		return context.Background()
	}
	return context.WithValue(context.Background(), PathKey{}, r.path)
}

func (r fakeRun) GetConfig(key string) (string, bool) {
	value, found := r.config[key]
	return value, found
}

// newProject has a stack file where Pulumi looks, and others in envs.
func newProject(t *testing.T, usual, other string) (root string) {
	inNewDir(t, "Pulumi.yaml", "name: slipway\nruntime: go\nstackConfigDir: stacks\n",
		"stacks/"+stackName, usual, "stacks/base.yaml", "name: usual", "envs/"+stackName, other, "envs/base.yaml", "name: other")
	root, err := os.Getwd()
	must.Succeed(t, err)
	return root
}

func engineIn(dir, line string) func() (cmdline.Command, error) {
	return func() (cmdline.Command, error) { return cmdline.Command{Args: strings.Fields(line), Dir: dir}, nil }
}

func noEngine() (cmdline.Command, error) { return cmdline.Command{}, errors.New("there is none") }

func TestAProgramChecksTheFileThatItsSettingsComeFrom(t *testing.T) {
	const (
		file  = "config:\n  cluster: {name: prod, files: [{content: {secure: v1:abc}}]}\n"
		given = `{"name": "prod", "files": [{"content": "decrypted"}], "podSubnet": "10.0.0.0/16"}`
		usual = "stacks/" + stackName + ": deletionProtection: is outside config"
		other = "envs/" + stackName + ": batch: is outside config"
		lost  = "cannot find the file"
		flag  = "pulumi up --config-file "
	)
	root := newProject(t, file+"deletionProtection: true\n", file+"batch: {replicas: 3}\n")
	fakeCLI(t, esc.Value{})
	for name, tc := range map[string]struct {
		engine      func() (cmdline.Command, error)
		given, want string
	}{
		"the usual one":               {engineIn(root, "pulumi up"), given, usual},
		"--config-file":               {engineIn(root, flag+"envs/"+stackName), given, other},
		"from another directory":      {engineIn(filepath.Join(root, "envs"), flag+stackName), given, other},
		"an absolute path":            {engineIn("", flag+filepath.Join(root, "envs", stackName)), given, other},
		"no directory, from the root": {engineIn("", flag+"envs/"+stackName), given, other},
		"no directory, from another":  {engineIn("", flag+stackName), given, lost},
		"not a file":                  {engineIn(root, flag+"envs"), given, "not a regular file"},
		"no engine":                   {noEngine, given, usual},
		"no engine, other settings":   {noEngine, `{"name": "other"}`, lost},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := read(fakeRun{root: root, project: project, config: map[string]string{ClusterKey: tc.given}}, nil, tc.engine)
			if len(got) != 1 || !strings.Contains(got[0].Error(), tc.want) {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestAProgramFindsTheBaseBesideItsStackFile(t *testing.T) {
	root := newProject(t, stackOf(extending), stackOf(extending+"replace: [007]"))
	config := map[string]string{ClusterKey: `{"extends": "base.yaml"}`}
	for name, tc := range map[string]struct {
		run    fakeRun
		engine func() (cmdline.Command, error)
		want   string
	}{
		"pulumi":        {fakeRun{root, project, config, ""}, engineIn(root, "pulumi up"), "usual"},
		"--config-file": {fakeRun{root, project, config, ""}, engineIn(root, "pulumi up --config-file=envs/"+stackName), "other"},
		"slipway":       {fakeRun{"", project, config, filepath.Join(root, "envs", stackName)}, noEngine, "other"},
	} {
		merged, problems := read(plainRun{tc.run}, nil, tc.engine)
		if len(problems) > 0 || merged.Text != `{"name":"`+tc.want+`"}`+"\n" {
			t.Errorf("%s: got %s, %v", name, merged.Text, problems)
		}
		if warned := strings.Contains(strings.Join(merged.Warnings, ""), "changes its spelling"); warned != (tc.want == "other") {
			t.Errorf("%s: got %q", name, merged.Warnings)
		}
	}
	_, problems := read(fakeRun{"", project, config, ""}, nil, noEngine)
	must.Fail(t, problems.Err(), "give an absolute path")
}

func TestWhatIsEncryptedInVainIsRefusedAlsoOverABase(t *testing.T) {
	root := newProject(t, stackOf(extending+"endpoint: {host: {secure: v1:abc}}"), "")
	config := map[string]string{ClusterKey: `{"extends": "base.yaml", "endpoint": {"host": "10.20.0.10"}}`}
	_, problems := read(fakeRun{root, project, config, ""}, nil, engineIn(root, "pulumi up"))
	must.Fail(t, problems.Err(), "endpoint.host: is encrypted")
}

func TestAProgramThatCannotListItsKeysAsksForThem(t *testing.T) {
	for _, name := range []string{project, "own"} {
		for _, key := range []string{name + ":workerPools", name + ":extends"} {
			got := checkRunKeys(fakeRun{project: name, config: map[string]string{key: "{}", "own:network": "its own"}}, nil)
			if len(got) != 1 || got[0].Field != key || !strings.Contains(got[0].Remedy, "indent it under "+ClusterKey) {
				t.Errorf("%s: got %v", key, got)
			}
		}
	}
}
