package doctor_test

import (
	"encoding/json"
	"testing"

	"github.com/slipway/slipway/internal/cli/doctor"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheDoctorChecksEveryPoolAndLogsOut(t *testing.T) {
	s := vcentertest.New(t)
	cluster, err := json.Marshal(spectest.Cluster(t))
	must.Succeed(t, err)
	config := map[string]string{"slipway:cluster": string(cluster), spec.ServerField: "https://" + s.Settings.Server + "/ui", "vsphere:allowUnverifiedSsl": "true"}
	t.Setenv(spec.UserVariable, s.Settings.User)
	t.Setenv(spec.PasswordVariable, "")
	_, err = doctor.Examine(t.Context(), config)
	must.Fail(t, err, "1 problem", "vsphere:password: is not set")

	config["vsphere:password"] = s.Settings.Password
	s.Deny(s.Network, "Network.Assign")
	report, err := doctor.Examine(t.Context(), config)
	must.Succeed(t, err)
	must.Fail(t, report.Problems, "1 problem", "lacks Network.Assign on the network /dc1/network/apps")
	if len(report.Role) == 0 || len(s.Calls("Logout")) != 1 {
		t.Errorf("got the role %v and %d logouts", report.Role, len(s.Calls("Logout")))
	}
}
