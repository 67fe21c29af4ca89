package state

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func exportedEndpoint(cluster, server string) string {
	return fmt.Sprintf(`{"type":%q,"outputs":{"name":%q,"url":"https://public.example.test:443","server":%q}}`, wire.APIEndpointType, cluster, server)
}

// unstated is a ClusterIdentity whose balancer chooses its own name.
func unstated(t *testing.T, name string) string {
	t.Helper()
	return strings.Replace(exportedIdentity(t, name), `"server":"https://api.example.test:8443",`, "", 1)
}

func TestAClusterIsReachedAtItsOwnEndpointsServer(t *testing.T) {
	const server = "https://inside.example.test:443"
	got, err := Find(export(exportedEndpoint("prod", server), unstated(t, "prod"), unstated(t, "dev"), exportedEndpoint("dev", "https://dev.example.test:443")), "prod")
	if err != nil || got.Endpoint.URL() != server {
		t.Errorf("got %s, %v", got.Endpoint.URL(), err)
	}
}

func TestNeitherAnExternalControlPlaneNorOneWithNoBalancerYetIsFound(t *testing.T) {
	_, err := Find(export(unstated(t, "prod")), "")
	must.Fail(t, err, "no endpoint yet")
	hosted := strings.Replace(unstated(t, "prod"), `"fixed":{`, fmt.Sprintf(`"fixed":{%q:%q,`, wire.ModeField, wire.ExternalMode), 1)
	_, err = Find(export(hosted, exportedEndpoint("prod", "https://theirs.example.test:443")), "")
	must.Fail(t, err, "is external")
}

func TestAnAddedPoolDoesNotMakeTheClusterAmbiguous(t *testing.T) {
	pool := strings.Replace(unstated(t, "batch"), `"fixed":{`, fmt.Sprintf(`"fixed":{%q:%q,`, wire.ModeField, wire.ExternalMode), 1)
	if got, err := Find(export(pool, exportedIdentity(t, "prod")), ""); err != nil || got.Name != "prod" {
		t.Errorf("got %q, %v", got.Name, err)
	}
}
