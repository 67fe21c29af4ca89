package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
)

// warnOfLostDefaults names the control planes on which a list of the user's has taken the place of kubeadm's. Their marks
// do not tell, and a release replaces no machine by itself, so each plan looks until they are gone.
func (c *cluster) warnOfLostDefaults(ctx context.Context, plan planner.Plan) {
	if plan.Initializing || !kubeadm.AddsDefaults(c.Cluster) {
		return
	}
	// A cluster that does not answer has other news.
	commands, _ := wait.Value(ctx, 10*time.Second, c.kube.Commands)
	for _, warning := range lostDefaults(c.Cluster, plan, commands) {
		p.GetLogger(ctx).Warning(warning)
	}
}

func lostDefaults(cluster spec.Cluster, plan planner.Plan, commands []kube.Command) (warnings []string) {
	for _, staying := range plan.Pools[spec.ControlPlanePool] {
		var lost []string
		for _, command := range commands {
			if command.Node == staying.Name {
				lost = append(lost, kubeadm.LostDefaults(cluster, command.Program, command.Words)...)
			}
		}
		slices.Sort(lost)
		if len(lost) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s runs without %s. A new machine gets that beside your own entries: "+
				"run `slipway replace %[1]s`, or list the node under replace.",
				staying.Name, strings.Join(lost, ", and without ")))
		}
	}
	return warnings
}
