// Package cni says which Helm chart is a cluster's pod network, and which changes to it are safe.
package cni

import (
	"cmp"
	"strings"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/config/spec"
)

// Record is what a cluster keeps of its pod network, whatever a later Slipway would give a new one.
type Record struct {
	Type spec.CNIType `json:"type"`
	// Version is that of a preset's chart, and Former the one before the last change.
	Version string `json:"version,omitempty"`
	Former  string `json:"former,omitempty"`
	// Port is the tunnel's. Zero leaves it to the chart.
	Port int `json:"port,omitempty"`
	// NoBGP turns Calico's off.
	NoBGP bool `json:"noBgp,omitempty"`
	// Edition numbers the set of values that the preset adds. It changes only with a change that the user makes, so that
	// a new release of Slipway restarts no pod.
	Edition int `json:"edition,omitempty"`
}

// edition is what a new cluster gets. Edition 0 sets the addresses alone, and its changes are not awaited.
const edition = 1

// IsAwaited tells whether an update waits for the pods to take on a change.
func (r *Record) IsAwaited() bool { return r != nil && r.Edition > 0 }

// preset is all that is particular to one pod network.
type preset struct {
	chart spec.Chart
	// lines are the minor versions that Slipway knows, oldest first.
	lines []line
	// up and down are how many minor versions one change may cross. Zero for up is any number, either way.
	up, down int
	// operated is the namespace in which the chart's operator keeps the pods, if it has one.
	operated string

	// values come before the user's. finish, if there is one, has the last word.
	values func(spec.Cluster, Record) values
	finish func(values, Record) values
	// tunnel reads the port that values state, and the one that holds if they do not. Both are zero with no tunnel.
	tunnel func(values) (stated, fallback int)
}

// presets have, as their chart's version, that of a cluster with no record.
var presets = map[spec.CNIType]preset{spec.CNICilium: cilium, spec.CNICalico: calico, spec.CNIFlannel: flannel}

// settings are the user's for the cluster's preset.
func settings(cluster spec.Cluster) spec.Preset {
	return *cmp.Or(cluster.CNI.Cilium, cluster.CNI.Calico, cluster.CNI.Flannel, &spec.Preset{})
}

// Field is the path of the pod network's settings.
func Field(cluster spec.Cluster) string { return "cni." + string(cluster.CNI.Type) }

// OperatedNamespace is where the pod network's operator keeps its pods. It is empty if the chart declares them itself.
func OperatedNamespace(cluster spec.Cluster) string { return presets[cluster.CNI.Type].operated }

// For returns the cluster's pod network, unless it has none. A cluster with no record was built before there were any.
// The release's name, namespace, chart and repository do not depend on the record.
func For(cluster spec.Cluster, record *Record) (helm.Release, bool) {
	if cluster.CNI.Type == spec.CNIChart {
		return helm.Release{Name: "cni", Chart: *cluster.CNI.Chart}, true
	}
	preset, ok := presets[cluster.CNI.Type]
	if !ok {
		return helm.Release{}, false
	}
	var kept Record
	if record != nil && record.Type == cluster.CNI.Type {
		kept = *record
	}
	chart, own := preset.chart, settings(cluster)
	if strings.HasPrefix(own.Repository, "oci://") {
		chart.Name, chart.Repository = strings.TrimSuffix(own.Repository, "/")+"/"+chart.Name, ""
	} else {
		chart.Repository = cmp.Or(own.Repository, chart.Repository)
	}
	chart.Version = cmp.Or(own.Version, kept.Version, chart.Version)
	chart.Values = merge(preset.values(cluster, kept), own.Values)
	if preset.finish != nil {
		chart.Values = preset.finish(chart.Values, kept)
	}
	return helm.Release{Name: string(cluster.CNI.Type), Chart: chart}, true
}

// IsPreset tells whether a release has the namespace and the name of a preset's.
func IsPreset(namespace, name string) bool {
	preset, ok := presets[spec.CNIType(name)]
	return ok && preset.chart.Namespace == namespace
}

// podSubnets has one that is not valid for a family that the cluster lacks.
func podSubnets(cluster spec.Cluster) (v4, v6 spec.Prefix) {
	switch {
	case cluster.IsIPv6Only():
		return v4, cluster.PodSubnet
	case cluster.IPv6 != nil:
		return cluster.PodSubnet, cluster.IPv6.PodSubnet
	}
	return cluster.PodSubnet, v6
}
