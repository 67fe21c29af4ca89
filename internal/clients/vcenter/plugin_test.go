package vcenter_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/vmware/govmomi/vim25/soap"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const settingsVariable = "SLIPWAY_TEST_VCENTER"

// Each case has a process of its own, since one reads the system's authorities only once.
func TestThePluginIsGivenOnlyWhatTheSettingsRecognise(t *testing.T) {
	if text := os.Getenv(settingsVariable); text != "" {
		var settings spec.VCenter
		must.Succeed(t, json.Unmarshal([]byte(text), &settings))
		fmt.Println("prepared:", vcenter.PreparePlugin(deadline(t), settings))
		// As the plugin does.
		settings.Trust, settings.Insecure = spec.Trust{}, false
		_, err := vcenter.New(settings, false).ClusterVMs("prod", ourID).Survey(deadline(t))
		fmt.Println("logged in:", err == nil)
		return
	}
	if runtime.GOOS != "linux" {
		t.Skip("only here does Go read the system's authorities from files")
	}
	s := vcentertest.New(t)
	pinned := spec.Trust{Thumbprint: soap.ThumbprintSHA256(s.Certificate)}
	authority := spec.Trust{CA: spec.Text(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate.Raw}))}
	const works = "prepared: <nil>\nlogged in: true"
	for name, c := range map[string]struct {
		trust        spec.Trust
		host         string
		hasDirectory bool
		want         string
	}{
		"a thumbprint":       {pinned, "127.0.0.1", true, works},
		"a CA":               {authority, "127.0.0.1", true, works},
		"no directory":       {pinned, "127.0.0.1", false, `export SSL_CERT_DIR="$HOME/.slipway/trust:`},
		"another name":       {pinned, "localhost", true, "set it to a name in the certificate: example.com"},
		"another thumbprint": {spec.Trust{Thumbprint: strings.Repeat("ab", 32)}, "127.0.0.1", true, "prepared: <nil>\nlogged in: false"},
	} {
		t.Run(name, func(t *testing.T) {
			settings, logins := s.Settings, len(s.Calls("Login"))
			settings.Trust = c.trust
			settings.Insecure = false
			settings.Server = strings.Replace(settings.Server, "127.0.0.1", c.host, 1)
			text, err := json.Marshal(settings)
			must.Succeed(t, err)
			child := exec.CommandContext(deadline(t), os.Args[0], "-test.run=^TestThePluginIsGivenOnlyWhatTheSettingsRecognise$")
			child.Env = []string{settingsVariable + "=" + string(text)}
			if c.hasDirectory {
				child.Env = append(child.Env, vcenter.TrustBelow(t.TempDir()))
			}
			said, err := child.CombinedOutput()
			if err != nil || !strings.Contains(string(said), c.want) {
				t.Errorf("got %v:\n%s", err, said)
			}
			if c.want != works && len(s.Calls("Login")) != logins {
				t.Error("the password was sent")
			}
		})
	}
}
