package payload

import (
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const startAgent = "systemctl enable --now --quiet slipway-maintenance.service"

func agentFor(t *testing.T, name string) *maintenance.Agent {
	t.Helper()
	id, err := identity()
	must.Succeed(t, err)
	agent, err := maintenance.NewAgent(id, name, "channel")
	must.Succeed(t, err)
	return &agent
}

func TestAMachineWhoseJoinFailsHasTheMaintenanceAgent(t *testing.T) {
	r, b := request(t, worker, spec.EndpointKubeVIP), balancer(t, false)
	r.Maintenance, b.Maintenance = agentFor(t, r.Node.Name), agentFor(t, b.Name)
	for _, payload := range []packer{r, b} {
		n := newBalancer(t)
		n.Kubeadm("echo it failed; exit 1")
		n.Fake("haproxy", "echo it failed; exit 1")
		n.expectFailure(n.start(payload), "it failed")
		if len(n.Calls(startAgent)) != 1 || !n.Has("root"+maintenance.Directory+"/verbs/logs.sh") {
			t.Errorf("the agent is missing after %q", n.Calls(""))
		}
	}
}

func TestAPayloadWithoutTheAgentInstallsNone(t *testing.T) {
	n := newNode(t)
	n.expectSuccess(n.start(request(t, worker, spec.EndpointKubeVIP)))
	if len(n.Calls(startAgent)) > 0 || n.Has("root"+maintenance.Directory) {
		t.Errorf("got %q", n.Calls(""))
	}
}
