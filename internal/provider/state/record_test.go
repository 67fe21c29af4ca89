package state

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheFirstReleasesStateIsRead(t *testing.T) {
	data, err := os.ReadFile("../../../tests/testdata/releases/1/official/state.json")
	must.Succeed(t, err)
	var exported struct{ Deployment json.RawMessage }
	must.Succeed(t, json.Unmarshal(data, &exported))
	records, err := Read(exported.Deployment)
	must.Succeed(t, err)
	r := records[0]
	first := r.Nodes[r.Planned["cp"][0].Name]
	if len(r.Nodes) != 5 || first.CertificateExpiry.IsZero() || !first.Address.IsValid() || r.Identity.AuthorityExpiry.IsZero() ||
		r.Settings().Certificates.RenewBefore == 0 || r.Config.VCenter.Server == "" || r.URL == "" || r.Pending || r.Written.IsZero() {
		t.Errorf("got %+v", r)
	}
}

// exportedCluster has one node, and a password that is the cluster's name.
func exportedCluster(name, node string) string {
	return fmt.Sprintf(`
		{"type": "slipway:index:Anchor", "parent": "%[1]s", "outputs": {"name": %[1]q}},
		{"type": "pulumi:providers:slipway", "urn": "urn:pulumi:a::b::pulumi:providers:slipway::%[1]s", "parent": "%[1]s", "inputs": {"vcenter":
			{"password": {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": "\"%[1]s\""}}}},
		{"type": "slipway:index:Node", "provider": "urn:pulumi:a::b::pulumi:providers:slipway::%[1]s::id", "outputs": {"name": %[2]q}}`, name, node)
}

func TestEachClusterHasItsOwnNodesAndSecrets(t *testing.T) {
	// By its name alone, the second node could be of either.
	nodes := map[string]string{"shop": "shop-cp-0-g1", "shop-extra": "shop-extra-batch-0-g1"}
	records, err := Read(export(exportedCluster("shop-extra", nodes["shop-extra"]), exportedCluster("shop", nodes["shop"])))
	must.Succeed(t, err)
	if len(records) != 2 || records[0].Name() != "shop" {
		t.Fatalf("got %+v", records)
	}
	for name, node := range nodes {
		chosen, err := records.Choose(name)
		must.Succeed(t, err)
		if len(chosen) != 1 || chosen[0].Config.VCenter.Password != name || !slices.Equal(chosen[0].Machines(), []string{node}) {
			t.Errorf("%s: got %+v", name, chosen)
		}
	}
	_, err = records.Choose("other")
	must.Fail(t, err, "holds shop and shop-extra; name one with --cluster")

	records, err = Read([]byte(`{}`))
	must.Succeed(t, err)
	_, err = records.Choose("")
	must.Fail(t, err, "no cluster")
}
