package spec

// Machines holds what the control plane and the worker pools have in common.
type Machines struct {
	// Replicas is the number of machines: 1, 3, 5 or 7 for the control plane, and 0 or more for a pool. A change adds or
	// removes machines, and leaves the others alone.
	Replicas *int `json:"replicas,omitempty" plain:"true" change:"inPlace"`
	// CPUs are each machine's: at most 768, and at least 2 for the control plane.
	CPUs int `json:"cpus,omitempty" change:"rolls"`
	// Memory is each machine's, in multiples of 4Mi: at most 24Ti, and at least 2Gi for the control plane and 512Mi for a pool.
	Memory Size `json:"memory,omitzero" change:"rolls"`
	// Disk is the size of the first disk, in whole Gi: at most 62Ti, and no less than the image's.
	Disk Size `json:"disk,omitzero" change:"rolls"`
	// ExtraDisks are attached blank, and deleted with the VM. A machine has ten at most.
	ExtraDisks []ExtraDisk `json:"extraDisks,omitempty"`
	// PCIDevices are passed through to each VM, 16 at most. Each is a vendor's and a device's ID, such as 10de:20b5.
	PCIDevices    []string       `json:"pciDevices,omitempty" change:"rolls"`
	ExtraNetworks []ExtraNetwork `json:"extraNetworks,omitempty"`
	// Placement, Image and Network override the cluster's, key by key.
	Placement Placement `json:"placement,omitzero"`
	Image     Image     `json:"image,omitzero"`
	Network   Network   `json:"network,omitzero"`
	// FailureDomains names those of the cluster's that the pool uses, in order. It defaults to all.
	FailureDomains []string `json:"failureDomains,omitempty" plain:"true" change:"rolls"`
	// Labels go on each node. The host name, OS, architecture and instance type cannot be set.
	Labels map[string]string `json:"labels,omitempty" change:"inPlace"`
	// Roles each become the label node-role.kubernetes.io/<role>. A pool cannot take control-plane or master.
	Roles []string `json:"roles,omitempty" change:"inPlace"`
	// Taints go on each node. One can also be written as key=value:NoSchedule. The cloud provider's own is refused.
	Taints []Taint `json:"taints,omitempty"`
	Extras
}

// ControlPlane describes the machines that run the API server and etcd. Every cluster needs the block, though it can be {}.
type ControlPlane struct {
	Machines
	// Schedulable lets ordinary pods run on the control plane.
	Schedulable bool `json:"schedulable,omitempty" change:"inPlace"`
	// AntiAffinity has DRS keep the control planes, and HAProxy's balancers, on distinct hosts. It defaults to true.
	AntiAffinity *bool `json:"antiAffinity,omitempty" change:"inPlace"`

	// APIServer, ControllerManager, Scheduler and Etcd are the static pods. Their flags show in the cluster, so they cannot
	// be encrypted. Put a secret in `files`, and give the flag its path.
	APIServer         Component `json:"apiServer,omitzero"`
	ControllerManager Component `json:"controllerManager,omitzero"`
	Scheduler         Component `json:"scheduler,omitzero"`
	Etcd              Program   `json:"etcd,omitzero"`
	// EtcdImageTag is the tag of etcd's image, such as 3.6.11-0. It defaults to kubeadm's choice.
	EtcdImageTag string `json:"etcdImageTag,omitempty" change:"rolls"`

	Audit *Audit `json:"audit,omitempty"`
	// OIDC lets people sign in with an identity provider's ID tokens. Its keys become flags, so only `ca` can be encrypted.
	OIDC *OIDC `json:"oidc,omitempty" secret:"true"`

	// External is a control plane that something else runs. It excludes every other key of `controlPlane` and `endpoint`,
	// and `restore`, `iam` and `serviceAccounts`. It cannot be added or removed later, nor lead to another cluster.
	External *External `json:"external,omitempty"`
}

// WorkerPool describes a group of identical workers.
type WorkerPool struct {
	Machines
	// Autoscale takes the place of `replicas`. The cluster autoscaler then sizes the pool, through `slipway watch`, and an
	// update keeps the size that it finds.
	Autoscale *Autoscale `json:"autoscale,omitempty"`
	// KubernetesVersion lets the pool lag behind the control plane, by three minor releases at most, with an image of its
	// own. It defaults to the cluster's. A downgrade is refused.
	KubernetesVersion Version `json:"kubernetesVersion,omitzero" change:"rolls"`
	// Paused keeps the pool's working machines as they are, whatever settings change. The pool still scales, and machines
	// that are broken or named in `replace` are still replaced. A new machine always gets the present settings.
	Paused bool `json:"paused,omitempty" plain:"true" change:"inPlace"`
	// MaxSurge is how many extra machines a roll may run. A stack file can also give a percentage, such as 25%.
	MaxSurge *int `json:"maxSurge,omitempty" change:"inPlace"`
	// MaxUnavailable is how many machines a roll may delete before their successors exist. It defaults to 0, or to 1 if
	// MaxSurge is 0. The two cannot both be 0. A stack file can also give a percentage.
	MaxUnavailable *int `json:"maxUnavailable,omitempty" change:"inPlace"`
	// MaxSurgePercent and MaxUnavailablePercent take their place, as percentages of the pool's size. The first is rounded
	// up and the second down. If both come to 0, one machine may be unavailable.
	MaxSurgePercent       *int `json:"maxSurgePercent,omitempty" change:"inPlace"`
	MaxUnavailablePercent *int `json:"maxUnavailablePercent,omitempty" change:"inPlace"`

	// slots is nil until WithSlots sets it.
	slots []int
}

// Taint is a Kubernetes node taint.
type Taint struct {
	// Key and Value are what a toleration matches.
	Key   string `json:"key" change:"inPlace"`
	Value string `json:"value,omitempty" change:"inPlace"`
	// Effect is NoSchedule, PreferNoSchedule or NoExecute.
	Effect string `json:"effect" change:"inPlace"`
}
