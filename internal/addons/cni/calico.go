package cni

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

var calico = preset{
	chart: spec.Chart{
		Name: "tigera-operator", Repository: "https://docs.tigera.io/calico/charts", Version: "v3.31.3", Namespace: "tigera-operator",
	},
	lines: []line{{version: "v3.31.3", oldest: 32, newest: 35}},
	up:    2, operated: "calico-system",
	values: calicoValues, finish: dropBGP, tunnel: calicoTunnel,
}

// calicoWithoutCRDs is the first version whose chart lacks the definitions of its own objects.
var calicoWithoutCRDs = minor{3, 32}

func calicoValues(cluster spec.Cluster, record Record) values {
	v4, v6 := podSubnets(cluster)
	var pools []any
	network := values{}
	// Left alone, Calico takes the first address that it finds, which may be the virtual one.
	own := values{"kubernetes": "NodeInternalIP"}
	if v4.IsValid() {
		pools, network["nodeAddressAutodetectionV4"] = append(pools, values{"cidr": v4.String(), "encapsulation": "VXLAN"}), own
	} else {
		// BGP's router IDs are IPv4 addresses.
		network["bgp"] = "Disabled"
	}
	if v6.IsValid() {
		pools = append(pools, values{"cidr": v6.String(), "encapsulation": "VXLAN", "natOutgoing": "Enabled"})
		network["nodeAddressAutodetectionV6"] = own
	}
	network["ipPools"] = pools
	installation := values{"calicoNetwork": network}
	all := values{"installation": installation}
	if record.Port != 0 {
		all["defaultFelixConfiguration"] = values{"enabled": true, "vxlanPort": record.Port}
	}
	if record.Edition == 0 {
		return all
	}

	// Left alone, the operator and Typha tolerate the cordon, and return to the node that they were drained from.
	keys := operatorTaints(cluster)
	all["tolerations"] = tolerating(startingTaints, keys)
	// Typha's replicas follow the number of nodes, and each needs one of its own.
	typha := values{"tolerations": tolerating(startingTaints, taintKeys(cluster.Pools()))}
	installation["typhaDeployment"] = values{"spec": values{"template": values{"spec": typha}}}
	if len(keys) > 0 {
		installation["controlPlaneTolerations"] = tolerating(keys)
	}
	return all
}

func bgpOf(all values) any { return at(all, "installation", "calicoNetwork", "bgp") }

// vxlanPools counts the pools, and those of them that use VXLAN.
func vxlanPools(all values) (vxlan, total int) {
	pools := list(at(all, "installation", "calicoNetwork", "ipPools"))
	total = len(pools)
	pools = slices.DeleteFunc(pools, func(pool any) bool { return !strings.HasPrefix(fmt.Sprint(at(pool, "encapsulation")), "VXLAN") })
	return len(pools), total
}

// dropBGP turns it off unless the user has asked for it, or for a pool that needs it. VXLAN does without, and a node
// that runs it is not ready until its peers are.
func dropBGP(all values, record Record) values {
	if vxlan, total := vxlanPools(all); !record.NoBGP || bgpOf(all) != nil || vxlan == 0 || vxlan < total {
		return all
	}
	return merge(all, values{"installation": values{"calicoNetwork": values{"bgp": "Disabled"}}})
}

func calicoTunnel(all values) (stated, fallback int) {
	if at(all, "defaultFelixConfiguration", "enabled") == true {
		stated = number(at(all, "defaultFelixConfiguration", "vxlanPort"))
	}
	if vxlan, _ := vxlanPools(all); vxlan == 0 {
		return stated, 0
	}
	return stated, standardVXLANPort
}
