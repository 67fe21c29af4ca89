package doctor_test

import (
	"encoding/json"
	"net/netip"
	"testing"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/cli/doctor"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

// The neighbour's name starts with the cluster's, so its VM looks like one of the cluster's own.
func TestAHeldEndpointIsAProblemUntilTheClusterExists(t *testing.T) {
	s := vcentertest.New(t)
	cluster, err := json.Marshal(spectest.Cluster(t))
	must.Succeed(t, err)
	config := map[string]string{
		"slipway:cluster": string(cluster), spec.ServerField: s.Settings.Server, spec.InsecureField: "true",
		spec.UserField: s.Settings.User, spec.PasswordField: s.Settings.Password,
	}
	mark, err := machine.Mark{
		ClusterID: "theirs", Cluster: "prod-eu", Name: "prod-eu-cp-0-g1", Address: netip.MustParseAddr("10.20.0.20"), Endpoint: "10.20.0.10:6443",
	}.Encode()
	must.Succeed(t, err)
	s.AddVM("prod-eu-cp-0-g1", map[string]string{machine.MarkKey: mark}).Network = []types.ManagedObjectReference{s.Network}

	report, err := doctor.Examine(t.Context(), config)
	must.Succeed(t, err)
	must.Fail(t, report.Problems, "1 problem", `endpoint.host: 10.20.0.10 is held by the VM "prod-eu-cp-0-g1" of the cluster "prod-eu"`)

	s.AddMachine("prod-cp-0-g1", "ours")
	report, err = doctor.Examine(t.Context(), config)
	must.Succeed(t, err)
	must.Succeed(t, report.Problems.Err())
}
