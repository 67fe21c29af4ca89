package spec

import (
	"fmt"
	"slices"
	"time"
)

// The minor releases of Kubernetes 1 that Slipway knows. An older one is refused, and a newer one gets a warning.
const (
	OldestMinor = 31
	NewestMinor = 38
)

// Minor is what upstream's kubeadm installs with a minor release of Kubernetes, and how long that gets fixes.
type Minor struct {
	// Etcd has no patch number, which varies with kubeadm's.
	Etcd    EtcdVersion
	CoreDNS Version
	// EndOfLife is the last day of support, as time.DateOnly spells it, so that such dates sort as text.
	EndOfLife string
}

var minors = map[int]Minor{
	31: {etcd35, MustVersion("v1.11.3"), "2025-11-11"},
	32: {etcd35, MustVersion("v1.11.3"), "2026-02-28"},
	33: {etcd35, MustVersion("v1.12.0"), "2026-06-28"},
	34: {etcd36, MustVersion("v1.12.1"), "2026-10-27"},
	35: {etcd36, MustVersion("v1.13.1"), "2027-02-28"},
	36: {etcd36, MustVersion("v1.14.2"), "2027-06-28"},
	37: {etcd37, MustVersion("v1.14.6"), "2027-10-28"},
	38: {etcd37, MustVersion("v1.15.0"), "2028-02-28"},
}

// MinorOf describes a version's minor release, or the nearest that Slipway knows.
func MinorOf(v Version) Minor { return minors[min(max(v.Minor, OldestMinor), NewestMinor)] }

// Today is the clock by which a release is past its end of life. Tests stop it.
var Today = time.Now

// versionWarnings names each version once, at the first field that states it.
func (c Cluster) versionWarnings() (warnings []string) {
	seen := []int{c.KubernetesVersion.Minor}
	warnings = supportWarning("kubernetesVersion", c.KubernetesVersion)
	for _, p := range c.Workers() {
		if !slices.Contains(seen, p.KubernetesVersion.Minor) {
			seen = append(seen, p.KubernetesVersion.Minor)
			warnings = append(warnings, supportWarning(p.Field+".kubernetesVersion", p.KubernetesVersion)...)
		}
	}
	return slices.Concat(warnings, c.etcdWarning(), c.healthCheckWarning())
}

func supportWarning(field string, v Version) []string {
	switch end := MinorOf(v).EndOfLife; {
	case v.Minor > NewestMinor:
		return []string{fmt.Sprintf("%s: this Slipway knows Kubernetes up to 1.%d, and treats 1.%d like that; update Slipway, or try the version on another cluster first",
			field, NewestMinor, v.Minor)}
	case v.Minor >= OldestMinor && Today().UTC().Format(time.DateOnly) > end:
		return []string{fmt.Sprintf("%s: Kubernetes 1.%d reached its end of life on %s, and gets no security fixes from upstream; upgrade, one minor release at a time",
			field, v.Minor, end)}
	}
	return nil
}
