package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const (
	chartPassword = "Grey-Dunlin-4417"
	chartToken    = "Buff-Plover-9023"
	// chartValue is not encrypted, as one from another stack is not.
	chartValue = "Rust-Godwit-6158"
)

// verbose is the log that Pulumi asks for with a report of a fault. Plugins add to it only with --logflow.
func verbose(args ...string) []string { return append(args, "-v=9", "--logtostderr") }

// guardedRepository serves the chart greeting to those who have an account.
func guardedRepository(t *testing.T) (host string) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive, dir := tar.NewWriter(zipped), t.TempDir()
	must.Succeed(t, os.CopyFS(filepath.Join(dir, "greeting"), os.DirFS(harness.Testdata("greeting"))))
	must.Succeed(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), zipped.Close()))
	files := map[string][]byte{
		"/index.yaml":   []byte("apiVersion: v1\nentries: {greeting: [{apiVersion: v2, name: greeting, version: 1.0.0, urls: [greeting.tgz]}]}\n"),
		"/greeting.tgz": packed.Bytes(),
	}
	server := harness.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); password != chartPassword && user != chartToken {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			_, _ = w.Write(files[r.URL.Path])
		}
	}))
	server.Start()
	return server.Listener.Addr().String()
}

// mustHoldNone names the first lines of a text that have a secret.
func mustHoldNone(t *testing.T, what string, text []byte, secrets []string) {
	t.Helper()
	left := 3
	for line := range bytes.Lines(text) {
		if found := harness.FindSecret(line, secrets); found != "" && left > 0 {
			left--
			t.Errorf("%s has %q: %.400s", what, found, line)
		}
	}
}

func mustHoldNoneBelow(t *testing.T, dir, part string, secrets []string) (files int) {
	t.Helper()
	must.Succeed(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !strings.Contains(path, part) {
			return err
		}
		data, err := os.ReadFile(path)
		files++
		mustHoldNone(t, path, data, secrets)
		return err
	}))
	return files
}

// importAsFirstRelease leaves the Helm releases' settings in clear, and no record that the vSphere plugin verifies.
func importAsFirstRelease(t *testing.T, s *harness.Stack) {
	state := harness.Decode[map[string]any](t, s.Export(t, "--show-secrets"))
	for _, r := range state["deployment"].(map[string]any)["resources"].([]any) {
		for _, side := range []string{"inputs", "outputs"} {
			properties, _ := r.(map[string]any)[side].(map[string]any)
			delete(properties, "pluginVerifies")
			for _, key := range []string{"repositoryOpts", "values"} {
				if secret, _ := properties[key].(map[string]any); secret["plaintext"] != nil {
					properties[key] = json.RawMessage(secret["plaintext"].(string))
				}
			}
		}
	}
	file := filepath.Join(t.TempDir(), "state.json")
	harness.WriteJSON(t, file, state)
	harness.Run(t, "pulumi", "stack", "import", "--stack", s.StackName, "--file", file)
	if !bytes.Contains(s.Export(t), []byte(chartToken)) {
		t.Fatal("the state has nothing in clear")
	}
}

// TestLeaks looks for credentials wherever a run could leave one. Pulumi kills its plugins at the end of each run, so
// what they leave then is what they leave after a kill.
func TestLeaks(t *testing.T) {
	s, repository := harness.NewStack(t, "leaks", 1, 0), guardedRepository(t)
	s.VCenter.Thumbprint, s.ControlPlane.Schedulable = harness.Administer(t).Thumbprint(t), true
	s.Addons = map[string]spec.Addon{
		"account": {Chart: &spec.Chart{Name: "greeting", Values: spec.Values{"text": chartValue}}},
		"token":   {Chart: &spec.Chart{Name: "greeting", Values: spec.Values{"text": "hello"}}},
	}
	s.Secrets = map[string]spec.Text{
		"addons.account.chart.repository": spec.Text("http://bob:" + chartPassword + "@" + repository),
		"addons.token.chart.repository":   spec.Text("http://" + chartToken + "@" + repository),
	}
	temporary, trust := t.TempDir(), filepath.Join(t.TempDir(), ".slipway", "trust")
	password := os.Getenv(spec.PasswordVariable)
	t.Setenv("TMPDIR", temporary)
	t.Setenv(spec.InsecureVariable, "")
	slipway := func(t *testing.T, args ...string) ([]byte, error) {
		s.Save(t)
		cmd := harness.Command(t, "slipway", append(args, "--stack", s.StackName)...)
		cmd.Dir, cmd.Env = filepath.Dir(s.File), append(os.Environ(), "SSL_CERT_DIR=")
		return cmd.CombinedOutput()
	}

	t.Run("plain Pulumi stops before a plugin that cannot verify vCenter", func(t *testing.T) {
		s.MustFail(t, []string{"preview"}, "export SSL_CERT_DIR=")
	})
	t.Setenv("SSL_CERT_DIR", trust)
	t.Run("no plugin logs vCenter's password unasked", func(t *testing.T) {
		out, err := s.TryPulumi(t, verbose("preview", "--logflow")...)
		mustHoldNone(t, "the log", []byte(out), []string{password})
		if err == nil || !strings.Contains(out, "leave --logflow out") {
			t.Errorf("the preview was not stopped: %v", err)
		}
	})

	// Even with leave to log credentials, the plugins have none of the cluster's.
	t.Setenv("SLIPWAY_LOG_CREDENTIALS", "true")
	var keys, all []string
	logged := func(t *testing.T, args ...string) {
		out, err := s.TryPulumi(t, verbose(args...)...)
		if err != nil {
			t.Fatalf("pulumi %s: %v\n%s", args[0], err, out[max(0, len(out)-6000):])
		}
		if keys == nil {
			keys = slices.DeleteFunc(s.KnownSecrets(t), func(secret string) bool { return secret == password })
			all = append([]string{password, chartPassword, chartToken, chartValue}, keys...)
		}
		t.Run("the log of "+strings.Join(args, " "), func(t *testing.T) {
			if slices.Contains(args, "--logflow") {
				mustHoldNone(t, "the log", []byte(out), keys)
			} else {
				mustHoldNone(t, "the log", []byte(out), all)
			}
		})
	}
	logged(t, harness.UpArgs("--logflow")...)
	logged(t, "preview", "--refresh", "--expect-no-changes", "--logflow")
	logged(t, "refresh", "--yes", "--skip-preview", "--logflow")
	s.Addons["account"].Chart.Values["text"] = chartValue + " anew"
	logged(t, harness.UpArgs("--refresh")...)

	t.Run("the plugin's stored settings verify", func(t *testing.T) {
		type state struct {
			Deployment struct {
				Resources []struct {
					Type   string
					Inputs struct{ AllowUnverifiedSsl any }
				}
			}
		}
		for _, r := range harness.Decode[state](t, s.Export(t)).Deployment.Resources {
			if stated := r.Inputs.AllowUnverifiedSsl; r.Type == "pulumi:providers:vsphere" && stated != "false" && stated != false {
				t.Errorf("allowUnverifiedSsl is %v", stated)
			}
		}
	})
	t.Run("a preview and its error", func(t *testing.T) {
		chart := s.Addons["account"].Chart
		chart.Values["text"], chart.Version = chartValue+" again", "2.0.0"
		defer func() { chart.Values["text"], chart.Version = chartValue+" anew", "" }()
		mustHoldNone(t, "the preview", []byte(s.MustFail(t, []string{"preview", "--diff"}, "2.0.0")), all)
	})
	t.Run("the command needs no variable, and its bundle has no secret", func(t *testing.T) {
		bundle := filepath.Join(t.TempDir(), "bundle.tar.gz")
		for _, args := range [][]string{{"plan"}, {"bundle", bundle}} {
			out, err := slipway(t, args...)
			mustHoldNone(t, args[0], out, all)
			if err != nil {
				t.Fatalf("slipway %s: %v\n%s", args[0], err, out)
			}
		}
		data, err := os.ReadFile(bundle)
		must.Succeed(t, err)
		if harness.FindSecret(data, all) != "" {
			t.Errorf("the bundle has %q", harness.FindSecret(data, all))
		}
	})
	t.Run("a setting that cannot stay secret is refused", func(t *testing.T) {
		s.Secrets["placement.folder"] = spec.Text(s.Placement.Folder)
		defer delete(s.Secrets, "placement.folder")
		if out, err := slipway(t, "plan"); err == nil || !bytes.Contains(out, []byte("placement.folder: is encrypted")) {
			t.Errorf("got %v\n%s", err, out)
		}
	})
	t.Run("the state and its history", func(t *testing.T) {
		// The history has the stack's configuration, which in this test has the value in clear.
		encrypted := slices.DeleteFunc(slices.Clone(all), func(secret string) bool { return secret == chartValue })
		mustHoldNone(t, "the state", s.Export(t), all)
		if mustHoldNoneBelow(t, harness.BackendDir(), s.StackName, encrypted) == 0 {
			t.Error("the backend has no file of this stack")
		}
	})
	t.Run("one update fixes the state of the first release", func(t *testing.T) {
		importAsFirstRelease(t, s)
		s.MustFail(t, []string{"refresh", "--yes"}, "run one update without --refresh")
		s.Up(t, "--expect-no-changes")
		mustHoldNone(t, "the state", s.Export(t), all)
	})
	t.Run("one release is refreshed alone", func(t *testing.T) {
		s.Pulumi(t, "refresh", "--yes", "--skip-preview", "--target", s.URN(t, "Release", "cluster.token"), "--target", "**:APIRelay::*")
	})
	logged(t, "destroy", "--yes", "--skip-preview", "--logflow")
	harness.MustEqual(t, "VMs after the destroy", harness.VMNames(t), nil)

	t.Run("the temporary directory", func(t *testing.T) {
		if mustHoldNoneBelow(t, temporary, "", all) == 0 {
			t.Error("the Kubernetes plugin has left no file, so its runs were not seen")
		}
	})
}
