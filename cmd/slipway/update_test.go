package main

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/cli/operations"
)

func TestAnUpdateEndsWithTheEndpointAndTheWayIn(t *testing.T) {
	shop := operations.Status{Cluster: "shop", Endpoint: "https://10.20.0.10:6443", Etcd: []operations.Member{{}}}
	pool := operations.Status{Cluster: "team", Endpoint: shop.Endpoint}
	const want = "at https://10.20.0.10:6443. For access, run: slipway kubeconfig shop.kubeconfig --stack prod --user NAME --role cluster-admin\n"
	if got := conclusion("prod", []operations.Status{shop, pool}); !strings.HasSuffix(got, want) || !strings.Contains(got, "workers of team") {
		t.Errorf("got %s", got)
	}
	if got := conclusion("prod", []operations.Status{shop, shop}); !strings.HasSuffix(got, " --cluster shop\n") {
		t.Errorf("got %s", got)
	}
}
