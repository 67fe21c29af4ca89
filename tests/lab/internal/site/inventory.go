package site

// Rack is a compute cluster of three hosts. Each also has the first rack's datastore, and all networks.
type Rack struct{ Cluster, Datastore string }

// Racks are vCenter's. The hosts of the first have a GPU each.
var Racks = []Rack{{Cluster, Datastore}, {"Rack B", "vsan-2"}, {"Rack C", "vsan-3"}}

// Networks are vCenter's port groups.
var Networks = []string{Network, "apps-seg-b", "apps-seg-c", "storage-seg"}

// The standalone host, which answers at vCenter's address. It has one network, called Network.
const (
	HostPort      = 8443
	HostDatastore = "datastore1"
)
