package cni

import (
	"cmp"
	"fmt"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	// Port is the UDP port of a new cluster's tunnels.
	Port = 8223
	// On these two, vmxnet3's offloads lose traffic between hosts under NSX and some releases of ESXi.
	linuxVXLANPort    = 8472
	standardVXLANPort = 4789
)

// Past is what is known of a cluster's pod network before an update.
type Past struct {
	// Record is nil if the stack's state has none.
	Record *Record
	// Installed is the release, if the cluster has shown it.
	Installed *helm.Installed
	// Absent says that there is known to be no release. With neither, the cluster has not answered.
	Absent bool
}

// Decision is what an update does with the pod network.
type Decision struct {
	// Record is nil for as long as a cluster that has none stays as it was built.
	Record   *Record
	Problems spec.Problems
	Warnings []string
}

func (d *Decision) warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// Decide gives a new pod network today's defaults, and keeps a live one's. The cluster's word counts for more than the
// record, which is written before Helm has done anything.
func Decide(cluster spec.Cluster, past Past) (d Decision) {
	unrecorded, has := For(cluster, nil)
	if !has {
		return d
	}
	before, fresh := past.standing(cluster)
	after := before
	// To write a record is a change, so that waits until it makes a difference.
	if past.Record != nil || fresh || past.Installed != nil && !past.Installed.Matches(unrecorded.Chart) {
		d.Record = &after
	}
	release, _ := For(cluster, d.Record)
	if past.Installed != nil && !past.Installed.Matches(release.Chart) {
		after.Edition = edition
		release, _ = For(cluster, d.Record)
	}
	p, isPreset := presets[cluster.CNI.Type]
	if !isPreset {
		return d
	}

	after.read(p, release.Version, release.Values)
	field := Field(cluster) + ".version"
	d.checkMatrix(p, field, release.Version, cluster.KubernetesVersion)
	to := p.port(release.Values)
	if to < 0 || to > 65535 {
		d.Problems.Add(Field(cluster)+".values", fmt.Sprintf("gives the tunnels %d, which is not a port", to),
			"use 1 to 65535, or leave the port out")
		return d
	}
	if to == linuxVXLANPort || to == standardVXLANPort {
		d.warn("%s: the tunnels use UDP port %d, on which NSX and some releases of ESXi lose traffic between hosts; "+
			"if pods cannot reach each other, move the port as docs/pod-network.md says", Field(cluster), to)
	}
	switch {
	case fresh && before.Type == spec.CNICalico:
		d.checkCRDs(field, release.Version)
	case !fresh && d.Record != nil:
		d.checkStep(p, field, before, release.Version)
		if !helm.SameVersion(before.Version, after.Version) {
			after.Former = before.Version
		}
		_, fallback := p.tunnel(release.Values)
		from := cmp.Or(before.Port, fallback)
		if past.Installed != nil {
			from = p.port(past.Installed.Values)
		}
		d.checkPort(cluster, from, to)
	}
	return d
}

// standing is the record as the update finds it. For a pod network that is yet to be installed, it has today's defaults.
func (past Past) standing(cluster spec.Cluster) (record Record, fresh bool) {
	kind := cluster.CNI.Type
	p, isPreset := presets[kind]
	another := past.Record != nil && past.Record.Type != kind
	record = Record{Type: kind}
	if past.Absent || another && past.Installed == nil {
		record.Edition = edition
		if isPreset {
			record.Version, record.Port, record.NoBGP = p.versionFor(cluster.KubernetesVersion), Port, kind == spec.CNICalico
		}
		return record, true
	}
	if past.Record != nil && !another {
		record = *past.Record
	}
	if past.Installed != nil && isPreset {
		record.read(p, past.Installed.Version, past.Installed.Values)
	}
	return record, false
}

// read takes from a release what a live cluster keeps.
func (r *Record) read(p preset, version string, all values) {
	r.Version, r.NoBGP = version, bgpOf(all) == "Disabled"
	r.Port, _ = p.tunnel(all)
}

func (d *Decision) checkPort(cluster spec.Cluster, from, to int) {
	field := Field(cluster)
	if from != 0 && to != 0 && from != to && settings(cluster).ChangePortFrom != from {
		d.Problems.Add(field+".values",
			fmt.Sprintf("would move the tunnels from UDP port %d to %d, which cuts nodes off from each other until all have followed",
				from, to),
			fmt.Sprintf("take that back, or accept the outage by setting %s.changePortFrom to %d", field, from))
	}
}

// port is the tunnel's, or zero if there is none.
func (p preset) port(all values) int {
	stated, fallback := p.tunnel(all)
	if fallback == 0 {
		return 0
	}
	return cmp.Or(stated, fallback)
}
