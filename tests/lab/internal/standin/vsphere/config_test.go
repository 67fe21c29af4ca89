package vsphere

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/vmware/govmomi/simulator"
)

func TestSettingsWinOverTheEnvironment(t *testing.T) {
	t.Setenv("VSPHERE_SERVER", listen(t, simulator.ESX()))
	t.Setenv("VSPHERE_USER", "admin")
	t.Setenv("VSPHERE_PASSWORD", "right")
	t.Setenv("VSPHERE_ALLOW_UNVERIFIED_SSL", "true")
	secret := `{"` + resource.SigKey + `": "` + resource.SecretSig + `", value: stale}`

	for settings, want := range map[string]string{
		"":                          "",
		"password: stale":           "Login failure",
		"password: " + secret:       "Login failure",
		"allowUnverifiedSsl: false": "certificate",
	} {
		_, err := new(Provider).Configure(t.Context(), &pulumirpc.ConfigureRequest{Args: parse(settings)})
		if want == "" {
			check(err)
			continue
		}
		wantError(t, err, want)
		if strings.Contains(err.Error(), "stale") || strings.Contains(err.Error(), "right") {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestCheckConfig(t *testing.T) {
	t.Setenv("VSPHERE_USER", "admin")
	t.Setenv("VSPHERE_PASSWORD", "")
	got := must(new(Provider).CheckConfig(t.Context(), &pulumirpc.CheckRequest{News: parse("version: 4.17.0, persistSession: true")}))
	if len(got.Failures) != 2 || got.Failures[0].Property != "persistSession" || got.Failures[1].Property != "password" {
		t.Errorf("failures: %v", got.Failures)
	}
	if got.Inputs.Fields["user"] != nil {
		t.Error("a value from the environment would be stored")
	}
}
