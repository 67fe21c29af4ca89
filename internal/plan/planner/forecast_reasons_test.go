package planner

import (
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

func TestAReasonHasTheValuesAndTheFieldThatWasEdited(t *testing.T) {
	files := []spec.File{{Path: "/etc/token", Content: "Blue7"}}
	for want, change := range map[string]edit{
		"controlPlane.disk changed from 40Gi to 60Gi; controlPlane.memory changed from 4Gi to 8Gi": func(c *spec.Cluster) {
			c.ControlPlane.Memory, c.ControlPlane.Disk = 8*spec.GiB, 60*spec.GiB
		},
		"network.mtu changed from none to 1400": func(c *spec.Cluster) { c.Network.MTU = 1400 },
		"files changed":                         func(c *spec.Cluster) { c.Files = files },
		"controlPlane.files changed":            func(c *spec.Cluster) { c.ControlPlane.Files = files },
		"files or controlPlane.files changed": func(c *spec.Cluster) {
			c.Files, c.ControlPlane.Files = files, []spec.File{{Path: "/etc/other", Content: "Red0g"}}
		},
	} {
		w := running(t, controlPlanes(1))
		w.edit(change)
		if got := w.plan().Forecast.Changes[0].Reason; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
