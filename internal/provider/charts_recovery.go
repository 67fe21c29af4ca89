package provider

import (
	"context"
	"fmt"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// unseenInRecovery stops a recovery that would otherwise install older settings over what it cannot see.
func unseenInRecovery(what string, silence error) error {
	return fmt.Errorf("the cluster does not show %s, so a recovery cannot tell whether it would change them: %w\n"+
		"Run it again once the API answers", what, silence)
}

// keepReleases keeps a recovery from changing a release, since its settings may be older or newer than the cluster.
func (g *planning) keepReleases(ctx context.Context, charts []*chart, plan *wire.Plan) (problems spec.Problems) {
	contents := g.in.Contents
	plan.Versions = map[string]string{}
	hold := func(c *chart, version string) {
		if !helm.IsExact(c.Version) {
			plan.Versions[wire.VersionKey(c.field, c.Version)] = version
		}
	}
	for _, c := range charts {
		release := wire.Release{Namespace: c.Namespace, Name: c.Name}
		i := slices.IndexFunc(contents.StoredReleases, func(r wire.StoredRelease) bool { return r.Release == release })
		local := helm.LocalVersion(c.Chart)
		switch {
		case c.absent, c.installed == nil && i < 0 && !g.recovering:
		case c.installed == nil && i < 0:
			// A snapshot has the release, and Helm installs over one only as it does after an interruption.
			plan.Retries[release.String()] = max(1, plan.Retries[release.String()])
			if !helm.IsExact(c.Version) && helm.IsRemote(c.Chart) {
				p.GetLogger(ctx).Warningf("%s states no exact version, so the recovery installs the newest that it allows.", c.field)
			}
		case c.installed == nil:
			hold(c, contents.StoredReleases[i].Version)
			if g.recovering && plan.Initializing {
				// The snapshot's release may be older than the state's, and the next update would refuse the difference.
				plan.Retries[release.String()]++
			}
		case c.changes():
			problems.Add(c.field,
				fmt.Sprintf("has another version or other values than the cluster's release %s (%s), and a recovery changes none", release, c.installed.Version),
				"put what `helm list` and `helm get values` show into the stack file")
		case local != "" && !helm.SameVersion(local, c.installed.Version):
			problems.Add(c.field,
				fmt.Sprintf("has the version %s in %s, the cluster runs %s, and a recovery changes no release", local, c.Name, c.installed.Version),
				"put the files of the version that runs there")
		case g.recovering && g.in.Recovery == nil && c.Version == "" && i >= 0 &&
			!helm.SameVersion(contents.StoredReleases[i].Version, c.installed.Version):
			// Only under the command's override does the program let go of the version in state.
			problems.Add(c.field,
				fmt.Sprintf("would go back from %s to %s, which the stack's state has", c.installed.Version, contents.StoredReleases[i].Version),
				"finish the recovery with `slipway recover`")
		default:
			hold(c, c.installed.Version)
		}
	}
	for _, stored := range contents.StoredReleases {
		if !slices.ContainsFunc(contents.Releases, func(r wire.WantedRelease) bool { return r.Release == stored.Release }) {
			problems.Add("addons", fmt.Sprintf("lacks the release %s, which the stack's state has, and a recovery uninstalls nothing", stored.Release),
				"put it back until the recovery is done")
		}
	}
	return problems
}
