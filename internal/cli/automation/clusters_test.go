package automation

import (
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTwoClustersOfOneNameHaveNoPlan(t *testing.T) {
	c := clusters{names: map[string]string{"north": "shop", "gpu": "vision"}}
	must.Succeed(t, c.checkNames())
	c.names["south"] = "shop"
	must.Fail(t, c.checkNames(), "two clusters or added pools named shop")
}
