package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakExtends boots no node. Its files lie outside the project, so Pulumi has the stack's by --config-file.
func TestSoakExtends(t *testing.T) {
	s := harness.SoakStack(t, "extends", 1, 1)
	s.KeepFile = true
	cli := harness.BuiltCLI(t, s)
	local, err := os.ReadFile(filepath.Join(harness.Root, harness.LocalFile))
	must.Succeed(t, err)
	write := func(t *testing.T, base spec.Cluster, afterConfig string) {
		settings, err := json.Marshal(base)
		must.Succeed(t, err)
		must.Succeed(t, os.WriteFile(filepath.Join(filepath.Dir(s.File), "base.yaml"), settings, 0o600))
		const config = "config:\n  slipway:cluster:\n    extends: base.yaml\n    workerPools: {general: {replicas: 2}}\n"
		must.Succeed(t, os.WriteFile(s.File, slices.Concat(harness.SaltLine.Find(local), []byte(config+afterConfig)), 0o600))
	}

	harness.Step(t, "both tools merge the base", func(t *testing.T) {
		write(t, s.Cluster, "")
		s.Pulumi(t, "preview")
		cli.Shows(t, 0, "plan", "extends-general-1-g1")
		cli.Exits(t, 0, "doctor")
	})
	harness.Step(t, "the preflight's error names the base", func(t *testing.T) {
		mistaken := s.Cluster
		mistaken.Placement.Datastore = "absent"
		write(t, mistaken, "")
		cli.Shows(t, 1, "plan", "placement.datastore", "(base.yaml, line 1)")
		cli.Shows(t, 1, "doctor", "placement.datastore", "(base.yaml, line 1)")
	})
	harness.Step(t, "a pool outside config stops the update", func(t *testing.T) {
		write(t, s.Cluster, "batch: {replicas: 1}\n")
		s.MustRefuse(t, func() {}, harness.UpArgs(), "batch: is outside config")
	})
}
