package lifecycle

import (
	"crypto/rand"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
)

// maintenanceAgent returns the agent for the payload, or nil. It notes the agent in the VM's status, which is saved together with
// the payload. Every later payload for the VM installs the same agent, so the status stays true whichever one the guest runs.
func (b *boot) maintenanceAgent() (*maintenance.Agent, error) {
	if !b.vm.HasChannel() && b.Cluster.HasMaintenanceChannel() {
		b.vm.Status.Channel = rand.Text()
	}
	if !b.vm.HasChannel() || !b.sealed() {
		return nil, nil
	}
	agent, err := maintenance.NewAgent(b.Identity, b.name.String(), b.vm.Status.Channel)
	return &agent, err
}
