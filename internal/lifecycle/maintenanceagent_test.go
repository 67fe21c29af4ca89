package lifecycle

import (
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
)

func TestTheStatusSaysWhetherThePayloadHasTheMaintenanceAgent(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*spec.Cluster)
		want bool
	}{
		"by default":     {func(*spec.Cluster) {}, true},
		"disabled":       {func(c *spec.Cluster) { c.MaintenanceChannel.Disabled = true }, false},
		"plain delivery": {func(c *spec.Cluster) { c.Bootstrap.Delivery = spec.DeliveryPlain }, false},
	} {
		b := &boot{Operator: &Operator{Cluster: spectest.Cluster(t), Identity: pki.Identity{ID: "id", SecretsKey: []byte("key")}}}
		c.edit(&b.Cluster)
		agent, err := b.maintenanceAgent()
		if err != nil || (agent != nil) != c.want || b.vm.HasChannel() != c.want {
			t.Errorf("%s: got the status %+v, %v", name, b.vm.Status, err)
		}
		first := b.vm.Status.Channel
		if _, err := b.maintenanceAgent(); err != nil || b.vm.Status.Channel != first {
			t.Errorf("%s: a second payload has another agent: %v", name, err)
		}
	}
}
