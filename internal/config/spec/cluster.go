// Package spec describes a cluster: its settings, their defaults, and the mistakes that can be found offline.
package spec

// Cluster is the value of the stack key slipway:cluster.
type Cluster struct {
	// Name starts the name of every VM and node: lower-case letters, digits and inner hyphens. It and a pool's name have at
	// most 49 characters together.
	Name string `json:"name" plain:"true" change:"fixed"`
	// KubernetesVersion is the version of the control plane, and of each pool that states none. It has the patch number,
	// and must be the version of the image's kubeadm.
	KubernetesVersion Version `json:"kubernetesVersion" change:"rolls"`
	// VCenter says how to recognise vCenter. Its address and the account are the vsphere:* keys.
	VCenter Trust `json:"vcenter,omitzero"`
	// Placement, Image and Network are inherited by the control plane and by each pool. A key that they require can be
	// left out here if the control plane and every pool state it.
	Placement Placement `json:"placement"`
	Image     Image     `json:"image"`
	Network   Network   `json:"network"`
	// FailureDomains are those over which each pool is spread, 16 at most.
	FailureDomains []FailureDomain `json:"failureDomains,omitempty"`
	// IPFamily is the version of IP that the cluster has first. It defaults to ipv4.
	IPFamily IPFamily `json:"ipFamily,omitempty" change:"fixed"`
	// PodSubnet is the range of pods: a /8 to /24, of which each node takes a /24. It must not overlap ServiceSubnet or a
	// node's subnet, nor hold the endpoint, vCenter or a DNS server. Without IPv4 it has the sizes of `ipv6.podSubnet`.
	PodSubnet Prefix `json:"podSubnet,omitzero" change:"fixed"`
	// ServiceSubnet is the range of services: a /12 to /28. It must avoid all that PodSubnet must. Without IPv4 it has the
	// sizes of `ipv6.serviceSubnet`.
	ServiceSubnet Prefix `json:"serviceSubnet,omitzero" change:"fixed"`
	// IPv6 makes the cluster dual stack. It cannot be added or removed later.
	IPv6 *DualStack `json:"ipv6,omitempty"`
	// SSHAuthorizedKeys are public keys for people, one line each. Slipway never logs in.
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys,omitempty" change:"throughChannel"`
	// Extras apply to every node, before its pool's own.
	Extras

	Endpoint     Endpoint     `json:"endpoint"`
	ControlPlane ControlPlane `json:"controlPlane"`
	// WorkerPools are groups of identical workers, by name, 100 at most. Write {} for a pool with the defaults. None can be
	// called cp, nor lb with the endpoint type haproxy.
	WorkerPools  map[string]WorkerPool `json:"workerPools,omitempty"`
	CNI          CNI                   `json:"cni,omitzero"`
	Bootstrap    Bootstrap             `json:"bootstrap,omitzero"`
	Drain        Drain                 `json:"drain,omitzero"`
	Gates        Gates                 `json:"gates,omitzero"`
	Certificates Certificates          `json:"certificates,omitzero"`
	// MaintenanceChannel lets Slipway read a machine's logs and repair it through guestinfo.
	MaintenanceChannel MaintenanceChannel `json:"maintenanceChannel,omitzero"`
	// Backups says where encrypted backups go. An upgrade then takes one first.
	Backups *Backups `json:"backups,omitempty"`

	Proxy *Proxy `json:"proxy,omitempty"`
	// TrustedCAs are PEM certificates for every machine's trust store. An entry may hold several.
	TrustedCAs []string `json:"trustedCAs,omitempty" change:"rolls"`
	// Registries are by the host in an image's name.
	Registries map[string]Registry `json:"registries,omitempty" secret:"true"`
	// ImageRepository holds Kubernetes' own images. It is a host and a path with no scheme, and defaults to kubeadm's.
	ImageRepository string `json:"imageRepository,omitempty" change:"rolls"`
	// Addons are Helm charts and manifests, installed once the nodes serve. A name is a DNS label of at most 53
	// characters, and names a chart's release.
	Addons map[string]Addon `json:"addons,omitempty"`

	CloudProvider CloudProvider `json:"cloudProvider,omitzero"`
	CSI           *CSI          `json:"csi,omitempty"`

	ServiceAccounts ServiceAccounts `json:"serviceAccounts,omitzero"`
	// IAM lets service accounts assume roles in AWS.
	IAM *IAM `json:"iam,omitempty"`

	// Remediation replaces nodes that stay NotReady. Left out, only VMs that are gone are replaced.
	Remediation *Remediation `json:"remediation,omitempty"`
	// MaintenanceWindow is when `slipway watch` may start disruptive work that can wait. Left out, any time will do.
	MaintenanceWindow *MaintenanceWindow `json:"maintenanceWindow,omitempty"`
	// Replace names nodes to replace. A name that no longer exists is ignored.
	Replace []string `json:"replace,omitempty" plain:"true" change:"action"`
	// AllowVolumeLoss names the node-local volumes that may be destroyed with their machines: a PersistentVolume, a pod's
	// hostPath, or pool/NAME for all of a pool's.
	AllowVolumeLoss []string `json:"allowVolumeLoss,omitempty" plain:"true" change:"inPlace"`
	// Restore rebuilds a control plane from a backup. It needs sealed delivery.
	Restore *Restore `json:"restore,omitempty"`
	// DeletionProtection makes a destroy fail before it removes anything, and keeps a pool that has nodes from being removed.
	DeletionProtection bool `json:"deletionProtection,omitempty" change:"inPlace"`
}
