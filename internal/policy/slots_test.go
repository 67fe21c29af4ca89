package policy_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/policy/policytest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAPoolWithGapsIsJudgedWhereItsMachinesAre(t *testing.T) {
	c := spectest.Cluster(t, spectest.Racks, general(func(p *spec.WorkerPool) { p.Replicas = new(1) }))
	hosted(&c)
	c.FailureDomains[0].Placement.Tags = map[string]string{"owner": "platform"}
	for slots, isTagged := range map[string]bool{"[0]": true, "[2]": false} {
		plan := ours(declared(t, wire.MachinePlanType, `{"cluster": %s, "slots": {"general": %s}}`, asJSON(t, c), slots))
		found, err := policytest.Judge(t, production(t), `{"required-tags": {"categories": ["owner"]}, "quota": {"maxMachines": 2}}`, plan)
		must.Succeed(t, err)
		if strings.Contains(found["required-tags"], "has no tag") == isTagged || found["quota"] != "" {
			t.Errorf("with the slots %s, got %q", slots, found)
		}
	}
}
