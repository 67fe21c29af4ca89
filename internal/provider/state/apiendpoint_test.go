package state

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func exportedFrontend(cluster, server string) string {
	return fmt.Sprintf(`{"type":%q,"outputs":{"name":%q,"url":"https://public.example.test:443","server":%q}}`, wire.APIEndpointType, cluster, server)
}

// unstated is a ClusterIdentity whose balancer chooses its own name.
func unstated(t *testing.T, name string) string {
	t.Helper()
	return strings.Replace(exportedAnchor(t, name), `"server":"https://api.example.test:8443",`, "", 1)
}

func TestAClusterIsReachedAtItsOwnFrontendsServer(t *testing.T) {
	const server = "https://inside.example.test:443"
	got, err := Find(export(exportedFrontend("prod", server), unstated(t, "prod"), unstated(t, "dev"), exportedFrontend("dev", "https://dev.example.test:443")), "prod")
	if err != nil || got.Endpoint.URL() != server {
		t.Errorf("got %s, %v", got.Endpoint.URL(), err)
	}
}

func TestNeitherAnExternalControlPlaneNorOneWithNoBalancerYetIsFound(t *testing.T) {
	_, err := Find(export(unstated(t, "prod")), "")
	must.Fail(t, err, "no endpoint yet")
	hosted := strings.Replace(unstated(t, "prod"), `"fixed":{`, fmt.Sprintf(`"fixed":{%q:%q,`, wire.ModeField, wire.ExternalMode), 1)
	_, err = Find(export(hosted, exportedFrontend("prod", "https://theirs.example.test:443")), "")
	must.Fail(t, err, "is external")
}
