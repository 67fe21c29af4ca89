package operations

import (
	"errors"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAStoppedClusterHasOneProblem(t *testing.T) {
	seen := sound()
	seen.nodes, seen.members = nil, nil
	for _, name := range []string{first, worker} {
		vm(name, func(v *machine.VM) { v.Name.Cluster, v.Stopped, v.PoweredOn = "shop", true, false })(seen)
	}
	status := seen.judge("prod")
	if !status.Stopped || len(status.Problems) != 1 {
		t.Errorf("got %+v", status)
	}
	must.Fail(t, status.Err(), "run `slipway start`")
	must.Fail(t, errors.New(strings.Join(strings.Fields(status.Text()), " ")), worker+" worker off no stopped")
}

func TestACordonThatAStopHasLeftIsAProblem(t *testing.T) {
	seen := sound()
	node(worker, func(n *kube.Inspection) { n.Cordoned, n.Stopped = true, true })(seen)
	must.Fail(t, seen.judge("prod").Err(), worker+" cordoned; run `slipway start`")
}
