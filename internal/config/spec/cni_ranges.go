package spec

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
)

// The presets take their ranges from podSubnet. Values that were copied from elsewhere often state them again.

// statedRanges is where the presets' charts have them.
type statedRanges struct {
	// flannel's
	PodCidr, PodCidrv6 string
	// Calico's
	Installation struct {
		CalicoNetwork struct{ IPPools []struct{ CIDR string } }
	}
	// Cilium's
	IPAM struct {
		Operator struct{ ClusterPoolIPv4PodCIDRList, ClusterPoolIPv6PodCIDRList []string }
	}
}

func rangesOf(preset *Preset) (ranges statedRanges) {
	// What has another form is left for the chart to refuse.
	data, _ := json.Marshal(orZero(preset).Values)
	_ = json.Unmarshal(data, &ranges)
	return ranges
}

// podSubnetLike parses a range, and finds the cluster's of the same family. It reports false if it cannot do both.
func (c Cluster) podSubnetLike(text string) (stated, own Prefix, field string, ok bool) {
	stated, err := netip.ParsePrefix(text)
	own, field = c.PodSubnet, "podSubnet"
	if stated.Addr().Is6() && c.IPv6 != nil {
		own, field = c.IPv6.PodSubnet, "ipv6.podSubnet"
	}
	return stated, own, field, err == nil && own.IsValid() && own.Addr().Is6() == stated.Addr().Is6()
}

func covers(outer, inner Prefix) bool { return outer.Bits() <= inner.Bits() && outer.Overlaps(inner) }

// podRanges refuses those with which the pod network does not start.
func (k *checker) podRanges(c Cluster) {
	// An external control plane has ranges of its own.
	if c.IsHosted() || !k.sound("podSubnet", "ipv6", "ipFamily") {
		return
	}
	remedy := func(field string) string {
		return "remove it, since Slipway fills it in; a new cluster's range is chosen with " + field
	}
	flannel := rangesOf(c.CNI.Flannel)
	for _, value := range [][2]string{{"podCidr", flannel.PodCidr}, {"podCidrv6", flannel.PodCidrv6}} {
		if stated, own, field, ok := c.podSubnetLike(value[1]); ok && !covers(stated, own) {
			k.conflict("cni.flannel.values."+value[0], fmt.Sprintf("does not cover %s (%s), from which each node gets its range", field, own), remedy(field))
		}
	}
	for i, pool := range rangesOf(c.CNI.Calico).Installation.CalicoNetwork.IPPools {
		if stated, own, field, ok := c.podSubnetLike(pool.CIDR); ok && !covers(own, stated) {
			k.conflict(item("cni.calico.values.installation.calicoNetwork.ipPools", i)+".cidr", fmt.Sprintf("is not inside %s (%s), as Calico's operator demands", field, own),
				"use that range or a part of it; a new cluster's range is chosen with "+field)
		}
	}
}

// podRangeWarnings are for Cilium, which hands out addresses by itself, and so works with any range.
func (c Cluster) podRangeWarnings() []string {
	lists := rangesOf(c.CNI.Cilium).IPAM.Operator
	for _, text := range slices.Concat(lists.ClusterPoolIPv4PodCIDRList, lists.ClusterPoolIPv6PodCIDRList) {
		if stated, own, field, ok := c.podSubnetLike(text); ok && !covers(own, stated) && !c.IsHosted() {
			return []string{fmt.Sprintf("cni.cilium.values.ipam.operator: gives pods addresses outside %s (%s), which kube-proxy takes for outsiders' and which nothing checks for overlaps; "+
				"in a new cluster, set %[1]s instead", field, own)}
		}
	}
	return nil
}
