package provider

import (
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheRecordFollowsSettingsAndMachinesButNotWhoRuns(t *testing.T) {
	c := newBackedUp(t)
	c.cluster.Backups, c.in.Machines = nil, []string{"prod-cp-0-g1", "prod-general-0-g1"}
	settings, seen := c.in.Settings, map[string]bool{"": true}
	record := func(byRepair bool, want string) {
		t.Helper()
		must.Succeed(t, c.up())
		if seen[c.state.Digest] || c.state.ByRepair != byRepair || c.state.Applied.Settings != want || c.differs() {
			t.Fatalf("the record is %+v after the digests %v", c.state, seen)
		}
		seen[c.state.Digest] = true
	}
	record(false, settings)

	c.in.Repair, c.in.Settings = true, ""
	if c.differs() {
		t.Error("a repair with nothing to do changes the record")
	}
	c.in.Machines = []string{"prod-cp-0-g1", "prod-general-0-g2"}
	record(true, settings)

	c.in.Repair, c.in.Settings = false, settings
	if c.differs() {
		t.Error("the update after a repair is not empty")
	}
	for _, text := range []string{`{"stack": "edited"}`, settings} {
		c.in.Settings = text
		record(false, text)
	}

	// A program of one's own may have its settings in its code.
	c.cluster.DeletionProtection = !c.cluster.DeletionProtection
	record(false, settings)

	digest := c.resource().digest(c.state, "")
	c.identity.SecretsKey = []byte("another cluster's")
	if c.resource().digest(c.state, "") == digest {
		t.Error("the digest has no key, so a password could be guessed from it")
	}
}
