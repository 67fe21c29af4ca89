package state

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheFirstReleasesStateIsRead(t *testing.T) {
	data, err := os.ReadFile("../../../tests/testdata/releases/1/official/state.json")
	must.Succeed(t, err)
	var exported struct{ Deployment json.RawMessage }
	must.Succeed(t, json.Unmarshal(data, &exported))
	r, err := Read(exported.Deployment)
	must.Succeed(t, err)
	first := r.Nodes[r.Planned["cp"][0].Name]
	if len(r.Nodes) != 5 || first.CertificateExpiry.IsZero() || !first.Address.IsValid() || r.Identity.AuthorityExpiry.IsZero() ||
		r.Settings().Certificates.RenewBefore == 0 || r.Config.VCenter.Server == "" || r.URL == "" || r.Pending || r.Written.IsZero() {
		t.Errorf("got %+v", r)
	}
}

func TestSecretsAreRevealedAndOneClusterIsWanted(t *testing.T) {
	const clusterIdentity = `{"urn": "urn:pulumi:a::b::slipway:index:Anchor::c", "type": "slipway:index:Anchor", "outputs": {"name": "shop"}}`
	r, err := Read([]byte(`{"resources": [` + clusterIdentity + `, {"type": "pulumi:providers:slipway", "inputs": {"vcenter":
		{"password": {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": "\"open\""}}}}]}`))
	if must.Succeed(t, err); r.Config.VCenter.Password != "open" {
		t.Errorf("got %+v", r.Config.VCenter)
	}
	_, err = Read([]byte(`{"resources": [` + clusterIdentity + `,` + clusterIdentity + `]}`))
	must.Fail(t, err, "several clusters")
	_, err = Read([]byte(`{}`))
	must.Fail(t, err, "no cluster")
}
