package machine

import (
	"encoding/json"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

// A change to this file replaces every machine that has a mirror.
func TestCredentialsAreAFormat(t *testing.T) {
	cluster := spectest.Cluster(t, everything, func(c *spec.Cluster) {
		c.Registries = map[string]spec.Registry{"a.test": {Mirror: "https://mirror.test"}, "b.test": {Username: "ada", Password: "hunter2"}}
	})
	held := CredentialsOf(cluster, cluster.Pools()[0], []byte("the key"))
	text, err := json.Marshal(Status{Credentials: &held})
	must.Succeed(t, err)
	golden.Check(t, "status-credentials.txt", []byte(StatusKey+" = "+string(text)+"\n"))
	if other := CredentialsOf(cluster, cluster.Pools()[0], nil); other.Registries == held.Registries || other.Mirrors == held.Mirrors {
		t.Errorf("a guess can be tested without the key: %+v", other)
	}
}
