package operations

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAPlanSaysWhichMachinesChangeInPlace(t *testing.T) {
	plan := newPlan("prod", automation.Preview{
		Forecasts: []Forecast{{Cluster: "shop", InPlace: []InPlaceChange{{Pool: "cp", Node: first, Fields: []string{"sshAuthorizedKeys", "registries"}}}}},
		Steps: []automation.Step{{
			Op: "update", Type: wire.ProviderType, Cluster: "shop", Background: true, Settings: []automation.Setting{{Field: "sshAuthorizedKeys"}},
		}},
	})
	if plan.IsEmpty() || len(plan.Others) > 0 {
		t.Errorf("got %+v", plan)
	}
	for _, text := range []string{plan.Text(), plan.Markdown()} {
		if !strings.Contains(text, "machines: 1 to change in place") || !strings.Contains(text, first+": sshAuthorizedKeys, registries\n") {
			t.Errorf("got\n%s", text)
		}
	}
	data, err := json.Marshal(plan)
	must.Succeed(t, err)
	if !strings.Contains(string(data), `"inPlace":[{"pool":"cp","node":"shop-cp-0-g1","fields":["sshAuthorizedKeys","registries"]}]`) {
		t.Errorf("got %s", data)
	}
}

func TestAStatusSeesWhoLagsAndWhoLacksTheChannel(t *testing.T) {
	identity, err := pki.Identity{ID: "abc", SecretsKey: []byte("the key")}.Encode()
	must.Succeed(t, err)
	for name, test := range map[string]struct {
		control, worker machine.Status
		disabled        bool
		want            []string
	}{
		"none has it":      {want: []string{"2 machines have no maintenance channel, and get it at their next roll"}},
		"one lacks it":     {worker: machine.Status{Channel: "open"}, want: []string{"1 machine has no maintenance channel, and gets it at its next roll"}},
		"it is turned off": {disabled: true},
		"an agent is left": {worker: machine.Status{Channel: "open"}, disabled: true, want: []string{worker + " has not taken the change to maintenanceChannel.disabled; run an update"}},
		"a removed key left": {
			control: machine.Status{Channel: "open", Credentials: &machine.Credentials{}},
			worker:  machine.Status{Channel: "open", Credentials: &machine.Credentials{SSHKeys: "old"}},
			want:    []string{worker + " has not taken the change to sshAuthorizedKeys; run an update"},
		},
	} {
		s := sound()
		s.record.Config.Identity = identity
		s.record.Config.Cluster.MaintenanceChannel = spec.MaintenanceChannel{Disabled: test.disabled}
		for name, status := range map[string]machine.Status{first: test.control, worker: test.worker} {
			status.Phase = machine.Joined
			s.vms[name] = machine.VM{PoweredOn: true, Status: status}
		}
		status := s.judge("prod")
		if got := slices.Concat(status.Problems, status.Notes); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
