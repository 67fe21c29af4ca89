package cni

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/slipway/slipway/internal/config/spec"
)

var flannel = preset{
	chart:  spec.Chart{Name: "flannel", Repository: "https://flannel-io.github.io/flannel", Version: "v0.28.4", Namespace: "kube-flannel"},
	lines:  []line{{version: "v0.28.4"}},
	values: flannelValues, finish: stampValues, tunnel: flannelTunnel,
}

// elsewhere is an address for documentation, which only the default route leads to. Nothing is sent there.
const elsewhere = "192.0.2.1"

func flannelValues(cluster spec.Cluster, record Record) values {
	v4, v6 := podSubnets(cluster)
	// The chart turns a family off if its range is empty.
	all, daemon := values{"podCidr": ""}, values{}
	if v4.IsValid() {
		all["podCidr"] = v4.String()
	}
	if v6.IsValid() {
		all["podCidrv6"] = v6.String()
	}
	if record.Port != 0 {
		daemon["backendPort"] = record.Port
	}
	if record.Edition > 0 && v4.IsValid() && cluster.Endpoint.Traits().PermanentAddress {
		// Left alone, flannel prefers a permanent address to a leased one, and so ends its tunnel at the virtual address.
		// With this it takes the default route's source.
		daemon["args"] = []any{"--ip-masq", "--kube-subnet-mgr", "--iface-can-reach=" + elsewhere}
	}
	if len(daemon) > 0 {
		all["flannel"] = daemon
	}
	return all
}

// stampValues makes a changed value restart the pods, which read their configuration once. The chart has no checksum and
// takes no annotations, so the digest is a toleration, of a taint that no node has.
func stampValues(all values, record Record) values {
	if record.Edition == 0 {
		return all
	}
	// Values that have no JSON are refused where they are declared.
	text, _ := json.Marshal(all)
	digest := sha256.Sum256(text)
	tolerations := list(at(all, "flannel", "tolerations"))
	if tolerations == nil {
		tolerations = []any{values{"operator": "Exists", "effect": "NoExecute"}, values{"operator": "Exists", "effect": "NoSchedule"}}
	}
	stamp := values{"key": "slipway/values", "operator": "Equal", "value": "sha256-" + hex.EncodeToString(digest[:4]), "effect": "NoSchedule"}
	return merge(all, values{"flannel": values{"tolerations": append(tolerations, stamp)}})
}

func flannelTunnel(all values) (stated, fallback int) {
	backend, _ := at(all, "flannel", "backend").(string)
	defaults := map[string]int{"": linuxVXLANPort, "vxlan": linuxVXLANPort, "udp": 8285, "wireguard": 51820}
	return number(at(all, "flannel", "backendPort")), defaults[backend]
}
