package provider

import (
	"cmp"
	"context"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// A preview may lack the settings that come from other resources. It plans as far as it can without them.

// waysToTheCluster are the settings without which a cluster that exists cannot be asked anything.
var waysToTheCluster = []string{"endpoint.host", "endpoint.f5", spec.KubeconfigField}

// blockers are the unknown settings that leave no plan to show.
func blockers(in wire.MachinePlanInputs) (fields []string) {
	for _, field := range in.Pending.Unknown {
		isWay := slices.ContainsFunc(waysToTheCluster, func(way string) bool { return spec.Overlaps(field, way) })
		if !spec.CanPlanWithout(field) || isWay && in.Identity != "" {
			fields = append(fields, field)
		}
	}
	return fields
}

// hasNothingToAsk is true in the first preview, unless an external control plane can already be reached.
func hasNothingToAsk(in wire.MachinePlanInputs) bool {
	return in.Identity == "" && (!in.Cluster.IsHosted() || in.Pending.Lacks(spec.KubeconfigField))
}

// deferChecks takes out the problems that the update may not have, and returns the fields whose checks wait for it.
func deferChecks(ctx context.Context, pending wire.Pending, problems spec.Problems) (remaining spec.Problems, waiting []string) {
	waiting = slices.Clone(pending.Unknown)
	for _, problem := range problems {
		switch {
		case !pending.Excuses(problem):
			remaining = append(remaining, problem)
		case !pending.Lacks(problem.Field):
			waiting = append(waiting, problem.Field)
			p.GetLogger(ctx).Warningf("%s: %s. It comes from another resource, so the update checks it again before the first VM.",
				problem.Field, problem.Message)
		}
	}
	slices.Sort(waiting)
	return remaining, slices.Compact(waiting)
}

// fillSites marks what the preflight could not find as unknown, so that the preview still shows each VM.
func fillSites(cluster spec.Cluster, sites map[string]machine.Site) {
	for _, pool := range cluster.ZonePools() {
		site, planned := sites[pool.Key()]
		if !planned {
			continue
		}
		site.ExtraNetworkIDs = append(site.ExtraNetworkIDs, make([]string, max(0, len(pool.ExtraNetworks)-len(site.ExtraNetworkIDs)))...)
		needed := []*string{&site.ResourcePoolID, &site.DatastoreID, &site.NetworkID}
		for i := range site.ExtraNetworkIDs {
			needed = append(needed, &site.ExtraNetworkIDs[i])
		}
		if pool.Placement.Folder != "" && site.FolderID == "" {
			needed = append(needed, &site.Folder)
		}
		if template := &site.Template; len(template.Disks) == 0 {
			template.Disks, template.SCSIControllers = []machine.Disk{{Thin: true}}, 1
			needed = append(needed, &template.UUID, &template.GuestID, &template.Firmware, &template.SCSIType, &template.AdapterType)
		}
		for _, text := range needed {
			*text = cmp.Or(*text, spec.UnknownText)
		}
		sites[pool.Key()] = site
	}
}
