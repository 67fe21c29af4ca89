// Package spectest gives tests a valid cluster to start from.
package spectest

import (
	"encoding/json"
	"testing"

	"github.com/slipway/slipway/internal/spec"
)

const base = `{
	"name": "prod",
	"kubernetesVersion": "v1.34.3",
	"placement": {"datacenter": "dc1", "cluster": "rack1", "datastore": "ds1", "folder": "kubernetes"},
	"image": {"template": "ubuntu"},
	"network": {
		"name": "apps", "subnet": "10.20.0.0/24", "gateway": "10.20.0.1",
		"dns": ["10.20.0.2"], "addresses": ["10.20.0.20-10.20.0.49"]
	},
	"endpoint": {"host": "10.20.0.10"},
	"controlPlane": {"replicas": 3},
	"workerPools": {"general": {"replicas": 2}}
}`

// Cluster returns "prod": three control planes and a pool "general" of two, on 10.20.0.20-49 behind kube-vip.
// The edits see it with its defaults. The result is loaded again, so it is valid or the test fails.
func Cluster(t testing.TB, edits ...func(*spec.Cluster)) spec.Cluster {
	t.Helper()
	c := load(t, []byte(base))
	for _, edit := range edits {
		edit(&c)
	}
	edited, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	return load(t, edited)
}

// Pool is an edit of one worker pool, which it adds if there is none of that name.
func Pool(name string, edit func(*spec.WorkerPool)) func(*spec.Cluster) {
	return func(c *spec.Cluster) {
		pool := c.WorkerPools[name]
		edit(&pool)
		c.WorkerPools[name] = pool
	}
}

func load(t testing.TB, data []byte) spec.Cluster {
	t.Helper()
	c, err := spec.Load(data)
	if err != nil {
		t.Fatalf("the test's cluster is not valid: %v", err)
	}
	return c
}
