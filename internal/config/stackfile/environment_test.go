package stackfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/esc"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/testutil/must"
)

// fakeCLI puts a pulumi on PATH that has one environment, with one value in its pulumiConfig.
func fakeCLI(t *testing.T, value esc.Value, path ...string) {
	path = append([]string{"pulumiConfig"}, path...)
	for i := len(path) - 1; i >= 0; i-- {
		value = esc.NewValue(map[string]esc.Value{path[i]: value})
	}
	text, err := json.Marshal(value)
	must.Succeed(t, err)
	const script = `#!/bin/sh
case "$*" in "--non-interactive config env ls --json --stack acme/"*) echo "${T_IMPORTS:-[]}"; exit ;; esac
[ "$*" = "--non-interactive env open --format detailed -- acme/site/prod" ] || { echo not found >&2; exit 1; }
printf %s "$T_OPENED"
`
	dir := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "pulumi"), []byte(script), 0o700))
	t.Setenv("PATH", dir)
	t.Setenv("T_OPENED", string(text))
}

type plainRun struct{ fakeRun }

func (plainRun) IsConfigSecret(string) bool { return false }

func TestAProgramRefusesSecretsFromESCThatCannotStaySecret(t *testing.T) {
	const (
		named  = "environment: [site/prod]\n"
		flag   = ClusterKey + ".controlPlane.apiServer.args.token"
		host   = "cluster.endpoint.host"
		inline = "environment: {values: {v: {fn::open::vault-secrets: {}}, pulumiConfig: {cluster: {endpoint: {host: '${v.host}'}}}}}\n"
	)
	secret := esc.NewSecret("hunter2")
	for name, tc := range map[string]struct {
		file, field string
		value       esc.Value
		flags, want string
	}{
		"a flag":              {named, flag, secret, "", "if it is none, " + environmentRemedy},
		"a key of a project":  {named, host, secret, "", environmentRemedy},
		"beside the file's":   {named + "config: {cluster: {endpoint: {port: 443}}}", host, secret, "", environmentRemedy},
		"the whole key":       {named, ClusterKey, secret, "", "is secret as a whole"},
		"opened in the file":  {inline, host, secret, "", environmentRemedy},
		"a plain flag":        {named, flag, esc.NewValue("hunter2"), "", ""},
		"a password":          {named, "cluster.csi.password", secret, "", ""},
		"the file's wins":     {named + "config: {cluster: {endpoint: {host: 10.20.0.10}}}", host, secret, "", ""},
		"no environment":      {"config: {}", host, secret, " --override-env a=b", ""},
		"one that is missing": {"environment: [site/typo]", host, secret, "", "not found"},
		"another one":         {named, host, secret, " --override-env a=b", "--override-env changes"},
	} {
		t.Run(name, func(t *testing.T) {
			root := newProject(t, tc.file, "")
			fakeCLI(t, tc.value, strings.Split(tc.field, ".")...)
			run := fakeRun{root, project, map[string]string{ClusterKey: `{"endpoint": {"host": "10.20.0.10", "port": 443}}`}, ""}
			_, got := read(run, nil, engineIn(root, "pulumi up"+tc.flags))
			if tc.want == "" {
				must.Succeed(t, got.Err())
			} else if len(got) != 1 || !strings.Contains(got[0].Error(), tc.want) || strings.Contains(got[0].Error(), "hunter2") {
				t.Errorf("got %v", got)
			}
			_, got = read(plainRun{run}, nil, engineIn(root, "pulumi up"+tc.flags))
			must.Succeed(t, got.Err())
		})
	}
}

func TestSecretsAreCheckedWhenPulumiCloudKeepsTheConfiguration(t *testing.T) {
	root := newProject(t, "", "")
	run := fakeRun{root, project, map[string]string{ClusterKey: `{"endpoint": {"host": "10.20.0.10"}}`}, ""}
	t.Setenv("T_IMPORTS", `["site/prod"]`)

	fakeCLI(t, esc.NewSecret("hunter2"), "cluster", "csi", "password")
	_, got := read(run, nil, engineIn(root, "pulumi up"))
	must.Succeed(t, got.Err())

	fakeCLI(t, esc.NewSecret("10.20.0.10"), "cluster", "endpoint", "host")
	_, got = read(run, nil, engineIn(root, "pulumi up"))
	must.Fail(t, got.Err(), "endpoint.host", environmentRemedy)

	t.Setenv("PATH", "")
	_, got = read(run, nil, engineIn(root, "pulumi up"))
	must.Fail(t, got.Err(), "cannot tell which values")
}

func TestValidationSendsASecretFromESCBackThere(t *testing.T) {
	report := check("", []byte("environment: [site/prod]\n"), func(stack *workspace.ProjectStack) error {
		stack.Config = config.Map{config.MustMakeKey(project, "cluster"): config.NewSecureObjectValue(`{"endpoint":{"host":{"secure":"AAAA"}}}`)}
		return nil
	})
	must.Fail(t, report.Problems.Err(), environmentRemedy)
}
