package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const prodStack = "../../stacks/Pulumi.prod.yaml"

func execute(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	code = run(t.Context(), args, strings.NewReader(""), &out, &errOut)
	return code, out.String(), errOut.String()
}

func writeStack(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Pulumi.test.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestExitCodesAndStreams(t *testing.T) {
	bad := writeStack(t, "config:\n  slipway:cluster: {controlPlane: {replicas: 2}}\n")
	for _, tc := range []struct {
		args           []string
		code           int
		stdout, stderr string
	}{
		{[]string{"validate", prodStack}, 0, "", "is valid"},
		{[]string{"validate", prodStack, "--print"}, 0, `"podSubnet": "10.244.0.0/16"`, ""},
		{[]string{"validate", "--print", "../../stacks/Pulumi.dev.yaml"}, 0, `"name": "dev"`, "warning: controlPlane.replicas"},
		{[]string{"validate", "--print", bad}, 1, "", "controlPlane.replicas: 2 is even"},
		{[]string{"validate", "--json", prodStack}, 0, `"problems":[],"warnings":[`, "is valid"},
		{[]string{"validate", "--json", bad}, 1, `{"field":"controlPlane.replicas","message":"2 is even`, "2 is even"},
		{[]string{"validate", "--json", "--print", prodStack}, 1, "", "[json print]"},
		{[]string{"validate", "absent.yaml"}, 1, "", "absent.yaml"},
		{[]string{"validate", t.TempDir()}, 1, "", "error: read"},
		{[]string{"validate"}, 1, "", "there is no stack file"},
		{[]string{"validate", "--stack-dir", filepath.Dir(bad)}, 1, "", "Pulumi.test.yaml: "},
		{[]string{"validate", "--stack-dir", filepath.Dir(prodStack), "--stack", "prod"}, 0, "", "Pulumi.prod.yaml is valid"},
		{[]string{"validate", prodStack, "--stack", "dev"}, 1, "", "one stack file"},
		{[]string{"backup", "-", "--json"}, 1, "", "cannot both go to standard output"},
		{[]string{"backup", "-", "--verify"}, 1, "", "name the file"},
		{[]string{"validate", "--pritn", prodStack}, 1, "", "slipway validate --help"},
		{[]string{"valdate"}, 1, "", "Did you mean"},
		{[]string{"version"}, 0, "Kubernetes 1.31 to 1.38", ""},
	} {
		code, stdout, stderr := execute(t, tc.args...)
		if code != tc.code || !holds(stdout, tc.stdout) || !holds(stderr, tc.stderr) {
			t.Errorf("%q: exit %d\nstdout: %s\nstderr: %s", tc.args, code, stdout, stderr)
		}
	}
}

// holds takes an empty part to mean an empty stream.
func holds(stream, part string) bool {
	return strings.Contains(stream, part) && (part != "" || stream == "")
}

func TestPrintedSpecIsValidInput(t *testing.T) {
	_, first, _ := execute(t, "validate", "--print", prodStack)
	code, second, stderr := execute(t, "validate", "--print", writeStack(t, `{"config": {"slipway:cluster": `+first+"}}"))
	if code != 0 || second != first {
		t.Errorf("exit %d, %s\nfirst: %s\nsecond: %s", code, stderr, first, second)
	}
}

func TestValidateSeesTheProjectsSettings(t *testing.T) {
	_, cluster, _ := execute(t, "validate", "--print", prodStack)
	file := writeStack(t, "")
	project := `{"name": "slipway", "runtime": "go", "config": {"cluster": {"value": ` + cluster + "}}}"
	if err := os.WriteFile(filepath.Join(filepath.Dir(file), "Pulumi.yaml"), []byte(project), 0o600); err != nil {
		t.Fatal(err)
	}
	if code, printed, stderr := execute(t, "validate", "--print", file); code != 0 || printed != cluster {
		t.Errorf("exit %d, %s\n%s", code, stderr, printed)
	}
}

func TestValidateSendsAProgramWithItsSettingsInCodeToThePlan(t *testing.T) {
	file := writeStack(t, "config:\n  shop:size: large\n")
	if err := os.WriteFile(filepath.Join(filepath.Dir(file), "Pulumi.yaml"), []byte("{name: shop, runtime: nodejs}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if code, _, stderr := execute(t, "validate", file); code != 1 || !strings.Contains(stderr, "are in the program; `slipway plan`") {
		t.Errorf("exit %d, %s", code, stderr)
	}
}
