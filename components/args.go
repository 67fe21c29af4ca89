// Code generated from internal/config/spec by `go test ./internal/config/schema -update`. DO NOT EDIT.

package components

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// ClusterArgs describe a whole cluster. Its settings mirror the stack key slipway:cluster, with the same defaults and checks.
// Give them in the typed fields, in Document, or both. Spec is the alternative for a program whose values are all plain.
type ClusterArgs struct {
	// `name` starts the name of every VM and node: lower-case letters, digits and inner hyphens. It and a pool's name have at most 49 characters together.
	Name string `setting:"name"`
	// `kubernetesVersion` is the version of the control plane, and of each pool that states none. It has the patch number, and must be the version of the image's kubeadm.
	KubernetesVersion pulumi.StringPtrInput `setting:"kubernetesVersion"`
	// `vcenter` says how to recognise vCenter. Its address and the account are the vsphere:* keys.
	VCenterTrust *TrustArgs `setting:"vcenter"`
	// `placement`, `image` and `network` are inherited by the control plane and by each pool. A key that they require can be left out here if the control plane and every pool state it.
	Placement *PlacementArgs `setting:"placement"`
	Image     *ImageArgs     `setting:"image"`
	Network   *NetworkArgs   `setting:"network"`
	// `failureDomains` are those over which each pool is spread, 16 at most.
	FailureDomains []FailureDomainArgs `setting:"failureDomains"`
	// `ipFamily` is the version of IP that the cluster has first. It defaults to ipv4.
	IPFamily IPFamily `setting:"ipFamily"`
	// `podSubnet` is the range of pods: a /8 to /24, of which each node takes a /24. It must not overlap `serviceSubnet` or a node's subnet, nor hold the endpoint, vCenter or a DNS server. Without IPv4 it has the sizes of `ipv6.podSubnet`.
	PodSubnet string `setting:"podSubnet"`
	// `serviceSubnet` is the range of services: a /12 to /28. It must avoid all that `podSubnet` must. Without IPv4 it has the sizes of `ipv6.serviceSubnet`.
	ServiceSubnet string `setting:"serviceSubnet"`
	// `ipv6` makes the cluster dual stack. It cannot be added or removed later.
	IPv6 *DualStackArgs `setting:"ipv6"`
	// `sshAuthorizedKeys` are public keys for people, one line each. Slipway never logs in.
	SSHAuthorizedKeys pulumi.StringArrayInput `setting:"sshAuthorizedKeys"`
	// `endpoint` is the API's stable address.
	Endpoint *EndpointArgs `setting:"endpoint"`
	// `controlPlane` describes the machines that run the API server and etcd. Every cluster needs the block, though it can be {}.
	ControlPlane *ControlPlaneArgs `setting:"controlPlane"`
	// `workerPools` are groups of identical workers, by name, 100 at most. Write {} for a pool with the defaults. None can be called cp, nor lb with the endpoint type haproxy.
	WorkerPools map[string]WorkerPoolArgs `setting:"workerPools"`
	// `cni` is the pod network: a preset, any Helm chart, or none.
	CNI *CNIArgs `setting:"cni"`
	// `bootstrap` governs the time between a VM's power-on and its node being Ready.
	Bootstrap *BootstrapArgs `setting:"bootstrap"`
	// `drain` governs how a node is emptied before it is removed.
	Drain *DrainArgs `setting:"drain"`
	// `gates` say what an update waits for before it drains a node that is Ready.
	Gates *GatesArgs `setting:"gates"`
	// `certificates` governs the kubeconfig's and the control plane's certificates.
	Certificates *CertificatesArgs `setting:"certificates"`
	// `maintenanceChannel` lets Slipway read a machine's logs and repair it through guestinfo.
	MaintenanceChannel *MaintenanceChannelArgs `setting:"maintenanceChannel"`
	// `backups` says where encrypted backups go. An upgrade then takes one first.
	Backups *BackupsArgs `setting:"backups"`
	// `proxy` is the way out for image pulls, packages and the user's commands. Its URLs may hold a password.
	Proxy *ProxyArgs `setting:"proxy"`
	// `trustedCAs` are PEM certificates for every machine's trust store. An entry may hold several.
	TrustedCAs pulumi.StringArrayInput `setting:"trustedCAs"`
	// `registries` are by the host in an image's name.
	Registries map[string]RegistryArgs `setting:"registries"`
	// `imageRepository` holds Kubernetes' own images. It is a host and a path with no scheme, and defaults to kubeadm's.
	ImageRepository pulumi.StringPtrInput `setting:"imageRepository"`
	// `addons` are Helm charts and manifests, installed once the nodes serve. A name is a DNS label of at most 53 characters, and names a chart's release.
	Addons map[string]AddonArgs `setting:"addons"`
	// `cloudProvider` is the vSphere cloud controller.
	CloudProvider *CloudProviderArgs `setting:"cloudProvider"`
	// `csi` is the vSphere storage driver.
	CSI *CSIArgs `setting:"csi"`
	// `serviceAccounts` governs the issuer in service account tokens.
	ServiceAccounts *ServiceAccountsArgs `setting:"serviceAccounts"`
	// `iam` lets service accounts assume roles in AWS.
	IAM *IAMArgs `setting:"iam"`
	// `remediation` replaces nodes that stay NotReady. Left out, only VMs that are gone are replaced.
	Remediation *RemediationArgs `setting:"remediation"`
	// `maintenanceWindow` is when `slipway watch` may start disruptive work that can wait. Left out, any time will do.
	MaintenanceWindow *MaintenanceWindowArgs `setting:"maintenanceWindow"`
	// `replace` names nodes to replace. A name that no longer exists is ignored.
	Replace []string `setting:"replace"`
	// `allowVolumeLoss` names the node-local volumes that may be destroyed with their machines: a PersistentVolume, a pod's hostPath, or pool/NAME for all of a pool's.
	AllowVolumeLoss []string `setting:"allowVolumeLoss"`
	// `restore` rebuilds a control plane from a backup. It needs sealed delivery.
	Restore *RestoreArgs `setting:"restore"`
	// `deletionProtection` makes a destroy fail before it removes anything, and keeps a pool that has nodes from being removed.
	DeletionProtection bool `setting:"deletionProtection"`
	// `files` are written as root's before any command runs. A pool's file wins over the cluster's of the same path.
	Files []FileArgs `setting:"files"`
	// `preKubeadmCommands` and `postKubeadmCommands` are scripts for sh, run as root, a pool's after the cluster's. One that fails, fails the join.
	PreKubeadmCommands  pulumi.StringArrayInput `setting:"preKubeadmCommands"`
	PostKubeadmCommands pulumi.StringArrayInput `setting:"postKubeadmCommands"`
	// `kubelet` has the kubelet's flags. A pool's wins over the cluster's of the same name. A value has no space, quote or backslash, which would not reach the kubelet whole.
	Kubelet *ProgramArgs `setting:"kubelet"`

	// Document has settings in the form of the stack key, whose values may be inputs. The typed fields are laid over it.
	Document Values `document:"true"`
	// Spec excludes the typed fields and Document.
	Spec Spec

	// VCenter and AWS say how to sign in. They come before a provider in the resource options, and the stack's keys.
	VCenter VCenter
	AWS     AWS
	// Driver serves the endpoint type custom.
	Driver EndpointDriver
	// Kubeconfig is an external control plane's, for one that the same program makes.
	Kubeconfig pulumi.StringInput
	Hooks      Hooks
	// SecretValues has no effect, since Helm values and manifests are always secret.
	SecretValues bool
}

// EndpointArgs describe the stable address of a cluster's API.
type EndpointArgs struct {
	// `type` says what serves the address. Of the blocks below, only the one of that name is allowed. With an external control plane it is disabled.
	Type EndpointType `setting:"type"`
	// `host` is a free address: in the control plane's subnet for kube-vip and keepalived, and in the balancers' for haproxy. For f5 it is any IPv4 address that no VM can get, and for external and custom any address or DNS name. A custom driver may choose it. The types aws and disabled have none.
	Host pulumi.StringPtrInput `setting:"host"`
	// `port` cannot differ from 6443 for kube-vip and keepalived.
	Port int `setting:"port"`
	// `extraNames` are further DNS names and addresses for the API server's certificate.
	ExtraNames pulumi.StringArrayInput `setting:"extraNames"`
	// `withdrawDelay` is how long a balancer of the types external and custom takes to notice that a control plane is about to leave, 1s to 10m. Left out, it is not told.
	WithdrawDelay pulumi.StringPtrInput `setting:"withdrawDelay"`
	// `kube-vip` holds the settings of the endpoint type kube-vip.
	KubeVIP *KubeVIPArgs `setting:"kube-vip"`
	// `keepalived` holds the settings of the endpoint type keepalived.
	Keepalived *KeepalivedArgs `setting:"keepalived"`
	// `haproxy` describes the pair of balancer VMs. They and the control plane need static addresses, and sealed delivery.
	HAProxy *HAProxyArgs `setting:"haproxy"`
	// `aws` describes the Network Load Balancers. Every pool needs `network.subnet`, also under DHCP. That of a pool behind a balancer lies in 10.0.0.0/8, 100.64.0.0/10, 172.16.0.0/12 or 192.168.0.0/16.
	AWS *AWSArgs `setting:"aws"`
	// `f5` says which BIG-IP serves the endpoint, through AS3.
	F5 *F5Args `setting:"f5"`

	// Foundation, in place of the settings above, is one that was given them.
	Foundation *Foundation
}

// ControlPlaneArgs describe the machines that run the API server and etcd.
type ControlPlaneArgs struct {
	// `schedulable` lets ordinary pods run on the control plane.
	Schedulable bool `setting:"schedulable"`
	// `antiAffinity` has DRS keep the control planes, and HAProxy's balancers, on distinct hosts. It defaults to true.
	AntiAffinity *bool `setting:"antiAffinity"`
	// `apiServer`, `controllerManager`, `scheduler` and `etcd` are the static pods. Their flags show in the cluster, so they cannot be encrypted. Put a secret in `files`, and give the flag its path.
	APIServer         *ComponentArgs `setting:"apiServer"`
	ControllerManager *ComponentArgs `setting:"controllerManager"`
	Scheduler         *ComponentArgs `setting:"scheduler"`
	Etcd              *ProgramArgs   `setting:"etcd"`
	// `etcdImageTag` is the tag of etcd's image, such as 3.6.11-0. It defaults to kubeadm's choice.
	EtcdImageTag pulumi.StringPtrInput `setting:"etcdImageTag"`
	// `audit` makes each API server write an audit log on its node. What is left out is chosen when a node is made, so that a new default replaces no machine.
	Audit *AuditArgs `setting:"audit"`
	// `oidc` lets people sign in with an identity provider's ID tokens. Its keys become flags, so only `ca` can be encrypted.
	OIDC *OIDCArgs `setting:"oidc"`
	// `external` is a control plane that something else runs. It excludes every other key of `controlPlane` and `endpoint`, and `restore`, `iam` and `serviceAccounts`. It cannot be added or removed later, nor lead to another cluster.
	External *ExternalArgs `setting:"external"`
	// `replicas` is the number of machines: 1, 3, 5 or 7 for the control plane, and 0 or more for a pool. A change adds or removes machines, and leaves the others alone.
	Replicas *int `setting:"replicas"`
	// `cpus` are each machine's: at most 768, and at least 2 for the control plane.
	CPUs pulumi.IntPtrInput `setting:"cpus"`
	// `memory` is each machine's, in multiples of 4Mi: at most 24Ti, and at least 2Gi for the control plane and 512Mi for a pool.
	Memory pulumi.StringPtrInput `setting:"memory"`
	// `disk` is the size of the first disk, in whole Gi: at most 62Ti, and no less than the image's.
	Disk pulumi.StringPtrInput `setting:"disk"`
	// `extraDisks` are attached blank, and deleted with the VM. A machine has ten at most.
	ExtraDisks []ExtraDiskArgs `setting:"extraDisks"`
	// `pciDevices` are passed through to each VM, 16 at most. Each is a vendor's and a device's ID, such as 10de:20b5.
	PCIDevices pulumi.StringArrayInput `setting:"pciDevices"`
	// Each is an adapter beside the first. It never has the default route.
	ExtraNetworks []ExtraNetworkArgs `setting:"extraNetworks"`
	// `placement`, `image` and `network` override the cluster's, key by key.
	Placement *PlacementArgs `setting:"placement"`
	Image     *ImageArgs     `setting:"image"`
	Network   *NetworkArgs   `setting:"network"`
	// `failureDomains` names those of the cluster's that the pool uses, in order. It defaults to all.
	FailureDomains []string `setting:"failureDomains"`
	// `labels` go on each node. The host name, OS, architecture and instance type cannot be set.
	Labels pulumi.StringMapInput `setting:"labels"`
	// `roles` each become the label node-role.kubernetes.io/<role>. A pool cannot take control-plane or master.
	Roles pulumi.StringArrayInput `setting:"roles"`
	// `taints` go on each node. One can also be written as key=value:NoSchedule. The cloud provider's own is refused.
	Taints []TaintArgs `setting:"taints"`
	// `files` are written as root's before any command runs. A pool's file wins over the cluster's of the same path.
	Files []FileArgs `setting:"files"`
	// `preKubeadmCommands` and `postKubeadmCommands` are scripts for sh, run as root, a pool's after the cluster's. One that fails, fails the join.
	PreKubeadmCommands  pulumi.StringArrayInput `setting:"preKubeadmCommands"`
	PostKubeadmCommands pulumi.StringArrayInput `setting:"postKubeadmCommands"`
	// `kubelet` has the kubelet's flags. A pool's wins over the cluster's of the same name. A value has no space, quote or backslash, which would not reach the kubelet whole.
	Kubelet *ProgramArgs `setting:"kubelet"`

	// Endpoint serves this control plane, and no other.
	Endpoint *Endpoint
	// Cluster has the cluster's name and version, and the other settings that are not the control plane's alone.
	Cluster *ClusterArgs
	// Foundation, in place of Cluster and the settings above, is one that was given them.
	Foundation *Foundation
}

// WorkerPoolArgs describe a group of identical workers.
type WorkerPoolArgs struct {
	// `autoscale` takes the place of `replicas`. The cluster autoscaler then sizes the pool, through `slipway watch`, and an update keeps the size that it finds.
	Autoscale *AutoscaleArgs `setting:"autoscale"`
	// `kubernetesVersion` lets the pool lag behind the control plane, by three minor releases at most, with an image of its own. It defaults to the cluster's. A downgrade is refused.
	KubernetesVersion pulumi.StringPtrInput `setting:"kubernetesVersion"`
	// `paused` keeps the pool's working machines as they are, whatever settings change. The pool still scales, and machines that are broken or named in `replace` are still replaced. A new machine always gets the present settings.
	Paused bool `setting:"paused"`
	// `maxSurge` is how many extra machines a roll may run. A stack file can also give a percentage, such as 25%.
	MaxSurge pulumi.IntPtrInput `setting:"maxSurge"`
	// `maxUnavailable` is how many machines a roll may delete before their successors exist. It defaults to 0, or to 1 if `maxSurge` is 0. The two cannot both be 0. A stack file can also give a percentage.
	MaxUnavailable pulumi.IntPtrInput `setting:"maxUnavailable"`
	// `maxSurgePercent` and `maxUnavailablePercent` take their place, as percentages of the pool's size. The first is rounded up and the second down. If both come to 0, one machine may be unavailable.
	MaxSurgePercent       pulumi.IntPtrInput `setting:"maxSurgePercent"`
	MaxUnavailablePercent pulumi.IntPtrInput `setting:"maxUnavailablePercent"`
	// `replicas` is the number of machines: 1, 3, 5 or 7 for the control plane, and 0 or more for a pool. A change adds or removes machines, and leaves the others alone.
	Replicas *int `setting:"replicas"`
	// `cpus` are each machine's: at most 768, and at least 2 for the control plane.
	CPUs pulumi.IntPtrInput `setting:"cpus"`
	// `memory` is each machine's, in multiples of 4Mi: at most 24Ti, and at least 2Gi for the control plane and 512Mi for a pool.
	Memory pulumi.StringPtrInput `setting:"memory"`
	// `disk` is the size of the first disk, in whole Gi: at most 62Ti, and no less than the image's.
	Disk pulumi.StringPtrInput `setting:"disk"`
	// `extraDisks` are attached blank, and deleted with the VM. A machine has ten at most.
	ExtraDisks []ExtraDiskArgs `setting:"extraDisks"`
	// `pciDevices` are passed through to each VM, 16 at most. Each is a vendor's and a device's ID, such as 10de:20b5.
	PCIDevices pulumi.StringArrayInput `setting:"pciDevices"`
	// Each is an adapter beside the first. It never has the default route.
	ExtraNetworks []ExtraNetworkArgs `setting:"extraNetworks"`
	// `placement`, `image` and `network` override the cluster's, key by key.
	Placement *PlacementArgs `setting:"placement"`
	Image     *ImageArgs     `setting:"image"`
	Network   *NetworkArgs   `setting:"network"`
	// `failureDomains` names those of the cluster's that the pool uses, in order. It defaults to all.
	FailureDomains []string `setting:"failureDomains"`
	// `labels` go on each node. The host name, OS, architecture and instance type cannot be set.
	Labels pulumi.StringMapInput `setting:"labels"`
	// `roles` each become the label node-role.kubernetes.io/<role>. A pool cannot take control-plane or master.
	Roles pulumi.StringArrayInput `setting:"roles"`
	// `taints` go on each node. One can also be written as key=value:NoSchedule. The cloud provider's own is refused.
	Taints []TaintArgs `setting:"taints"`
	// `files` are written as root's before any command runs. A pool's file wins over the cluster's of the same path.
	Files []FileArgs `setting:"files"`
	// `preKubeadmCommands` and `postKubeadmCommands` are scripts for sh, run as root, a pool's after the cluster's. One that fails, fails the join.
	PreKubeadmCommands  pulumi.StringArrayInput `setting:"preKubeadmCommands"`
	PostKubeadmCommands pulumi.StringArrayInput `setting:"postKubeadmCommands"`
	// `kubelet` has the kubelet's flags. A pool's wins over the cluster's of the same name. A value has no space, quote or backslash, which would not reach the kubelet whole.
	Kubelet *ProgramArgs `setting:"kubelet"`

	// Document has settings in the form of a pool in the stack key. The typed fields are laid over it.
	Document Values `document:"true"`

	// ControlPlane is the one to join, if this program declares it. The pool inherits its cluster's settings for nodes.
	ControlPlane *ControlPlane
	// Kubeconfig, in place of ControlPlane, is an administrator's of the cluster to join.
	Kubeconfig pulumi.StringInput
	// Name starts the name of each VM and node. It differs from the cluster's name, and cannot change.
	Name string
	// Pool follows Name in those names, and defaults to the resource's name. With no Name and no settings, it picks a
	// pool that ControlPlane's Foundation was given.
	Pool string
	// Cluster has the settings for nodes that are not a pool's own, such as registries, and the way to vCenter.
	Cluster *ClusterArgs
}

// TrustArgs are the settings under vcenter.
type TrustArgs struct {
	// `ca` has PEM certificates, in place of the system's. They outlast a renewal of vCenter's certificate.
	CA pulumi.StringPtrInput `setting:"ca"`
	// `thumbprint` is the SHA-256 or SHA-1 digest of vCenter's own certificate. It excludes `ca`.
	Thumbprint pulumi.StringPtrInput `setting:"thumbprint"`
}

// PlacementArgs are the settings under placement.
type PlacementArgs struct {
	// `datacenter` and `cluster`, the compute cluster, are required. With an OVA or a VMDK they default to the only one. Each object here is given by its inventory name, its path or its managed object ID.
	Datacenter pulumi.StringPtrInput `setting:"datacenter"`
	Cluster    pulumi.StringPtrInput `setting:"cluster"`
	// `resourcePool` defaults to the root pool of `cluster`.
	ResourcePool pulumi.StringPtrInput `setting:"resourcePool"`
	// `datastore` holds the VMs' files and disks. It is required.
	Datastore pulumi.StringPtrInput `setting:"datastore"`
	// `folder` must exist. It defaults to the datacenter's top VM folder.
	Folder pulumi.StringPtrInput `setting:"folder"`
	// `storagePolicy` is for the VMs and their disks. It defaults to the datastore's.
	StoragePolicy pulumi.StringPtrInput `setting:"storagePolicy"`
	// `tags` has a vSphere tag for each category. Both must exist. A pool's are merged over the cluster's.
	Tags pulumi.StringMapInput `setting:"tags"`
}

// ImageArgs are the settings under image.
type ImageArgs struct {
	// `template` is the VM template, or the VM, to clone. One of it, `library`, `ova` and `vmdk` is required.
	Template pulumi.StringPtrInput `setting:"template"`
	// `linkedClone` makes VMs share the template's disks. The template needs a snapshot, and must stay as long as they do. `disk` must be its size.
	LinkedClone *bool `setting:"linkedClone"`
	// `library` is a content library's name and its item's, with a slash between them.
	Library pulumi.StringPtrInput `setting:"library"`
	// `ova` is a path from the project's root, or an http or https URL.
	OVA pulumi.StringPtrInput `setting:"ova"`
	// `sha256` is the OVA's checksum, which plain http requires. With it, the same file from another place replaces no machine.
	SHA256 pulumi.StringPtrInput `setting:"sha256"`
	// `vmdk` is a disk on a standalone host, as in "[datastore1] images/node.vmdk".
	VMDK pulumi.StringPtrInput `setting:"vmdk"`
	// `firmware` is what a VMDK boots with, which it cannot say itself: bios or efi. It defaults to bios.
	Firmware pulumi.StringPtrInput `setting:"firmware"`
	// `format` is what the image reads at its first boot. It defaults to cloud-init.
	Format Format `setting:"format"`
	// `extension` adds Kubernetes to a Flatcar template.
	Extension *ExtensionArgs `setting:"extension"`
}

// ExtensionArgs are the settings under image.extension.
type ExtensionArgs struct {
	// `url` is where a new machine fetches it. It defaults to Flatcar's build for the pool's version of Kubernetes.
	URL pulumi.StringPtrInput `setting:"url"`
	// `sha256` is the file's digest, which each machine checks.
	SHA256 pulumi.StringPtrInput `setting:"sha256"`
}

// NetworkArgs are the settings under network.
type NetworkArgs struct {
	// `name` is the port group or segment. It is required.
	Name pulumi.StringPtrInput `setting:"name"`
	// `subnet` is a /8 to /30, and is required with `addresses`.
	Subnet string `setting:"subnet"`
	// `gateway` is inside `subnet`, and is required with `addresses`.
	Gateway pulumi.StringPtrInput `setting:"gateway"`
	// `dns` has the name servers' addresses. A machine with a static address has no others.
	DNS pulumi.StringArrayInput `setting:"dns"`
	// `addresses` is the pool of static addresses, inside `subnet`. Left out, VMs use DHCP. It must not cover the endpoint or vCenter. The gateway, the DNS servers and the subnet's first and last address are skipped. A machine is replaced if its address leaves the pool, or its pool changes to or from DHCP.
	Addresses pulumi.StringArrayInput `setting:"addresses"`
	// `dhcp` lets a pool use DHCP although the cluster has static addresses.
	DHCP bool `setting:"dhcp"`
	// `leasesReserved` states that a VM keeps its DHCP address for life. A control plane on DHCP requires it, because etcd breaks when a member's address changes.
	LeasesReserved bool `setting:"leasesReserved"`
	// `mtu` is the largest packet, 1280 to 9000 bytes. It defaults to the image's, or the lease's.
	MTU pulumi.IntPtrInput `setting:"mtu"`
	// `routes` are in addition to the default one.
	Routes []RouteArgs `setting:"routes"`
	// `searchDomains` complete short names. There are 29 at most, since Kubernetes adds three for a pod.
	SearchDomains pulumi.StringArrayInput `setting:"searchDomains"`
	// `ntp` has the time servers' names or addresses. It defaults to the image's.
	NTP pulumi.StringArrayInput `setting:"ntp"`
	// `ipv6` is the second family of a node's first adapter.
	IPv6 *IPv6Args `setting:"ipv6"`
}

// RouteArgs are the settings under network.routes[].
type RouteArgs struct {
	// `to` is the range, and `via` the router.
	To  string                `setting:"to"`
	Via pulumi.StringPtrInput `setting:"via"`
}

// IPv6Args are the settings under network.ipv6.
type IPv6Args struct {
	// `subnet` is the adapter's: a /32 to /126. Dual stack requires it.
	Subnet string `setting:"subnet"`
	// `gateway` is in the subnet, or link-local. Left out, the default route comes from router advertisements.
	Gateway pulumi.StringPtrInput `setting:"gateway"`
	// `addresses` is the pool of static addresses, which dual stack requires. A machine whose address leaves it is replaced.
	Addresses pulumi.StringArrayInput `setting:"addresses"`
	// Each leads to a range through a router in the subnet.
	Routes []RouteArgs `setting:"routes"`
}

// FailureDomainArgs are the settings under failureDomains[].
type FailureDomainArgs struct {
	// `name` and `region` become the labels topology.kubernetes.io/zone and /region.
	Name   string                `setting:"name"`
	Region pulumi.StringPtrInput `setting:"region"`
	// `placement` and `network` override the cluster's, key by key. A pool's override these.
	Placement *PlacementArgs `setting:"placement"`
	Network   *NetworkArgs   `setting:"network"`
}

// DualStackArgs are the settings under ipv6.
type DualStackArgs struct {
	// `podSubnet` is the IPv6 range of pods: a /48 to /64, of which each node takes a /64.
	PodSubnet string `setting:"podSubnet"`
	// `serviceSubnet` is the IPv6 range of services: a /108 to /124.
	ServiceSubnet string `setting:"serviceSubnet"`
}

// FileArgs are the settings under files[].
type FileArgs struct {
	// `path` is absolute, has no .. in it, and comes once in a list.
	Path pulumi.StringPtrInput `setting:"path"`
	// `content` is UTF-8 text, taken byte for byte.
	Content pulumi.StringPtrInput `setting:"content"`
	// `mode` is octal and in quotes, such as "0644". It defaults to "0600".
	Mode pulumi.StringPtrInput `setting:"mode"`
}

// ProgramArgs are the settings under kubelet.
type ProgramArgs struct {
	// `args` are flags by name, without their dashes. A value is one line, or a list.
	Args pulumi.StringMapInput `setting:"args"`
}

// KubeVIPArgs are the settings under endpoint.kube-vip.
type KubeVIPArgs struct {
	// `image` is a whole image name. It defaults to the release that Slipway pins, and a newer pin replaces no machine.
	Image pulumi.StringPtrInput `setting:"image"`
	// `lease` is how long the address waits for a holder that has gone silent, 3s to 1m. The holder gives it up if etcd stalls for two thirds of that. It defaults to 15s on a new control plane, and a newer default replaces no machine.
	Lease pulumi.StringPtrInput `setting:"lease"`
	// `lvs` makes the holder of the address spread connections over all API servers, with IPVS.
	LVS bool `setting:"lvs"`
}

// KeepalivedArgs are the settings under endpoint.keepalived.
type KeepalivedArgs struct {
	// `routerId` is the VRRP router ID, 1 to 255, unique on the subnet. It defaults to the last byte of the host address, or to 1 if that is 0.
	RouterID int `setting:"routerId"`
}

// HAProxyArgs are the settings under endpoint.haproxy.
type HAProxyArgs struct {
	// `cpus`, `memory` and `disk` are each balancer's: at least 1 CPU and 512Mi.
	CPUs   pulumi.IntPtrInput    `setting:"cpus"`
	Memory pulumi.StringPtrInput `setting:"memory"`
	Disk   pulumi.StringPtrInput `setting:"disk"`
	// `placement`, `image` and `network` override the cluster's, key by key.
	Placement *PlacementArgs `setting:"placement"`
	Image     *ImageArgs     `setting:"image"`
	Network   *NetworkArgs   `setting:"network"`
	// `failureDomains` names those of the cluster's that the pair uses. It defaults to the first two.
	FailureDomains []string `setting:"failureDomains"`
	// `routerId` is the VRRP router ID, 1 to 255, unique on the subnet. It defaults to the last byte of the host address, or to 1 if that is 0.
	RouterID int `setting:"routerId"`
}

// AWSArgs are the settings under endpoint.aws.
type AWSArgs struct {
	// `type` can only be network, or nlb. A classic balancer cannot reach VMs, and an application balancer ends TLS.
	Type string `setting:"type"`
	// `vpc` is the ID of the VPC that is connected to the nodes' network.
	VPC pulumi.StringPtrInput `setting:"vpc"`
	// `private` leaves the internet-facing balancer out.
	Private bool `setting:"private"`
	// `internal` serves the nodes, and is required.
	Internal *LoadBalancerArgs `setting:"internal"`
	// `external` serves everybody else. It is required, or refused with `private`.
	External *LoadBalancerArgs `setting:"external"`
	// `deployFrom` is the balancer that Slipway itself uses. It defaults to external, which then needs `ingress` or `securityGroups`, or to internal with `private`.
	DeployFrom Side `setting:"deployFrom"`
	// `crossZone` balances across zones.
	CrossZone *bool `setting:"crossZone"`
	// `healthCheck` paces the checks of every target.
	HealthCheck *HealthCheckArgs `setting:"healthCheck"`
	// `deregistrationDelay` is how long a node keeps serving after it was taken out of a balancer: whole seconds, 1h at most.
	DeregistrationDelay pulumi.StringPtrInput `setting:"deregistrationDelay"`
	// `dns` asks for Route 53 records, in hosted zones given by ID. The names cannot change.
	DNS *DNSArgs `setting:"dns"`
	// `tags` go on the balancers and all that belongs to them, 45 at most. No key is Name, or starts with aws: or slipway:.
	Tags pulumi.StringMapInput `setting:"tags"`
}

// LoadBalancerArgs are the settings under endpoint.aws.internal.
type LoadBalancerArgs struct {
	// `name` has at most 32 letters, digits and inner hyphens, and does not start with internal-. It defaults to a generated one.
	Name pulumi.StringPtrInput `setting:"name"`
	// `subnets` are IDs, at most one in each zone.
	Subnets pulumi.StringArrayInput `setting:"subnets"`
	// `ingress` says who may reach the API. No source comes twice. The internal balancer also admits the nodes' subnets.
	Ingress []IngressRuleArgs `setting:"ingress"`
	// `securityGroups` are the IDs of up to four further groups for the balancer.
	SecurityGroups pulumi.StringArrayInput `setting:"securityGroups"`
	// `preserveClientIP` shows the API servers each client's own address. It needs targets in the VPC, and is refused on the internal balancer, through which a control plane reaches itself.
	PreserveClientIP bool `setting:"preserveClientIP"`
	// `listeners` forward up to 49 further TCP ports. Changing one's `port`, `pool` or `targetPort`, or adding or removing its `healthPath`, replaces its target group, and that port does not answer until the new targets are registered.
	Listeners []ListenerArgs `setting:"listeners"`
}

// IngressRuleArgs are the settings under endpoint.aws.internal.ingress[].
type IngressRuleArgs struct {
	// `description` is shown in AWS.
	Description pulumi.StringPtrInput `setting:"description"`
	// `cidrs` are IPv4 ranges.
	CIDRs []string `setting:"cidrs"`
	// `securityGroups` are IDs. A rule has these or ranges.
	SecurityGroups pulumi.StringArrayInput `setting:"securityGroups"`
}

// ListenerArgs are the settings under endpoint.aws.internal.listeners[].
type ListenerArgs struct {
	// `port` is the balancer's. It is unique there, and not the API's.
	Port int `setting:"port"`
	// `pool` is a worker pool's name. It defaults to the control plane.
	Pool string `setting:"pool"`
	// `targetPort` is the nodes'. It defaults to `port`.
	TargetPort int `setting:"targetPort"`
	// `ingress` says who may connect. It defaults to those who may reach the API on this balancer.
	Ingress []IngressRuleArgs `setting:"ingress"`
	// `healthPath`, such as /healthz, makes the check an HTTP request, where it would only connect.
	HealthPath string `setting:"healthPath"`
	// `healthPort` is the port that is checked. It defaults to `targetPort`.
	HealthPort int `setting:"healthPort"`
	// `preserveClientIP` shows the targets each client's own address. It needs targets in the VPC.
	PreserveClientIP bool `setting:"preserveClientIP"`
	// `proxyProtocol` sends the client's address in a version 2 header, which works outside the VPC too.
	ProxyProtocol bool `setting:"proxyProtocol"`
}

// HealthCheckArgs are the settings under endpoint.aws.healthCheck.
type HealthCheckArgs struct {
	// `interval` is the time between two checks: whole seconds, 5s to 5m.
	Interval pulumi.StringPtrInput `setting:"interval"`
	// `timeout` is how long one check may take: whole seconds, 2s to 2m, and no longer than `interval`.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
	// `healthyThreshold` and `unhealthyThreshold` are how many checks in a row change a target's state, 2 to 10.
	HealthyThreshold   pulumi.IntPtrInput `setting:"healthyThreshold"`
	UnhealthyThreshold pulumi.IntPtrInput `setting:"unhealthyThreshold"`
}

// DNSArgs are the settings under endpoint.aws.dns.
type DNSArgs struct {
	// `domain` is what api and api-int are put in front of.
	Domain pulumi.StringPtrInput `setting:"domain"`
	// `apiZone` gets api, for the balancer that the kubeconfig names. It or `internalZone` is required. Whether it is set is fixed, and the ID can change.
	APIZone pulumi.StringPtrInput `setting:"apiZone"`
	// `internalZone` gets api-int, for the internal balancer. Whether it is set is fixed, and the ID can change.
	InternalZone pulumi.StringPtrInput `setting:"internalZone"`
}

// F5Args are the settings under endpoint.f5.
type F5Args struct {
	// `server` is the management address: a host, with or without a port, or an https URL. If it comes to lead to another device, the tenant is declared there, and stays on the old one.
	Server pulumi.StringPtrInput `setting:"server"`
	// `user` and `password` default to the variables BIGIP_USER and BIGIP_PASSWORD.
	User     pulumi.StringPtrInput `setting:"user"`
	Password pulumi.StringPtrInput `setting:"password"`
	// `loginProvider` names the authentication source.
	LoginProvider pulumi.StringPtrInput `setting:"loginProvider"`
	// `ca` is the PEM certificate that the management certificate is checked against, in place of the system's.
	CA pulumi.StringPtrInput `setting:"ca"`
	// `allowUnverifiedSsl` skips the check of the management certificate. It excludes `ca`.
	AllowUnverifiedSSL bool `setting:"allowUnverifiedSsl"`
	// `tenant` is an AS3 tenant for this cluster alone: a letter, then letters, digits, - and _, and not Common. It defaults to slipway-<name>.
	Tenant string `setting:"tenant"`
	// `syncGroup` is the device group, such as /Common/failover, to which each change is copied.
	SyncGroup pulumi.StringPtrInput `setting:"syncGroup"`
	// `timeout` is how long one declaration may take, 1h at most.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
}

// ExtraDiskArgs are the settings under controlPlane.extraDisks[].
type ExtraDiskArgs struct {
	// `size` is in whole Gi.
	Size pulumi.StringPtrInput `setting:"size"`
}

// ExtraNetworkArgs are the settings under controlPlane.extraNetworks[].
type ExtraNetworkArgs struct {
	// `name` is the port group or segment.
	Name pulumi.StringPtrInput `setting:"name"`
	// `subnet` is required with `addresses`. It must not overlap another of the machine's, nor the pods' or the services'.
	Subnet string `setting:"subnet"`
	// `addresses` is the pool of static IPv4 addresses. Left out, the adapter uses DHCP. A machine is replaced if its address leaves the pool, or the adapter changes to or from DHCP.
	Addresses pulumi.StringArrayInput `setting:"addresses"`
	// `noAddress` only brings the link up, for pods that attach to it.
	NoAddress bool `setting:"noAddress"`
	// `mtu` is the largest packet, 1280 to 9000 bytes.
	MTU pulumi.IntPtrInput `setting:"mtu"`
	// Each leads to a range through a router in the subnet.
	Routes []RouteArgs `setting:"routes"`
}

// TaintArgs are the settings under controlPlane.taints[].
type TaintArgs struct {
	// `key` and `value` are what a toleration matches.
	Key   pulumi.StringPtrInput `setting:"key"`
	Value pulumi.StringPtrInput `setting:"value"`
	// `effect` is NoSchedule, PreferNoSchedule or NoExecute.
	Effect pulumi.StringPtrInput `setting:"effect"`
}

// ComponentArgs are the settings under controlPlane.apiServer.
type ComponentArgs struct {
	// Each shows a directory or a file of the node to a component, at the same path.
	Mounts []MountArgs `setting:"mounts"`
	// `args` are flags by name, without their dashes. A value is one line, or a list.
	Args pulumi.StringMapInput `setting:"args"`
}

// MountArgs are the settings under controlPlane.apiServer.mounts[].
type MountArgs struct {
	// `path` is absolute.
	Path pulumi.StringPtrInput `setting:"path"`
	// `writable` lets the component write there.
	Writable bool `setting:"writable"`
}

// AuditArgs are the settings under controlPlane.audit.
type AuditArgs struct {
	// `policy` is an audit policy's rules and omitStages. It defaults to one that records who did what, and no content.
	Policy pulumi.MapInput `setting:"policy"`
	// `maxAge` is how many days a rotated log is kept, 3650 at most. It defaults to 30.
	MaxAge pulumi.IntPtrInput `setting:"maxAge"`
	// `maxBackups` is how many rotated logs are kept, 1000 at most. It defaults to 10.
	MaxBackups pulumi.IntPtrInput `setting:"maxBackups"`
	// `maxSize` is the size at which a log is rotated, in whole Mi, 10Gi at most. It defaults to 100Mi.
	MaxSize pulumi.StringPtrInput `setting:"maxSize"`
}

// OIDCArgs are the settings under controlPlane.oidc.
type OIDCArgs struct {
	// `issuer` is the identity provider's https URL, as its tokens have it. The API servers must reach it without a proxy.
	Issuer pulumi.StringPtrInput `setting:"issuer"`
	// `clientId` is the audience that a token must have.
	ClientID pulumi.StringPtrInput `setting:"clientId"`
	// `usernameClaim` holds the user's name. It defaults to sub.
	UsernameClaim pulumi.StringPtrInput `setting:"usernameClaim"`
	// `groupsClaim` holds the user's groups. Without it, a user is in none of the provider's.
	GroupsClaim pulumi.StringPtrInput `setting:"groupsClaim"`
	// `prefix` goes before each user's and group's name, so that no token can claim one of Kubernetes' own. It cannot start with system: or kubeadm:, or be the start of either.
	Prefix pulumi.StringPtrInput `setting:"prefix"`
	// `ca` is the PEM certificate of the issuer's authority, in place of the system's.
	CA pulumi.StringPtrInput `setting:"ca"`
}

// ExternalArgs are the settings under controlPlane.external.
type ExternalArgs struct {
	// `kubeconfig` is an administrator's. It or `stack` is required.
	Kubeconfig pulumi.StringPtrInput `setting:"kubeconfig"`
	// `stack` is the Pulumi stack that exports the kubeconfig, as organization/project/stack.
	Stack string `setting:"stack"`
	// `output` is the name of that export. It defaults to kubeconfig.
	Output string `setting:"output"`
	// `timeout` is how long to wait for the API before the first node joins, 1d at most.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
}

// AutoscaleArgs are the settings under workerPools.<name>.autoscale.
type AutoscaleArgs struct {
	// `min` is the fewest machines, and the size of a new pool. It defaults to 0.
	Min int `setting:"min"`
	// `max` is the most machines. Addresses and limits must allow for that many. Lowering it shrinks a pool that is larger.
	Max int `setting:"max"`
}

// CNIArgs are the settings under cni.
type CNIArgs struct {
	// `type` is a preset, any Helm chart, or none. With an external control plane it is none unless it is stated. A live cluster's changes only with `changeFrom`.
	Type CNIType `setting:"type"`
	// `cilium` adjusts a built-in chart.
	Cilium *PresetArgs `setting:"cilium"`
	// `calico` adjusts a built-in chart.
	Calico *PresetArgs `setting:"calico"`
	// `flannel` adjusts a built-in chart.
	Flannel *PresetArgs `setting:"flannel"`
	// `chart` is a Helm chart.
	Chart *ChartArgs `setting:"chart"`
	// `changeFrom` is the type that a live cluster's pod network may be switched from. Its running pods lose their network.
	ChangeFrom CNIType `setting:"changeFrom"`
}

// PresetArgs are the settings under cni.cilium.
type PresetArgs struct {
	// `repository` replaces the chart's own. It is an http, https or oci URL.
	Repository pulumi.StringPtrInput `setting:"repository"`
	// `version` is the chart's. Left out, a new cluster gets one that fits its Kubernetes, and a live one keeps its own.
	Version pulumi.StringPtrInput `setting:"version"`
	// `values` are merged over the preset's.
	Values pulumi.MapInput `setting:"values"`
	// `changePortFrom` is the UDP port that a live cluster's tunnels may be moved from. Pods on different nodes are cut off meanwhile.
	ChangePortFrom pulumi.IntPtrInput `setting:"changePortFrom"`
}

// ChartArgs are the settings under cni.chart.
type ChartArgs struct {
	// `name` is a chart in `repository`, an oci:// reference, or a path from the project's root.
	Name pulumi.StringPtrInput `setting:"name"`
	// `repository` is an http or https URL.
	Repository pulumi.StringPtrInput `setting:"repository"`
	// `version` is a version or a range. Left out, the newest is installed, and later updates keep it.
	Version pulumi.StringPtrInput `setting:"version"`
	// `namespace` defaults to kube-system for the pod network, and to an add-on's name.
	Namespace string `setting:"namespace"`
	// `values` are given to Helm.
	Values pulumi.MapInput `setting:"values"`
}

// BootstrapArgs are the settings under bootstrap.
type BootstrapArgs struct {
	// `delivery` says how a node's secrets travel through guestinfo. With sealed they are encrypted for a key that the VM makes. With plain they are readable in vCenter until the node has joined, and in its events perhaps for longer; that is for sites where keys set by the guest cannot be read.
	Delivery Delivery `setting:"delivery"`
	// `timeout` is how long one node may take to boot, join and be seen to work, 1d at most.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
	// `concurrentClones` is how many workers' VMs are made at a time in all pools together, 1 to 1000. Control planes and balancers do not wait for them.
	ConcurrentClones pulumi.IntPtrInput `setting:"concurrentClones"`
	// `skipNetworkCheck` takes a Ready node's pod network on trust, at a join and in `slipway status`. It is for a cluster whose policies forbid the pod that tries it.
	SkipNetworkCheck bool `setting:"skipNetworkCheck"`
}

// DrainArgs are the settings under drain.
type DrainArgs struct {
	// `timeout` is how long one node's drain may take, 7d at most.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
	// `force` deletes the pods that remain at the timeout, whatever their disruption budgets say.
	Force bool `setting:"force"`
}

// GatesArgs are the settings under gates.
type GatesArgs struct {
	// `settle` is how long to wait after one node has been replaced or removed, before the next is drained, 1d at most. With `conditions` it defaults to 90s, since an object's status lags, and 0s turns that off. With a time above zero, or with `conditions`, the cluster drains one node at a time.
	Settle pulumi.StringPtrInput `setting:"settle"`
	// `timeout` is how long one node may wait at the gates, beyond `settle`, before the update fails. It defaults to 15m, and is 7d at most.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
	// `skipWorkloadCheck` drains the next node without waiting until the workloads that earlier drains evicted are available again.
	SkipWorkloadCheck bool `setting:"skipWorkloadCheck"`
	// `conditions` must all hold before each drain, 32 at most.
	Conditions []GateConditionArgs `setting:"conditions"`
}

// GateConditionArgs are the settings under gates.conditions[].
type GateConditionArgs struct {
	// `apiVersion` is that of the objects, such as apps/v1.
	APIVersion pulumi.StringPtrInput `setting:"apiVersion"`
	// `kind` is that of the objects, such as Deployment.
	Kind pulumi.StringPtrInput `setting:"kind"`
	// `namespace` is where to look. Left out, it is everywhere.
	Namespace pulumi.StringPtrInput `setting:"namespace"`
	// `name` picks one object. Without it and `selector`, all of the kind must pass.
	Name pulumi.StringPtrInput `setting:"name"`
	// `selector` picks objects by their labels, as kubectl's --selector does.
	Selector pulumi.StringPtrInput `setting:"selector"`
	// `condition` is the type of an entry of status.conditions, such as Ready. It or `jsonPath` is required.
	Condition pulumi.StringPtrInput `setting:"condition"`
	// `jsonPath` leads to a field, or to several, in kubectl's syntax, such as .status.phase. The braces may be left out.
	JSONPath pulumi.StringPtrInput `setting:"jsonPath"`
	// `values` are those that pass, in upper or lower case. `jsonPath` requires them. For `condition` they are statuses, and default to True.
	Values pulumi.StringArrayInput `setting:"values"`
}

// CertificatesArgs are the settings under certificates.
type CertificatesArgs struct {
	// `validity` is how long new ones last, 1m to 3650d.
	Validity pulumi.StringPtrInput `setting:"validity"`
	// `renewBefore` is how long before expiry an update renews them. It is less than `validity`.
	RenewBefore pulumi.StringPtrInput `setting:"renewBefore"`
}

// MaintenanceChannelArgs are the settings under maintenanceChannel.
type MaintenanceChannelArgs struct {
	// `disabled` leaves the agent out of new machines, and the next update removes it from those that have it.
	Disabled bool `setting:"disabled"`
}

// BackupsArgs are the settings under backups.
type BackupsArgs struct {
	// `url` is a directory, or a bucket as s3://BUCKET/PREFIX, which takes the parameters endpoint, region, profile and use_path_style. A relative directory starts at the project's.
	URL pulumi.StringPtrInput `setting:"url"`
	// `recipients` are age or SSH public keys. The private key of any one of them opens a backup.
	Recipients pulumi.StringArrayInput `setting:"recipients"`
	// `every` is how often `slipway watch` takes a backup, 1m to 365d. Left out, it takes none. With it, URL cannot be a relative path.
	Every pulumi.StringPtrInput `setting:"every"`
	// `keep` is how many of the newest backups stay, 1 to 10000. Those taken before an upgrade are counted apart, and so are those of an etcd without a quorum.
	Keep pulumi.IntPtrInput `setting:"keep"`
	// `keepDaily` also keeps the last backup of each of that many days that have one, 0 to 3650, so that many backups in a short time do not push out all the older ones.
	KeepDaily pulumi.IntPtrInput `setting:"keepDaily"`
	// `accessKey` and `secretKey` are the bucket's credentials. They default to those that AWS's own tools would use.
	AccessKey pulumi.StringPtrInput `setting:"accessKey"`
	SecretKey pulumi.StringPtrInput `setting:"secretKey"`
	// `ca` is the PEM certificate that the bucket's endpoint is checked against, in place of the system's.
	CA pulumi.StringPtrInput `setting:"ca"`
}

// ProxyArgs are the settings under proxy.
type ProxyArgs struct {
	// `http` is the proxy's URL, with no path. It may hold a user and a password, percent-encoded.
	HTTP pulumi.StringPtrInput `setting:"http"`
	// `https` is the proxy for https URLs. It defaults to the other. One of the two is required.
	HTTPS pulumi.StringPtrInput `setting:"https"`
	// `noProxy` adds hosts, domains and CIDRs to the cluster's own.
	NoProxy pulumi.StringArrayInput `setting:"noProxy"`
}

// RegistryArgs are the settings under registries.<name>.
type RegistryArgs struct {
	// `mirror` is a URL that is asked in the registry's place. A path in it takes the place of /v2.
	Mirror pulumi.StringPtrInput `setting:"mirror"`
	// `username` and `password` are the mirror's, or without one the registry's. Give both or neither.
	Username pulumi.StringPtrInput `setting:"username"`
	Password pulumi.StringPtrInput `setting:"password"`
	// `ca` is a PEM certificate that is trusted for that mirror or registry alone.
	CA pulumi.StringPtrInput `setting:"ca"`
}

// AddonArgs are the settings under addons.<name>.
type AddonArgs struct {
	// `chart` is a Helm chart. It or `manifest` is required.
	Chart *ChartArgs `setting:"chart"`
	// `manifest` is the text of Kubernetes objects in YAML or JSON, not a path or a URL.
	Manifest string `setting:"manifest"`
	// `after` names the add-ons that must be ready first. Without it, they are installed side by side.
	After []string `setting:"after"`
}

// CloudProviderArgs are the settings under cloudProvider.
type CloudProviderArgs struct {
	// `mode` says where the controller runs. It defaults to none. A move between the other two replaces no machine.
	Mode CloudMode `setting:"mode"`
	// `image` is a whole image name. It defaults to the release that goes with the cluster's Kubernetes.
	Image pulumi.StringPtrInput `setting:"image"`
	// `management` is the cluster that runs the controller in the mode external.
	Management *ManagementArgs `setting:"management"`
	// `user` and `password` are the program's own, and not those that Slipway logs in with. Both are required where it runs.
	User     pulumi.StringPtrInput `setting:"user"`
	Password pulumi.StringPtrInput `setting:"password"`
}

// ManagementArgs are the settings under cloudProvider.management.
type ManagementArgs struct {
	// `kubeconfig` is the text of that cluster's kubeconfig. It or `stack` is required.
	Kubeconfig pulumi.StringPtrInput `setting:"kubeconfig"`
	// `stack` is the Pulumi stack that exports the kubeconfig, as organization/project/stack.
	Stack string `setting:"stack"`
	// `output` is the name of that export. It defaults to kubeconfig.
	Output string `setting:"output"`
	// `namespace` must exist, since Slipway neither makes nor deletes it. It defaults to kube-system.
	Namespace string `setting:"namespace"`
}

// CSIArgs are the settings under csi.
type CSIArgs struct {
	// `storageClass` is the class that comes with the driver.
	StorageClass *StorageClassArgs `setting:"storageClass"`
	// `topologyCategories` are up to five vSphere tag categories that tell which nodes can reach which datastores. They are needed if no datastore is shared by all nodes.
	TopologyCategories pulumi.StringArrayInput `setting:"topologyCategories"`
	// `images` replace the pinned images of the driver and its sidecars.
	Images *CSIImagesArgs `setting:"images"`
	// `user` and `password` are the program's own, and not those that Slipway logs in with. Both are required where it runs.
	User     pulumi.StringPtrInput `setting:"user"`
	Password pulumi.StringPtrInput `setting:"password"`
}

// StorageClassArgs are the settings under csi.storageClass.
type StorageClassArgs struct {
	// `name` is what a claim asks for.
	Name string `setting:"name"`
	// `default` makes it the class of claims that name none.
	Default *bool `setting:"default"`
	// `storagePolicy` is a policy's name. With neither it nor `datastoreUrl`, any datastore that the nodes share is used.
	StoragePolicy pulumi.StringPtrInput `setting:"storagePolicy"`
	// `datastoreUrl` has the form ds:///vmfs/volumes/<id>/.
	DatastoreURL pulumi.StringPtrInput `setting:"datastoreUrl"`
}

// CSIImagesArgs are the settings under csi.images.
type CSIImagesArgs struct {
	// `driver` and `syncer` are whole image names, for the driver's own programs.
	Driver pulumi.StringPtrInput `setting:"driver"`
	Syncer pulumi.StringPtrInput `setting:"syncer"`
	// `provisioner`, `attacher`, `resizer` and `snapshotter` are for the controller's sidecars.
	Provisioner pulumi.StringPtrInput `setting:"provisioner"`
	Attacher    pulumi.StringPtrInput `setting:"attacher"`
	Resizer     pulumi.StringPtrInput `setting:"resizer"`
	Snapshotter pulumi.StringPtrInput `setting:"snapshotter"`
	// `registrar` and `livenessProbe` are for the sidecars on each node.
	Registrar     pulumi.StringPtrInput `setting:"registrar"`
	LivenessProbe pulumi.StringPtrInput `setting:"livenessProbe"`
}

// ServiceAccountsArgs are the settings under serviceAccounts.
type ServiceAccountsArgs struct {
	// `issuer` is an https URL that serves the discovery documents, with no query, fragment, space or comma. It defaults to kubeadm's, and the block `iam` takes its place. A live cluster takes two updates: add the new one to `alsoAccept`, then switch to it and keep the old one there.
	Issuer pulumi.StringPtrInput `setting:"issuer"`
	// `alsoAccept` lists further issuers whose tokens are accepted. kubeadm's always is.
	AlsoAccept pulumi.StringArrayInput `setting:"alsoAccept"`
}

// IAMArgs are the settings under iam.
type IAMArgs struct {
	// `bucket` is a new bucket's name, without dots. It holds two public documents. The name is part of the token issuer's, so a change takes two updates, as one of `serviceAccounts.issuer` does.
	Bucket string `setting:"bucket"`
	// Each is named <cluster>-<key> in AWS, in 64 characters at most.
	Roles map[string]IAMRoleArgs `setting:"roles"`
	// `tags` go on the bucket, the OIDC provider and the roles, with the limits of `endpoint.aws.tags`.
	Tags pulumi.StringMapInput `setting:"tags"`
}

// IAMRoleArgs are the settings under iam.roles.<name>.
type IAMRoleArgs struct {
	// `serviceAccounts` may assume the role. Each is namespace/name, without wildcards.
	ServiceAccounts pulumi.StringArrayInput `setting:"serviceAccounts"`
	// `policies` are the ARNs of managed policies.
	Policies pulumi.StringArrayInput `setting:"policies"`
	// `policy` is an inline policy document with a Statement. Put its Version in quotes.
	Policy pulumi.MapInput `setting:"policy"`
	// `permissionsBoundary` is the ARN of a managed policy.
	PermissionsBoundary pulumi.StringPtrInput `setting:"permissionsBoundary"`
}

// RemediationArgs are the settings under remediation.
type RemediationArgs struct {
	// `notReadyFor` is how long a node must have been NotReady before an update replaces it, 365d at most. It defaults to 10m if the block has another key.
	NotReadyFor pulumi.StringPtrInput `setting:"notReadyFor"`
	// `maxUnhealthy` stops the update when more nodes than this are NotReady, since the cause is then unlikely to be the nodes.
	MaxUnhealthy pulumi.IntPtrInput `setting:"maxUnhealthy"`
	// `maxPerHour` is the most machines that `slipway watch` sets out to replace in any hour, 1 to 100. It defaults to 3.
	MaxPerHour pulumi.IntPtrInput `setting:"maxPerHour"`
}

// MaintenanceWindowArgs are the settings under maintenanceWindow.
type MaintenanceWindowArgs struct {
	// `days` are those on which it opens, such as Sat, Sunday, Mon-Fri or weekends. It defaults to every day.
	Days pulumi.StringArrayInput `setting:"days"`
	// `start` is the time of day at which it opens, such as 22:30 or 2am.
	Start pulumi.StringPtrInput `setting:"start"`
	// `duration` is how long it stays open, 10m to 7d. It may run past midnight.
	Duration pulumi.StringPtrInput `setting:"duration"`
	// `timeZone` is a name such as Europe/Berlin, whose daylight saving time it follows. It defaults to UTC.
	TimeZone pulumi.StringPtrInput `setting:"timeZone"`
}

// RestoreArgs are the settings under restore.
type RestoreArgs struct {
	// `snapshot` is the path of a file that `slipway backup` wrote, or of a copy of an etcd member's database. An encrypted backup may also be named by its URL in a bucket.
	Snapshot string `setting:"snapshot"`
	// `identityFile` is the path of the age key that opens `snapshot`, if that is an encrypted backup.
	IdentityFile string `setting:"identityFile"`
	// `setAside` names the control plane VMs that are left, which must be powered off. Each is kept, with no network adapter and under another name.
	SetAside []string `setting:"setAside"`
}
