package spec

import "net/netip"

// IPFamily is the version of IP that a cluster's nodes, pods, services and endpoint have first.
type IPFamily string

// The families. Left out, it is IPv4.
const (
	FamilyIPv4 IPFamily = "ipv4"
	FamilyIPv6 IPFamily = "ipv6"
)

// family is what differs between the versions of IP.
type family struct {
	name string
	// The prefix lengths that are allowed. Those of pods and services are kubeadm's bounds, and each node takes
	// the narrowest for pods.
	nodes, pods, services lengths
	// podSubnet and serviceSubnet are the defaults.
	podSubnet, serviceSubnet Prefix
	// The examples are for remedies.
	address, subnet, span, private, roomy string
}

type lengths struct{ widest, narrowest int }

var (
	ipv4 = &family{
		name: "IPv4", nodes: lengths{8, 30}, pods: lengths{8, 24}, services: lengths{12, 28},
		podSubnet: netip.MustParsePrefix("10.244.0.0/16"), serviceSubnet: netip.MustParsePrefix("10.96.0.0/12"),
		address: "10.20.0.1", subnet: "10.20.0.0/24", span: "10.20.0.20-10.20.0.49", private: "10.0.0.0/8", roomy: "/16",
	}
	ipv6 = &family{
		name: "IPv6", nodes: lengths{32, 126}, pods: lengths{48, 64}, services: lengths{108, 124},
		podSubnet: netip.MustParsePrefix("fd00:10:244::/48"), serviceSubnet: netip.MustParsePrefix("fd00:10:96::/112"),
		address: "fd00:20::1", subnet: "fd00:20::/64", span: "fd00:20::100-fd00:20::1ff", private: "fd00::/8", roomy: "/56",
	}
)

// IsIPv6Only tells whether the cluster does without IPv4.
func (c Cluster) IsIPv6Only() bool { return c.IPFamily == FamilyIPv6 }

func (c Cluster) family() *family {
	if c.IsIPv6Only() {
		return ipv6
	}
	return ipv4
}

// check refuses an address of another family. The text is what the user wrote.
func (f *family) check(addr Address, text string) error {
	switch {
	case f == ipv4 && !addr.Is4():
		return mistake(quote(text)+" is IPv6, but this setting takes IPv4", "use IPv4; dual stack has the keys ipv6 and network.ipv6, and a cluster without IPv4 has ipFamily: ipv6")
	case f == ipv6 && addr.Unmap().Is4():
		return mistake(quote(text)+" is IPv4, but this setting takes IPv6", "use IPv6, such as "+f.address)
	case addr.Zone() != "":
		return mistake(quote(text)+" names an interface", "write "+addr.WithZone("").String())
	}
	return nil
}

// nodesIn is how many nodes a pod subnet has room for.
func (f *family) nodesIn(pods Prefix) int {
	if !pods.IsValid() || pods.Bits() > f.pods.narrowest {
		return 0
	}
	return 1 << min(f.pods.narrowest-pods.Bits(), 24)
}

// using makes the checker take addresses for a family's, until the result is called.
func (k *checker) using(f *family) (restore func()) {
	before := k.family
	k.family = f
	return func() { k.family = before }
}
