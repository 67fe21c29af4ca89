package operations

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
)

func TestAPlanNamesItsRepairsAndNoUpdateThatItOnlyGuesses(t *testing.T) {
	const release = "kubernetes:helm.sh/v3:Release"
	repairs := forecast.Repairs{ControlPlanes: []string{"shop-cp-0-g1"}, Kubelets: []string{"shop-a-0-g1"}, EtcdQuota: 4 << 30}
	plan := newPlan("prod", automation.Preview{
		Forecasts: []Forecast{{Cluster: "shop", Repairs: repairs}},
		Steps: []automation.Step{
			{Op: apitype.OpUpdate, Type: wire.MachinePlanType, Cluster: "shop", Subject: "the settings of shop", Background: true},
			{Op: apitype.OpUpdate, Type: release, Cluster: "shop", Subject: "the Helm release flannel"},
			{Op: apitype.OpDelete, Type: release, Cluster: "shop", Subject: "the Helm release old"},
		},
	})
	const want = `Plan for prod: no machine changes.

Before any machine changes, the update will:
  renew the kubelet's client certificate, if it has expired, on shop-a-0-g1
  renew the expired certificates of shop-cp-0-g1, and restart what uses them
  restart etcd's members one at a time with a quota of 4294967296 bytes and clear its alarm, if it is full
  check the cluster's health, its node-local volumes and its add-ons, which this plan cannot see

Other changes:
  delete the Helm release old
`
	if got := plan.Text(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	plan.Others = nil
	if plan.IsEmpty() || !strings.Contains(plan.Text(), "no machine changes") {
		t.Errorf("repairs alone count as nothing:\n%s", plan.Text())
	}
}
