package spec

import (
	"cmp"
	"slices"
)

// CloudMode says where the vSphere cloud controller runs.
type CloudMode string

// The modes.
const (
	CloudNone      CloudMode = "none"
	CloudInCluster CloudMode = "inCluster"
	CloudExternal  CloudMode = "external"
)

var cloudModes = []CloudMode{CloudNone, CloudInCluster, CloudExternal}

// Account is a vCenter account for a program that runs in Kubernetes.
type Account struct {
	// User and Password are the program's own, and not those that Slipway logs in with. Both are required where it runs.
	User     string `json:"user,omitempty" secret:"true" change:"inPlace"`
	Password Text   `json:"password,omitempty" change:"inPlace"`
}

// CloudProvider is the vSphere cloud controller.
type CloudProvider struct {
	// Mode says where the controller runs. It defaults to none. A move between the other two replaces no machine.
	Mode CloudMode `json:"mode,omitempty" change:"rolls"`
	Account
	// Image is a whole image name. It defaults to the release that goes with the cluster's Kubernetes.
	Image string `json:"image,omitempty" change:"inPlace"`
	// Management is the cluster that runs the controller in the mode external.
	Management *Management `json:"management,omitempty"`
}

// HasController tells whether kubelets leave their initialisation to one.
func (p CloudProvider) HasController() bool {
	return p.Mode == CloudInCluster || p.Mode == CloudExternal
}

// Management says how to reach the cluster that runs another's cloud controller.
type Management struct {
	// Kubeconfig is the text of that cluster's kubeconfig. It or Stack is required.
	Kubeconfig Text `json:"kubeconfig,omitempty" change:"inPlace"`
	// Stack is the Pulumi stack that exports the kubeconfig, as organization/project/stack.
	Stack string `json:"stack,omitempty" plain:"true" change:"inPlace"`
	// Output is the name of that export. It defaults to kubeconfig.
	Output string `json:"output,omitempty" plain:"true" change:"inPlace"`
	// Namespace must exist, since Slipway neither makes nor deletes it. It defaults to kube-system.
	Namespace string `json:"namespace,omitempty" plain:"true" change:"inPlace"`
}

// CSI is the vSphere storage driver.
type CSI struct {
	Account
	StorageClass StorageClass `json:"storageClass,omitzero"`
	// TopologyCategories are up to five vSphere tag categories that tell which nodes can reach which datastores. They are
	// needed if no datastore is shared by all nodes.
	TopologyCategories []string  `json:"topologyCategories,omitempty" change:"inPlace"`
	Images             CSIImages `json:"images,omitzero"`
}

// StorageClass is the class that comes with the driver.
type StorageClass struct {
	// Name is what a claim asks for.
	Name string `json:"name,omitempty" plain:"true" change:"inPlace"`
	// Default makes it the class of claims that name none.
	Default *bool `json:"default,omitempty" change:"inPlace"`
	// StoragePolicy is a policy's name. With neither it nor DatastoreURL, any datastore that the nodes share is used.
	StoragePolicy string `json:"storagePolicy,omitempty" change:"inPlace"`
	// DatastoreURL has the form ds:///vmfs/volumes/<id>/.
	DatastoreURL string `json:"datastoreUrl,omitempty" change:"inPlace"`
}

// CSIImages replace the pinned images of the driver and its sidecars.
type CSIImages struct {
	// Driver and Syncer are whole image names, for the driver's own programs.
	Driver string `json:"driver,omitempty" change:"inPlace"`
	Syncer string `json:"syncer,omitempty" change:"inPlace"`
	// Provisioner, Attacher, Resizer and Snapshotter are for the controller's sidecars.
	Provisioner string `json:"provisioner,omitempty" change:"inPlace"`
	Attacher    string `json:"attacher,omitempty" change:"inPlace"`
	Resizer     string `json:"resizer,omitempty" change:"inPlace"`
	Snapshotter string `json:"snapshotter,omitempty" change:"inPlace"`
	// Registrar and LivenessProbe are for the sidecars on each node.
	Registrar     string `json:"registrar,omitempty" change:"inPlace"`
	LivenessProbe string `json:"livenessProbe,omitempty" change:"inPlace"`
}

func (c Cluster) withCloudDefaults() Cluster {
	if c.CloudProvider.Management != nil && c.CloudProvider.Mode == CloudExternal {
		m := *c.CloudProvider.Management
		if m.Stack != "" {
			m.Output = cmp.Or(m.Output, "kubeconfig")
		}
		m.Namespace = cmp.Or(m.Namespace, "kube-system")
		c.CloudProvider.Management = &m
	}
	if c.CSI != nil {
		c.CSI = new(*c.CSI)
		c.CSI.StorageClass.Name = cmp.Or(c.CSI.StorageClass.Name, "vsphere")
		c.CSI.StorageClass.Default = cmp.Or(c.CSI.StorageClass.Default, new(true))
	}
	return c
}

// NodeZonePools lists the parts of every pool whose machines are nodes.
func (c Cluster) NodeZonePools() []Pool {
	return slices.DeleteFunc(c.ZonePools(), func(p Pool) bool { return p.Balancer })
}

// Datacenters lists those that hold nodes. It is empty if a pool names none, and so could be in any.
func (c Cluster) Datacenters() (names []string) {
	for _, part := range c.NodeZonePools() {
		if part.Placement.Datacenter == "" {
			return nil
		}
		names = append(names, part.Placement.Datacenter)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
