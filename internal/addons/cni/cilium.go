package cni

import (
	"cmp"

	"github.com/slipway/slipway/internal/config/spec"
)

var cilium = preset{
	chart: spec.Chart{Name: "cilium", Repository: "https://helm.cilium.io", Version: "1.19.7", Namespace: "kube-system"},
	lines: []line{{version: "1.19.7", oldest: 31, newest: 34}, {version: "1.20.6", oldest: 33, newest: 36}},
	up:    1, down: 1,
	values: ciliumValues, tunnel: ciliumTunnel,
}

func ciliumValues(cluster spec.Cluster, record Record) values {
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
	if record.Port != 0 {
		all["tunnelPort"] = record.Port
	}
	if record.Edition == 0 {
		return all
	}

	// Otherwise a changed value reaches only the pods that happen to restart.
	restarting := values{"rollOutPods": true}
	all["rollOutCiliumPods"], all["envoy"] = true, restarting
	all["hubble"] = values{"relay": restarting, "ui": restarting}
	all["operator"] = merge(restarting, ciliumOperator(cluster))
	return all
}

func ciliumOperator(cluster spec.Cluster) values {
	operator := values{}
	if keys := operatorTaints(cluster); len(keys) > 0 {
		operator["tolerations"] = tolerating(startingTaints, keys)
	}
	// Its two pods never share a node. Where only one node takes them, the chart would keep the old pod for good.
	if pool, own := cluster.Pool(spec.ControlPlanePool); !own || *pool.Replicas == 1 {
		operator["updateStrategy"] = values{"rollingUpdate": values{"maxUnavailable": "100%"}}
	}
	return operator
}

func ciliumTunnel(all values) (stated, fallback int) {
	stated = cmp.Or(number(at(all, "extraConfig", "tunnel-port")), number(all["tunnelPort"]))
	switch {
	case all["routingMode"] == "native":
		return stated, 0
	case all["tunnelProtocol"] == "geneve":
		return stated, 6081
	}
	return stated, linuxVXLANPort
}
