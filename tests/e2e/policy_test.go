package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestPolicy boots no node. The stack is production by its name.
func TestPolicy(t *testing.T) {
	s := harness.NewStack(t, "policy-prod", 3, 1)
	s.DeletionProtection = true
	pack := []string{"--policy-pack", "policies"}
	// Pulumi splits this path at commas, which a step's directory may have.
	config := filepath.Join(t.TempDir(), "policy.json")
	must.Succeed(t, os.WriteFile(config, []byte(`{"sealed-delivery": "advisory", "quota": {"maxMemory": "1Gi"}}`), 0o600))

	harness.Step(t, "an unverified vCenter stops the update", func(t *testing.T) {
		s.MustRefuse(t, func() {}, harness.UpArgs(pack...), "[mandatory]", "vcenter-certificate-verified", "SSL_CERT_FILE")
	})
	harness.Step(t, "so it does in the command, which needs no flag for it", func(t *testing.T) {
		program, err := exec.LookPath("slipway")
		must.Succeed(t, err)
		harness.CLI{Stack: s, Program: program}.Exits(t, 1, "up --yes", "vcenter-certificate-verified")
	})

	authority := filepath.Join(t.TempDir(), "vcenter.pem")
	charts, err := os.ReadFile(os.Getenv("SSL_CERT_FILE"))
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(authority, append(charts, harness.Administer(t).Authority(t)...), 0o600))
	t.Setenv("SSL_CERT_FILE", authority)
	t.Setenv(spec.InsecureVariable, "false")

	harness.Step(t, "a sound cluster breaks no rule", func(t *testing.T) {
		out := s.Pulumi(t, append([]string{"preview"}, pack...)...)
		if !strings.Contains(out, "slipway@v1") || strings.Contains(out, "[advisory]") {
			t.Fatalf("the pack did not run, or objects:\n%s", out)
		}
	})
	harness.Step(t, "an add-on's Secret stops the update", func(t *testing.T) {
		const manifest = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "storage", "namespace": "default"},
			"stringData": {"csi.conf": "[VirtualCenter \"vc\"]\npassword = \"not-to-be-shown\""}}`
		s.MustRefuse(t, func() { s.Addons = map[string]spec.Addon{"storage": {Manifest: manifest}} }, harness.UpArgs(pack...),
			"no-vcenter-credentials-in-cluster", "addons.storage.manifest")
		if strings.Contains(s.Log.String(), "not-to-be-shown") {
			t.Fatal("the password was printed")
		}
	})
	// This update gets as far as storing the cluster's identity, which is protected.
	begun := harness.Step(t, "the settings stop the update, each at its configured level", func(t *testing.T) {
		edit := func() { s.ControlPlane.Replicas, s.Bootstrap.Delivery = new(1), spec.DeliveryPlain }
		s.MustRefuse(t, edit, harness.UpArgs(append(pack, "--policy-pack-config", config)...),
			"[mandatory]  control-plane-replicas", "controlPlane.replicas: is 1", "[advisory]  sealed-delivery", "use at most 1Gi")
	})
	harness.Step(t, "the protection is not lifted", func(t *testing.T) {
		s.MustRefuse(t, func() { s.DeletionProtection = false }, harness.UpArgs(pack...), "[mandatory]  deletion-protection")
		s.MustFail(t, []string{"destroy", "--yes"}, "protect")
	}, begun)
	if writes := harness.GuestinfoHistory(t, s.Name); len(writes) > 0 {
		t.Errorf("%s existed for a while", writes[0].VM)
	}
	harness.MustEqual(t, "VMs", harness.VMNames(t), nil)
}
