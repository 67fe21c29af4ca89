// Package spec describes a cluster: its settings, their defaults, and the mistakes that can be found offline.
package spec

// Cluster is the value of the stack key slipway:cluster.
type Cluster struct {
	// Name starts the name of every VM and node. It cannot change.
	Name string `json:"name" plain:"true"`
	// KubernetesVersion is the version of the control plane, and of each pool that states none.
	KubernetesVersion Version `json:"kubernetesVersion"`
	// VCenter says how to recognise vCenter. Its address and the account are the vsphere:* keys.
	VCenter Trust `json:"vcenter,omitzero"`
	// Placement, Image and Network are inherited by the control plane and by each pool.
	Placement Placement `json:"placement"`
	Image     Image     `json:"image"`
	Network   Network   `json:"network"`
	// FailureDomains are those over which each pool is spread.
	FailureDomains []FailureDomain `json:"failureDomains,omitempty"`
	// IPFamily is the version of IP that the cluster has first. It cannot change.
	IPFamily IPFamily `json:"ipFamily,omitempty"`
	// PodSubnet and ServiceSubnet are the ranges of pods and services. They cannot change.
	PodSubnet     Prefix `json:"podSubnet,omitzero"`
	ServiceSubnet Prefix `json:"serviceSubnet,omitzero"`
	// IPv6 makes the cluster dual stack. It cannot change.
	IPv6 *DualStack `json:"ipv6,omitempty"`
	// SSHAuthorizedKeys are for people. Slipway never logs in.
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys,omitempty"`
	// Extras apply to every node, before its pool's own.
	Extras

	Endpoint     Endpoint              `json:"endpoint"`
	ControlPlane ControlPlane          `json:"controlPlane"`
	WorkerPools  map[string]WorkerPool `json:"workerPools,omitempty"`
	CNI          CNI                   `json:"cni,omitzero"`
	Bootstrap    Bootstrap             `json:"bootstrap,omitzero"`
	Drain        Drain                 `json:"drain,omitzero"`
	Certificates Certificates          `json:"certificates,omitzero"`

	Proxy *Proxy `json:"proxy,omitempty"`
	// TrustedCAs are PEM certificates for every machine's trust store.
	TrustedCAs []string `json:"trustedCAs,omitempty"`
	// Registries are by the host in an image's name.
	Registries map[string]Registry `json:"registries,omitempty" secret:"true"`
	// ImageRepository holds Kubernetes' own images.
	ImageRepository string           `json:"imageRepository,omitempty"`
	Addons          map[string]Addon `json:"addons,omitempty"`

	CloudProvider CloudProvider `json:"cloudProvider,omitzero"`
	CSI           *CSI          `json:"csi,omitempty"`

	ServiceAccounts ServiceAccounts `json:"serviceAccounts,omitzero"`
	// IAM lets service accounts assume roles in AWS.
	IAM *IAM `json:"iam,omitempty"`

	// Remediation replaces nodes that stay NotReady. Left out, only VMs that are gone are replaced.
	Remediation *Remediation `json:"remediation,omitempty"`
	// Replace names nodes to replace. A name that no longer exists is ignored.
	Replace []string `json:"replace,omitempty" plain:"true"`
	// AllowVolumeLoss names the node-local volumes that may be destroyed with their machines: a PersistentVolume, a pod's
	// hostPath, or pool/NAME for all of a pool's.
	AllowVolumeLoss []string `json:"allowVolumeLoss,omitempty" plain:"true"`
	// Restore rebuilds a control plane from a backup.
	Restore *Restore `json:"restore,omitempty"`
	// DeletionProtection makes `pulumi destroy` fail before it removes anything, and keeps a pool that has nodes from being removed.
	DeletionProtection bool `json:"deletionProtection,omitempty"`
}

// Machines holds what the control plane and the worker pools have in common.
type Machines struct {
	// Replicas is the number of machines.
	Replicas *int `json:"replicas,omitempty" plain:"true"`
	// CPUs and Memory are each machine's.
	CPUs   int  `json:"cpus,omitempty"`
	Memory Size `json:"memory,omitzero"`
	// Disk is the size of the first disk. It cannot be less than the template's.
	Disk Size `json:"disk,omitzero"`
	// ExtraDisks are attached blank, and deleted with the VM.
	ExtraDisks []ExtraDisk `json:"extraDisks,omitempty"`
	// PCIDevices are passed through to each VM. Each is a vendor's and a device's ID, such as 10de:20b5.
	PCIDevices    []string       `json:"pciDevices,omitempty"`
	ExtraNetworks []ExtraNetwork `json:"extraNetworks,omitempty"`
	// Placement, Image and Network override the cluster's, field by field.
	Placement Placement `json:"placement,omitzero"`
	Image     Image     `json:"image,omitzero"`
	Network   Network   `json:"network,omitzero"`
	// FailureDomains names those of the cluster's that the pool uses. Left out, it uses all.
	FailureDomains []string `json:"failureDomains,omitempty" plain:"true"`
	// Labels, Roles and Taints change in place. A role becomes the label node-role.kubernetes.io/<role>.
	Labels map[string]string `json:"labels,omitempty"`
	Roles  []string          `json:"roles,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`
	Extras
}

// ControlPlane describes the machines that run the API server and etcd. Every cluster needs the block.
type ControlPlane struct {
	Machines
	// Schedulable lets ordinary pods run on the control plane.
	Schedulable bool `json:"schedulable,omitempty"`
	// AntiAffinity, unless false, has DRS keep the machines on distinct hosts.
	AntiAffinity *bool `json:"antiAffinity,omitempty"`

	APIServer         Component `json:"apiServer,omitzero"`
	ControllerManager Component `json:"controllerManager,omitzero"`
	Scheduler         Component `json:"scheduler,omitzero"`
	Etcd              Program   `json:"etcd,omitzero"`
	// EtcdImageTag replaces the tag of etcd's image that kubeadm would choose, such as 3.6.11-0.
	EtcdImageTag string `json:"etcdImageTag,omitempty"`

	Audit *Audit `json:"audit,omitempty"`
	OIDC  *OIDC  `json:"oidc,omitempty" secret:"true"`

	// External is a control plane that something else runs. It excludes every other setting here.
	External *External `json:"external,omitempty"`
}

// External says where the kubeconfig of a control plane that is not Slipway's comes from.
type External struct {
	// Kubeconfig is an administrator's.
	Kubeconfig Text `json:"kubeconfig,omitempty"`
	// Stack is another Pulumi stack, whose output named Output is the kubeconfig.
	Stack  string `json:"stack,omitempty" plain:"true"`
	Output string `json:"output,omitempty" plain:"true"`
	// Timeout is how long to wait for the API before the first node joins.
	Timeout Duration `json:"timeout,omitzero"`
}

// WorkerPool describes a group of identical workers.
type WorkerPool struct {
	Machines
	// KubernetesVersion lets the pool lag behind the control plane.
	KubernetesVersion Version `json:"kubernetesVersion,omitzero"`
	// MaxSurge is how many extra machines a roll may run.
	MaxSurge *int `json:"maxSurge,omitempty"`
	// MaxUnavailable is how many machines a roll may delete before their successors exist.
	MaxUnavailable *int `json:"maxUnavailable,omitempty"`
}

// Taint is a Kubernetes node taint.
type Taint struct {
	// Key and Value are what a toleration matches.
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
	// Effect is NoSchedule, PreferNoSchedule or NoExecute.
	Effect string `json:"effect"`
}

// Delivery says how a node's secrets travel through guestinfo.
type Delivery string

// The deliveries.
const (
	DeliverySealed Delivery = "sealed"
	DeliveryPlain  Delivery = "plain"
)

// Bootstrap governs the time between a VM's power-on and its node being Ready.
type Bootstrap struct {
	Delivery Delivery `json:"delivery,omitempty"`
	// Timeout is how long one node may take to boot, join and be seen to work.
	Timeout Duration `json:"timeout,omitzero"`
	// ConcurrentClones is how many workers' VMs are made at a time.
	ConcurrentClones int `json:"concurrentClones,omitempty"`
	// SkipNetworkCheck takes a Ready node's pod network on trust, for a cluster whose policies forbid the pod that tries it.
	SkipNetworkCheck bool `json:"skipNetworkCheck,omitempty"`
}

// Drain governs how a node is emptied before it is removed.
type Drain struct {
	// Timeout is how long one node's drain may take.
	Timeout Duration `json:"timeout,omitzero"`
	// Force deletes the pods that remain at the timeout, whatever their disruption budgets say.
	Force bool `json:"force,omitempty"`
}

// Certificates governs the kubeconfig's and the control plane's certificates.
type Certificates struct {
	// Validity is how long they last.
	Validity Duration `json:"validity,omitzero"`
	// RenewBefore is how long before expiry an update renews them.
	RenewBefore Duration `json:"renewBefore,omitzero"`
}

// Remediation governs the replacement of unhealthy nodes.
type Remediation struct {
	// NotReadyFor is how long a node must have been NotReady.
	NotReadyFor Duration `json:"notReadyFor"`
	// MaxUnhealthy stops the update when more nodes than this are NotReady, since the cause is then
	// unlikely to be the nodes.
	MaxUnhealthy int `json:"maxUnhealthy,omitempty"`
}

// Restore names the backup to rebuild the control plane from.
type Restore struct {
	// Snapshot is the path of a file that `slipway backup` wrote, or of a copy of an etcd member's database.
	Snapshot string `json:"snapshot" plain:"true"`
	// SetAside names the control plane VMs that are left, which must be powered off. Each is kept, with no network adapter
	// and under another name.
	SetAside []string `json:"setAside,omitempty" plain:"true"`
}
