package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/common/esc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/stacks"
	"github.com/slipway/slipway/tests/harness"
)

// The tests of this file need the Pulumi CLI, and no node.

const (
	bareProject = "name: slipway\nruntime: go\n"
	bareFile    = "Pulumi.bare.yaml"
)

// inBareProject gives a test a directory, a backend and a cache of its own, and no vCenter.
func inBareProject(t *testing.T, project, stackFile string) {
	if testing.Short() {
		t.Skip("needs the Pulumi CLI")
	}
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"PULUMI_BACKEND_URL": "file://" + t.TempDir(), "PULUMI_CONFIG_PASSPHRASE": "bare", "XDG_CACHE_HOME": t.TempDir(), spec.ServerVariable: "",
	} {
		t.Setenv(name, value)
	}
	must.Succeed(t, errors.Join(os.WriteFile("Pulumi.yaml", []byte(project), 0o600), os.WriteFile(bareFile, []byte(stackFile), 0o600)))
}

func openBare(t *testing.T) *automation.Stack {
	t.Helper()
	project, err := automation.FindProject("")
	must.Succeed(t, err)
	s, err := automation.Open(t.Context(), project, "bare", true)
	must.Succeed(t, err)
	return s
}

func runInline(ctx context.Context, s *automation.Stack, program pulumi.RunFunc) error {
	return s.Up(ctx, automation.Run{Program: program, NoPolicies: true}, forecast.Forecast{})
}

func noProgram(*pulumi.Context) error { return nil }

func readText(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must.Succeed(t, err)
	return string(data)
}

func TestTheCommandSeesTheProjectsSettings(t *testing.T) {
	inBareProject(t, bareProject+`config:
  vsphere:user: shared
  vsphere:vsphereServer: shared
  vsphere:apiTimeout: 10
  cluster:
    value: {name: shared, controlPlane: {replicas: 3}}
`, "config:\n  vsphere:vsphereServer: own\n")
	s := openBare(t)
	listing := harness.Command(t, "pulumi", "config", "--json", "--stack", "bare")
	listing.Dir = "."
	out, err := listing.Output()
	must.Succeed(t, err)
	want := harness.Decode[map[string]struct{ Value string }](t, out)
	config, err := s.Config(t.Context())
	must.Succeed(t, err)
	if len(want) != 4 || want[spec.ServerField].Value != "own" {
		t.Fatalf("Pulumi has %v", want)
	}
	must.Succeed(t, runInline(t.Context(), s, func(ctx *pulumi.Context) error {
		for key, setting := range want {
			if got, _ := ctx.GetConfig(key); got != setting.Value || config[key] != setting.Value {
				t.Errorf("%s: the program has %q, the preflight %q and Pulumi %q", key, got, config[key], setting.Value)
			}
		}
		return nil
	}))
}

// The server plays Pulumi Cloud for the real CLI, as far as opening an environment goes.
func TestTheCommandValidatesWithESCsSettings(t *testing.T) {
	inBareProject(t, bareProject, harness.SaltLine.ReplaceAllString(readText(t, filepath.Join(harness.Root, harness.LocalFile)), "")+"environment: [site/base]\n")
	const password = "Grey-Dunlin-31"
	object := func(key string, value esc.Value) esc.Value { return esc.NewValue(map[string]esc.Value{key: value}) }
	opened, err := json.Marshal(esc.Environment{Properties: map[string]esc.Value{"pulumiConfig": object("cluster", esc.NewValue(map[string]esc.Value{
		"serviceSubnet": esc.NewValue("172.21.0.0/16"), "preKubeadmCommands": esc.NewValue([]esc.Value{esc.NewSecret(password)}),
	}))}})
	must.Succeed(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const environment = "/api/esc/environments/acme/site/base"
		answer, known := map[string]string{
			"/api/user": `{"githubLogin": "acme"}`, environment: "{}", environment + "/open": `{"id": "1"}`, environment + "/open/1": string(opened),
		}[r.URL.Path]
		if !known {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = fmt.Fprint(w, answer)
	}))
	defer server.Close()
	validate := harness.Command(t, "slipway", "validate", "--print", bareFile)
	validate.Dir, validate.Env = ".", append(os.Environ(), "PULUMI_BACKEND_URL="+server.URL, "PULUMI_ACCESS_TOKEN=bare", "PULUMI_HOME="+t.TempDir())
	out, err := validate.CombinedOutput()
	if text := string(out); err != nil || !strings.Contains(text, `"serviceSubnet": "172.21.0.0/16"`) || !strings.Contains(text, "preKubeadmCommands") || strings.Contains(text, password) {
		t.Errorf("%v:\n%s", err, out)
	}
}

// serveVault plays the transit engine of a Vault, whose cipher is a prefix.
func serveVault(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in struct{ Plaintext, Ciphertext string }
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			t.Error(err)
		}
		_, _ = fmt.Fprintf(w, `{"data": {"ciphertext": %q, "plaintext": %q}}`, "vault:"+in.Plaintext, strings.TrimPrefix(in.Ciphertext, "vault:"))
	}))
	t.Cleanup(server.Close)
	t.Setenv("VAULT_SERVER_URL", server.URL)
	t.Setenv("VAULT_SERVER_TOKEN", "bare")
}

func TestTheCommandKeepsTheSecretsProvider(t *testing.T) {
	const provider = "secretsprovider: hashivault://shop\n"
	salt := harness.SaltLine.FindString(readText(t, filepath.Join(harness.Root, harness.LocalFile)))
	inBareProject(t, bareProject, provider)
	serveVault(t)
	must.Succeed(t, openBare(t).SetSecret(t.Context(), spec.PasswordField, "kept"))
	file := readText(t, bareFile)

	// As when a colleague's file meets a backend that lacks its stack.
	t.Setenv("PULUMI_BACKEND_URL", "file://"+t.TempDir())
	s := openBare(t)
	must.Succeed(t, runInline(t.Context(), s, func(ctx *pulumi.Context) error {
		if password, _ := ctx.GetConfig(spec.PasswordField); password != "kept" {
			t.Errorf("the password is %q", password)
		}
		return nil
	}))
	if now := readText(t, bareFile); now != file || !strings.Contains(file, provider) {
		t.Fatalf("the file was:\n%s\nand is:\n%s", file, now)
	}

	must.Succeed(t, os.WriteFile(bareFile, []byte(salt), 0o600))
	must.Fail(t, runInline(t.Context(), s, noProgram), "names the secrets provider passphrase, and its state is encrypted with hashivault://shop")
	must.Succeed(t, os.WriteFile(bareFile, nil, 0o600))
	must.Succeed(t, runInline(t.Context(), s, noProgram))
	if state, err := s.Export(t.Context()); err != nil || !strings.Contains(string(state), "hashivault://shop") {
		t.Errorf("a file without a provider has changed the state's: %v\n%s", err, state)
	}
}

// Each update here stops for want of vCenter, with the cluster's component in state.
func TestTheCommandLeavesAnotherProgramsStackAlone(t *testing.T) {
	inBareProject(t, bareProject, harness.SaltLine.ReplaceAllString(readText(t, filepath.Join(harness.Root, harness.LocalFile)), ""))
	s, own := openBare(t), pulumi.RunFunc(stacks.Run)
	byPulumi := func(program pulumi.RunFunc) {
		t.Helper()
		other, err := auto.SelectStackLocalSource(t.Context(), "bare", ".", auto.Program(program))
		must.Succeed(t, err)
		_, err = other.Up(t.Context())
		must.Fail(t, err, spec.ServerField)
	}
	byPulumi(func(ctx *pulumi.Context) error {
		_, err := stacks.RunWith(ctx, components.ClusterArgs{})
		return err
	})
	must.Fail(t, runInline(t.Context(), s, own), "was made by a program of your own", "declared through engine_test.go")

	byPulumi(stacks.Run)
	for range 2 {
		err := runInline(t.Context(), s, own)
		must.Fail(t, err, spec.ServerField)
		if strings.Contains(err.Error(), "occurred") {
			t.Errorf("the error is wrapped: %v", err)
		}
	}
}

func TestTheCommandBreaksOnlyALockThatIsProvedDead(t *testing.T) {
	inBareProject(t, bareProject, "")
	s, other := openBare(t), openBare(t)
	var lock, held string
	must.Fail(t, runInline(t.Context(), s, func(ctx *pulumi.Context) error {
		engines := harness.ChildrenOf(t, os.Getpid())
		if err := other.Destroy(t.Context()); err == nil || !strings.Contains(err.Error(), "Its run is alive") {
			t.Errorf("got %v", err)
		}
		locks, err := filepath.Glob(filepath.Join(harness.BackendDir(), ".pulumi", "locks", "*", "*", "bare", "*.json"))
		if err != nil || len(locks) != 1 || len(engines) != 1 {
			return fmt.Errorf("the locks are %v, of %v: %w", locks, engines, err)
		}
		content, err := os.ReadFile(locks[0])
		lock, held = locks[0], string(content)
		return errors.Join(err, syscall.Kill(engines[0], syscall.SIGKILL))
	}), "killed")
	if activity, err := s.Activity(t.Context()); err != nil || !activity.Killed {
		t.Errorf("got %+v, %v", activity, err)
	}

	// A run in another container has this host's name, and a PID that no process here has.
	stranger := harness.Decode[map[string]any](t, []byte(held))
	stranger["timestamp"] = time.Now().Add(time.Second)
	must.Succeed(t, os.Remove(lock+".attrs"))
	harness.WriteJSON(t, lock, stranger)
	must.Fail(t, runInline(t.Context(), s, noProgram), "Its run may be alive", "slipway unlock --stack bare")

	must.Succeed(t, os.WriteFile(lock, []byte(held), 0o600))
	var said string
	s.Report = func(event automation.Event) { said += event.Message }
	must.Succeed(t, runInline(t.Context(), s, noProgram))
	if activity, err := s.Activity(t.Context()); err != nil || activity.Killed || activity.Running || !strings.Contains(said, "taking over") {
		t.Errorf("got %+v, %v after %q", activity, err, said)
	}
}

func TestTheCommandReportsAnErrorFromAnApply(t *testing.T) {
	inBareProject(t, bareProject, "")
	must.Fail(t, runInline(t.Context(), openBare(t), func(ctx *pulumi.Context) error {
		failing := pulumi.String("").ToStringOutput().ApplyT(func(string) ([]pulumi.Resource, error) { return nil, errors.New("the only cause") })
		return ctx.RegisterComponentResource("bare:index:Part", "part", &pulumi.ResourceState{}, pulumi.DependsOnInputs(failing.(pulumi.ResourceArrayOutput)))
	}), "the only cause")
}
