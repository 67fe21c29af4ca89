package kube

import (
	"testing"

	"k8s.io/client-go/kubernetes/fake"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestEachStackOfAControlPlaneHasItsOwnDigest(t *testing.T) {
	api := fake.NewClientset()
	ours, theirs := &Client{api: api, owner: "ours"}, &Client{api: api, owner: "theirs"}
	want := func(c *Client, digest string) {
		t.Helper()
		if got, err := c.AppliedDigest(t.Context()); got != digest || err != nil {
			t.Errorf("%s: got %q and %v, want %q", c.owner, got, err, digest)
		}
	}
	for _, digest := range []string{"first", "second"} {
		must.Succeed(t, ours.SetAppliedDigest(t.Context(), digest))
		want(ours, digest)
		want(theirs, "")
	}
	for range 2 {
		must.Succeed(t, ours.DeleteAppliedDigest(t.Context()))
	}
	want(ours, "")
}
