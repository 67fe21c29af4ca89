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

// takeInReleases keeps a recovery from changing a release, since its settings may be older than the cluster.
func takeInReleases(ctx context.Context, contents wire.Contents, charts []*chart, plan *wire.Plan) (problems spec.Problems) {
	plan.Versions = map[string]string{}
	hold := func(c *chart, version string) {
		if !helm.IsExact(c.Version) {
			plan.Versions[wire.VersionKey(c.field, c.Version)] = version
		}
	}
	for _, c := range charts {
		release := wire.Release{Namespace: c.Namespace, Name: c.Name}
		i := slices.IndexFunc(contents.StoredReleases, func(r wire.StoredRelease) bool { return r.Release == release })
		switch {
		case c.absent:
		case c.installed == nil && i < 0:
			// A snapshot has the release, and Helm installs over one only as it does after an interruption.
			plan.Retries[release.String()] = max(1, plan.Retries[release.String()])
			if !helm.IsExact(c.Version) && helm.IsRemote(c.Chart) {
				p.GetLogger(ctx).Warningf("%s states no exact version, so the recovery installs the newest that it allows.", c.field)
			}
		case c.installed == nil:
			hold(c, contents.StoredReleases[i].Version)
		case c.changes():
			problems.Add(c.field,
				fmt.Sprintf("has another version or other values than the cluster's release %s (%s), and a recovery changes none", release, c.installed.Version),
				"put what `helm list` and `helm get values` show into the stack file")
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
