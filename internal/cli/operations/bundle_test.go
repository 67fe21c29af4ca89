package operations

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestABundleDropsTheSecretsThatAPartQuotes(t *testing.T) {
	cluster := spectest.Canaries(t)["its own control plane"]
	cluster.PreKubeadmCommands = []spec.Text{`login "Blue<7>"`}
	settings, err := json.Marshal(cluster)
	must.Succeed(t, err)
	var archive bundle
	archive.hideConfig(map[string]string{
		stackfile.ClusterKey: string(settings), spec.ServerField: "https://VC.example.test:8443/ui", spec.UserField: `CORP\svc`, spec.PasswordField: "Red0g!",
	})
	log := strings.Join([]string{"prod-cp-0-g1", cluster.Image.OVA, `login "Blue<7>"`, `CORP\svc at vc.example.test`, "Red0g!"}, " ")
	encoded, err := json.Marshal(log)
	must.Succeed(t, err)
	for _, part := range [][]byte{[]byte(log), encoded} {
		if got := strings.Trim(string(archive.without(part)), `"`); got != "prod-cp-0-g1 [secret] [secret] [secret] at [secret] [secret]" {
			t.Errorf("got %s", got)
		}
	}
}

func TestABundleKeepsAnAddressThatOnlyBeginsLikeVCenters(t *testing.T) {
	var archive bundle
	archive.hideConfig(map[string]string{spec.ServerField: "10.20.0.1"})
	if got := string(archive.without([]byte("10.20.0.1:443 10.20.0.10 110.20.0.1 10.20.0.1"))); got != "[secret]:443 10.20.0.10 110.20.0.1 [secret]" {
		t.Errorf("got %s", got)
	}
}
