// Package cni says which Helm chart is a cluster's pod network.
package cni

import (
	"cmp"
	"maps"
	"strings"

	"github.com/slipway/slipway/internal/spec"
)

// Release is a chart and the name under which it is installed.
type Release struct {
	Name string
	spec.Chart
}

type values = map[string]any

// For returns the cluster's pod network, unless it has none.
func For(cluster spec.Cluster) (Release, bool) {
	switch cluster.CNI.Type {
	case spec.CNICilium:
		return adjust(cluster.CNI.Cilium, Release{"cilium", spec.Chart{
			Name: "cilium", Repository: "https://helm.cilium.io", Version: "1.19.7", Namespace: "kube-system", Values: cilium(cluster),
		}}), true
	case spec.CNICalico:
		return adjust(cluster.CNI.Calico, Release{"calico", spec.Chart{
			Name: "tigera-operator", Repository: "https://docs.tigera.io/calico/charts", Version: "v3.31.3", Namespace: "tigera-operator", Values: calico(cluster),
		}}), true
	case spec.CNIFlannel:
		return adjust(cluster.CNI.Flannel, Release{"flannel", spec.Chart{
			Name: "flannel", Repository: "https://flannel-io.github.io/flannel", Version: "v0.28.4", Namespace: "kube-flannel", Values: flannel(cluster),
		}}), true
	case spec.CNIChart:
		return Release{"cni", *cluster.CNI.Chart}, true
	default:
		return Release{}, false
	}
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

func cilium(cluster spec.Cluster) values {
	v4, v6 := podSubnets(cluster)
	pools := values{}
	all := values{"ipam": values{"operator": pools}}
	if v4.IsValid() {
		// Left alone, Cilium takes 10.0.0.0/8, which swallows most node networks.
		pools["clusterPoolIPv4PodCIDRList"] = []any{v4.String()}
	} else {
		all["ipv4"], all["underlayProtocol"] = values{"enabled": false}, "ipv6"
	}
	if v6.IsValid() {
		// Its own /120 for each node is too far from any prefix that kubeadm accepts.
		pools["clusterPoolIPv6PodCIDRList"], pools["clusterPoolIPv6MaskSize"] = []any{v6.String()}, 64
		all["ipv6"] = values{"enabled": true}
	}
	return all
}

func calico(cluster spec.Cluster) values {
	v4, v6 := podSubnets(cluster)
	var pools []any
	network := values{}
	// Left alone, Calico takes the first address that it finds, which may be the virtual one.
	own := values{"kubernetes": "NodeInternalIP"}
	if v4.IsValid() {
		pools, network["nodeAddressAutodetectionV4"] = append(pools, values{"cidr": v4.String(), "encapsulation": "VXLAN"}), own
	} else {
		// VXLAN does without BGP, whose router IDs are IPv4 addresses.
		network["bgp"] = "Disabled"
	}
	if v6.IsValid() {
		pools, network["nodeAddressAutodetectionV6"] = append(pools, values{"cidr": v6.String(), "encapsulation": "VXLAN", "natOutgoing": "Enabled"}), own
	}
	network["ipPools"] = pools
	return values{"installation": values{"calicoNetwork": network}}
}

func flannel(cluster spec.Cluster) values {
	v4, v6 := podSubnets(cluster)
	// The chart turns a family off if its range is empty.
	all := values{"podCidr": ""}
	if v4.IsValid() {
		all["podCidr"] = v4.String()
	}
	if v6.IsValid() {
		all["podCidrv6"] = v6.String()
	}
	return all
}

func adjust(preset *spec.Preset, release Release) Release {
	if preset != nil {
		if strings.HasPrefix(preset.Repository, "oci://") {
			release.Chart.Name, release.Repository = strings.TrimSuffix(preset.Repository, "/")+"/"+release.Chart.Name, ""
		} else {
			release.Repository = cmp.Or(preset.Repository, release.Repository)
		}
		release.Version = cmp.Or(preset.Version, release.Version)
		release.Values = merge(release.Values, preset.Values)
	}
	return release
}

// merge does as Helm does: maps are merged, and anything else is replaced.
func merge(base, over values) values {
	merged := maps.Clone(base)
	for key, value := range over {
		if named, ok := value.(spec.Values); ok {
			value = values(named)
		}
		inner, both := merged[key].(values)
		if outer, isMap := value.(values); both && isMap {
			value = merge(inner, outer)
		}
		merged[key] = value
	}
	return merged
}
