// Package site names the lab's fixed addresses, credentials and inventory. The stack "local" repeats them.
package site

import "net/netip"

// The inventory.
const (
	Datacenter = "North Lab"
	Cluster    = "Rack A"
	Datastore  = "vsan-1"
	Folder     = "Kube Nodes"
	Network    = "apps-seg"
)

// The credentials. The password is odd enough to search logs for, and its quote finds careless escaping.
const (
	User       = "slipway@vsphere.local"
	Password   = "Keel'haul-7Qx9"
	Passphrase = "slipway-lab"
)

// The Pulumi stack that the lab selects, and the Kubernetes version that it needs.
const (
	Project    = "slipway"
	Stack      = "local"
	Kubernetes = "v1.34.3"
)

// Etcd is the minor version that goes with Kubernetes.
const Etcd = "3.6"

// The first of Segments.
var (
	Subnet  = netip.MustParsePrefix("10.20.0.0/24")
	Gateway = netip.MustParseAddr("10.20.0.1")
	VCenter = Gateway
	DNS     = netip.MustParseAddr("10.20.0.2")
	DNSv6   = netip.MustParseAddr("fd00:20::2")
	Charts  = netip.MustParseAddr("10.20.0.3")
	Spare   = netip.MustParseAddr("10.20.0.5") // for a test's own listener, such as a load balancer
)
