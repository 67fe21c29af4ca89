package override_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestKeysReachAProgramButNotItsEnvironment(t *testing.T) {
	const keys = "the-private-keys"
	given := override.Override{Cluster: "prod", Takeover: &override.Takeover{Identity: keys, Generation: 7}}
	value, stop, err := given.Export(t.TempDir())
	must.Succeed(t, err)
	if strings.Contains(value, keys) || given.Takeover.Identity != keys {
		t.Errorf("the variable is %s, and the override has become %+v", value, given.Takeover)
	}
	t.Setenv(override.Variable, value)
	for range 2 {
		found, err := override.Find(t.Context())
		must.Succeed(t, err)
		if found.Cluster != "prod" || found.Takeover.Identity != keys || found.Takeover.Generation != 7 {
			t.Errorf("found %+v", found.Takeover)
		}
	}
	must.Succeed(t, stop())
	_, err = override.Find(t.Context())
	must.Fail(t, err, "getting the cluster's keys")
}
