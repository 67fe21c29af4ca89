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

func cilium(cluster spec.Cluster) values {
	// Left alone, Cilium takes 10.0.0.0/8, which swallows most node networks.
	pools := values{"clusterPoolIPv4PodCIDRList": []any{cluster.PodSubnet.String()}}
	all := values{"ipam": values{"operator": pools}}
	if cluster.IPv6 != nil {
		// Its own /120 for each node is too far from any prefix that kubeadm accepts.
		pools["clusterPoolIPv6PodCIDRList"], pools["clusterPoolIPv6MaskSize"] = []any{cluster.IPv6.PodSubnet.String()}, 64
		all["ipv6"] = values{"enabled": true}
	}
	return all
}

func calico(cluster spec.Cluster) values {
	pools := []any{values{"cidr": cluster.PodSubnet.String(), "encapsulation": "VXLAN"}}
	// Left alone, Calico takes the first address that it finds, which may be the virtual one.
	network := values{"nodeAddressAutodetectionV4": values{"kubernetes": "NodeInternalIP"}}
	if cluster.IPv6 != nil {
		pools = append(pools, values{"cidr": cluster.IPv6.PodSubnet.String(), "encapsulation": "VXLAN", "natOutgoing": "Enabled"})
		network["nodeAddressAutodetectionV6"] = values{"kubernetes": "NodeInternalIP"}
	}
	network["ipPools"] = pools
	return values{"installation": values{"calicoNetwork": network}}
}

func flannel(cluster spec.Cluster) values {
	all := values{"podCidr": cluster.PodSubnet.String()}
	if cluster.IPv6 != nil {
		all["podCidrv6"] = cluster.IPv6.PodSubnet.String()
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
