// Code generated from internal/config/spec by `go test ./internal/config/schema -update`. DO NOT EDIT.

package components

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// ClusterArgs describe a whole cluster. Its settings mirror the stack key slipway:cluster, with the same defaults and checks.
// Give them in the typed fields, in Document, or both. Spec is the alternative for a program whose values are all plain.
type ClusterArgs struct {
	// `name` starts the name of every VM and node. It cannot change.
	Name string `setting:"name"`
	// `kubernetesVersion` is the version of the control plane, and of each pool that states none.
	KubernetesVersion pulumi.StringPtrInput `setting:"kubernetesVersion"`
	// `vcenter` says how to recognise vCenter. Its address and the account are the vsphere:* keys.
	VCenterTrust *TrustArgs `setting:"vcenter"`
	// `placement`, `image` and `network` are inherited by the control plane and by each pool.
	Placement *PlacementArgs `setting:"placement"`
	// `placement`, `image` and `network` are inherited by the control plane and by each pool.
	Image *ImageArgs `setting:"image"`
	// `placement`, `image` and `network` are inherited by the control plane and by each pool.
	Network *NetworkArgs `setting:"network"`
	// `failureDomains` are those over which each pool is spread.
	FailureDomains []FailureDomainArgs `setting:"failureDomains"`
	// `ipFamily` is the version of IP that the cluster has first. It cannot change.
	IPFamily IPFamily `setting:"ipFamily"`
	// `podSubnet` and `serviceSubnet` are the ranges of pods and services. They cannot change.
	PodSubnet string `setting:"podSubnet"`
	// `podSubnet` and `serviceSubnet` are the ranges of pods and services. They cannot change.
	ServiceSubnet string `setting:"serviceSubnet"`
	// `ipv6` makes the cluster dual stack. It cannot change.
	IPv6 *DualStackArgs `setting:"ipv6"`
	// `sshAuthorizedKeys` are for people. Slipway never logs in.
	SSHAuthorizedKeys pulumi.StringArrayInput `setting:"sshAuthorizedKeys"`
	// `endpoint` is the API's stable address. `type`, `host` and `port` cannot change.
	Endpoint *EndpointArgs `setting:"endpoint"`
	// `controlPlane` describes the machines that run the API server and etcd. Every cluster needs the block.
	ControlPlane *ControlPlaneArgs `setting:"controlPlane"`
	// Each describes a group of identical workers.
	WorkerPools map[string]WorkerPoolArgs `setting:"workerPools"`
	// `cni` is the pod network: a preset, any Helm chart, or none.
	CNI *CNIArgs `setting:"cni"`
	// `bootstrap` governs the time between a VM's power-on and its node being Ready.
	Bootstrap *BootstrapArgs `setting:"bootstrap"`
	// `drain` governs how a node is emptied before it is removed.
	Drain *DrainArgs `setting:"drain"`
	// `certificates` governs the kubeconfig's and the control plane's certificates.
	Certificates *CertificatesArgs `setting:"certificates"`
	// `proxy` is the way out for image pulls, packages and the user's commands. Its URLs may hold a password.
	Proxy *ProxyArgs `setting:"proxy"`
	// `trustedCAs` are PEM certificates for every machine's trust store.
	TrustedCAs pulumi.StringArrayInput `setting:"trustedCAs"`
	// `registries` are by the host in an image's name.
	Registries map[string]RegistryArgs `setting:"registries"`
	// `imageRepository` holds Kubernetes' own images.
	ImageRepository pulumi.StringPtrInput `setting:"imageRepository"`
	// Each is a Helm chart or a manifest, installed once the nodes serve.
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
	// `replace` names nodes to replace. A name that no longer exists is ignored.
	Replace []string `setting:"replace"`
	// `allowVolumeLoss` names the node-local volumes that may be destroyed with their machines: a PersistentVolume, a pod's hostPath, or pool/NAME for all of a pool's.
	AllowVolumeLoss []string `setting:"allowVolumeLoss"`
	// `restore` rebuilds a control plane from a backup.
	Restore *RestoreArgs `setting:"restore"`
	// `deletionProtection` makes `pulumi destroy` fail before it removes anything, and keeps a pool that has nodes from being removed.
	DeletionProtection bool `setting:"deletionProtection"`
	// Each is written as root's before any command runs.
	Files []FileArgs `setting:"files"`
	// `preKubeadmCommands` and `postKubeadmCommands` are scripts for sh, run as root. One that fails, fails the join.
	PreKubeadmCommands pulumi.StringArrayInput `setting:"preKubeadmCommands"`
	// `preKubeadmCommands` and `postKubeadmCommands` are scripts for sh, run as root. One that fails, fails the join.
	PostKubeadmCommands pulumi.StringArrayInput `setting:"postKubeadmCommands"`
	// `kubelet` holds flags by name, without their dashes.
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
	// `type` says what serves the API's stable address.
	Type EndpointType `setting:"type"`
	// `host` is an address, or for the types external and custom also a DNS name. The type aws has none.
	Host pulumi.StringPtrInput `setting:"host"`
	// `port` cannot differ from 6443 where the control plane holds the address.
	Port int `setting:"port"`
	// `extraNames` are further DNS names and addresses for the API server's certificate.
	ExtraNames pulumi.StringArrayInput `setting:"extraNames"`
	// `withdrawDelay` is how long a balancer of the types external and custom takes to notice that a control plane is about to leave. Left out, it is not told.
	WithdrawDelay pulumi.StringPtrInput `setting:"withdrawDelay"`
	// `kube-vip` holds the settings of the endpoint type kube-vip.
	KubeVIP *KubeVIPArgs `setting:"kube-vip"`
	// `keepalived` holds the settings of the endpoint type keepalived.
	Keepalived *KeepalivedArgs `setting:"keepalived"`
	// `haproxy` describes the pair of balancer VMs.
	HAProxy *HAProxyArgs `setting:"haproxy"`
	// `aws` describes the Network Load Balancers of the endpoint type aws.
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
	// `antiAffinity`, unless false, has DRS keep the machines on distinct hosts.
	AntiAffinity *bool `setting:"antiAffinity"`
	// `apiServer` is one of the control plane's static pods.
	APIServer *ComponentArgs `setting:"apiServer"`
	// `controllerManager` is one of the control plane's static pods.
	ControllerManager *ComponentArgs `setting:"controllerManager"`
	// `scheduler` is one of the control plane's static pods.
	Scheduler *ComponentArgs `setting:"scheduler"`
	// `etcd` holds flags by name, without their dashes.
	Etcd *ProgramArgs `setting:"etcd"`
	// `etcdImageTag` replaces the tag of etcd's image that kubeadm would choose, such as 3.6.11-0.
	EtcdImageTag pulumi.StringPtrInput `setting:"etcdImageTag"`
	// `audit` makes each API server write an audit log on its node. What is left out is chosen when a node is made, so that a new default replaces no machine.
	Audit *AuditArgs `setting:"audit"`
	// `oidc` lets people sign in with an identity provider's ID tokens.
	OIDC *OIDCArgs `setting:"oidc"`
	// `external` is a control plane that something else runs. It excludes every other setting here.
	External *ExternalArgs `setting:"external"`
	// `replicas` is the number of machines.
	Replicas *int `setting:"replicas"`
	// `cpus` and `memory` are each machine's.
	CPUs pulumi.IntPtrInput `setting:"cpus"`
	// `cpus` and `memory` are each machine's.
	Memory pulumi.StringPtrInput `setting:"memory"`
	// `disk` is the size of the first disk. It cannot be less than the template's.
	Disk pulumi.StringPtrInput `setting:"disk"`
	// `extraDisks` are attached blank, and deleted with the VM.
	ExtraDisks []ExtraDiskArgs `setting:"extraDisks"`
	// `pciDevices` are passed through to each VM. Each is a vendor's and a device's ID, such as 10de:20b5.
	PCIDevices pulumi.StringArrayInput `setting:"pciDevices"`
	// Each is an adapter beside the first. It never has the default route.
	ExtraNetworks []ExtraNetworkArgs `setting:"extraNetworks"`
	// `placement`, `image` and `network` override the cluster's, field by field.
	Placement *PlacementArgs `setting:"placement"`
	// `placement`, `image` and `network` override the cluster's, field by field.
	Image *ImageArgs `setting:"image"`
	// `placement`, `image` and `network` override the cluster's, field by field.
	Network *NetworkArgs `setting:"network"`
	// `failureDomains` names those of the cluster's that the pool uses. Left out, it uses all.
	FailureDomains []string `setting:"failureDomains"`
	// `labels`, `roles` and `taints` change in place. A role becomes the label node-role.kubernetes.io/<role>.
	Labels pulumi.StringMapInput `setting:"labels"`
	// `labels`, `roles` and `taints` change in place. A role becomes the label node-role.kubernetes.io/<role>.
	Roles pulumi.StringArrayInput `setting:"roles"`
	// `labels`, `roles` and `taints` change in place. A role becomes the label node-role.kubernetes.io/<role>.
	Taints []TaintArgs `setting:"taints"`
	// Each is written as root's before any command runs.
	Files []FileArgs `setting:"files"`
	// `preKubeadmCommands` and `postKubeadmCommands` are scripts for sh, run as root. One that fails, fails the join.
	PreKubeadmCommands pulumi.StringArrayInput `setting:"preKubeadmCommands"`
	// `preKubeadmCommands` and `postKubeadmCommands` are scripts for sh, run as root. One that fails, fails the join.
	PostKubeadmCommands pulumi.StringArrayInput `setting:"postKubeadmCommands"`
	// `kubelet` holds flags by name, without their dashes.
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
	// `kubernetesVersion` lets the pool lag behind the control plane.
	KubernetesVersion pulumi.StringPtrInput `setting:"kubernetesVersion"`
	// `maxSurge` is how many extra machines a roll may run.
	MaxSurge pulumi.IntPtrInput `setting:"maxSurge"`
	// `maxUnavailable` is how many machines a roll may delete before their successors exist.
	MaxUnavailable pulumi.IntPtrInput `setting:"maxUnavailable"`
	// `replicas` is the number of machines.
	Replicas *int `setting:"replicas"`
	// `cpus` and `memory` are each machine's.
	CPUs pulumi.IntPtrInput `setting:"cpus"`
	// `cpus` and `memory` are each machine's.
	Memory pulumi.StringPtrInput `setting:"memory"`
	// `disk` is the size of the first disk. It cannot be less than the template's.
	Disk pulumi.StringPtrInput `setting:"disk"`
	// `extraDisks` are attached blank, and deleted with the VM.
	ExtraDisks []ExtraDiskArgs `setting:"extraDisks"`
	// `pciDevices` are passed through to each VM. Each is a vendor's and a device's ID, such as 10de:20b5.
	PCIDevices pulumi.StringArrayInput `setting:"pciDevices"`
	// Each is an adapter beside the first. It never has the default route.
	ExtraNetworks []ExtraNetworkArgs `setting:"extraNetworks"`
	// `placement`, `image` and `network` override the cluster's, field by field.
	Placement *PlacementArgs `setting:"placement"`
	// `placement`, `image` and `network` override the cluster's, field by field.
	Image *ImageArgs `setting:"image"`
	// `placement`, `image` and `network` override the cluster's, field by field.
	Network *NetworkArgs `setting:"network"`
	// `failureDomains` names those of the cluster's that the pool uses. Left out, it uses all.
	FailureDomains []string `setting:"failureDomains"`
	// `labels`, `roles` and `taints` change in place. A role becomes the label node-role.kubernetes.io/<role>.
	Labels pulumi.StringMapInput `setting:"labels"`
	// `labels`, `roles` and `taints` change in place. A role becomes the label node-role.kubernetes.io/<role>.
	Roles pulumi.StringArrayInput `setting:"roles"`
	// `labels`, `roles` and `taints` change in place. A role becomes the label node-role.kubernetes.io/<role>.
	Taints []TaintArgs `setting:"taints"`
	// Each is written as root's before any command runs.
	Files []FileArgs `setting:"files"`
	// `preKubeadmCommands` and `postKubeadmCommands` are scripts for sh, run as root. One that fails, fails the join.
	PreKubeadmCommands pulumi.StringArrayInput `setting:"preKubeadmCommands"`
	// `preKubeadmCommands` and `postKubeadmCommands` are scripts for sh, run as root. One that fails, fails the join.
	PostKubeadmCommands pulumi.StringArrayInput `setting:"postKubeadmCommands"`
	// `kubelet` holds flags by name, without their dashes.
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
	// `ca` has PEM certificates.
	CA pulumi.StringPtrInput `setting:"ca"`
	// `thumbprint` is the SHA-256 or SHA-1 digest of vCenter's own certificate.
	Thumbprint pulumi.StringPtrInput `setting:"thumbprint"`
}

// PlacementArgs are the settings under placement.
type PlacementArgs struct {
	// `datacenter` and `cluster`, the compute cluster, default to the only one with an OVA or a VMDK.
	Datacenter pulumi.StringPtrInput `setting:"datacenter"`
	// `datacenter` and `cluster`, the compute cluster, default to the only one with an OVA or a VMDK.
	Cluster pulumi.StringPtrInput `setting:"cluster"`
	// `resourcePool` defaults to the root pool of `cluster`.
	ResourcePool pulumi.StringPtrInput `setting:"resourcePool"`
	// `datastore` holds the VMs' files and disks.
	Datastore pulumi.StringPtrInput `setting:"datastore"`
	// `folder` must exist. It defaults to the datacenter's top VM folder.
	Folder pulumi.StringPtrInput `setting:"folder"`
	// `storagePolicy` is for the VMs and their disks. It defaults to the datastore's.
	StoragePolicy pulumi.StringPtrInput `setting:"storagePolicy"`
	// `tags` has a vSphere tag for each category. Both must exist. They change in place.
	Tags pulumi.StringMapInput `setting:"tags"`
}

// ImageArgs are the settings under image.
type ImageArgs struct {
	// `template` is the VM template to clone.
	Template pulumi.StringPtrInput `setting:"template"`
	// `linkedClone` makes VMs share the template's disks.
	LinkedClone *bool `setting:"linkedClone"`
	// `library` is a content library's name and its item's, with a slash between them.
	Library pulumi.StringPtrInput `setting:"library"`
	// `ova` is a path from the project's root, or an http or https URL. `sha256` is the file's.
	OVA pulumi.StringPtrInput `setting:"ova"`
	// `ova` is a path from the project's root, or an http or https URL. `sha256` is the file's.
	SHA256 pulumi.StringPtrInput `setting:"sha256"`
	// `vmdk` is a disk on a standalone host, as in "[datastore1] images/node.vmdk".
	VMDK pulumi.StringPtrInput `setting:"vmdk"`
	// `firmware` is what a VMDK boots with, which it cannot say itself. It defaults to bios.
	Firmware pulumi.StringPtrInput `setting:"firmware"`
	// `format` is what the image reads at its first boot. It defaults to cloud-init.
	Format Format `setting:"format"`
	// `extension` adds Kubernetes to a Flatcar template.
	Extension *ExtensionArgs `setting:"extension"`
}

// ExtensionArgs are the settings under image.extension.
type ExtensionArgs struct {
	// `url` defaults to Flatcar's build for the pool's version of Kubernetes.
	URL pulumi.StringPtrInput `setting:"url"`
	// `sha256` is the file's digest, which each machine checks.
	SHA256 pulumi.StringPtrInput `setting:"sha256"`
}

// NetworkArgs are the settings under network.
type NetworkArgs struct {
	// `name` is the port group or segment.
	Name pulumi.StringPtrInput `setting:"name"`
	// `subnet` and `gateway` are required with `addresses`.
	Subnet string `setting:"subnet"`
	// `subnet` and `gateway` are required with `addresses`.
	Gateway pulumi.StringPtrInput `setting:"gateway"`
	// `dns` has the name servers' addresses.
	DNS pulumi.StringArrayInput `setting:"dns"`
	// `addresses` is the pool of static addresses. Left out, VMs use DHCP.
	Addresses pulumi.StringArrayInput `setting:"addresses"`
	// `dhcp` lets a pool use DHCP although the cluster has static addresses.
	DHCP bool `setting:"dhcp"`
	// `leasesReserved` states that a VM keeps its DHCP address for life, which etcd needs.
	LeasesReserved bool `setting:"leasesReserved"`
	// `mtu` is the largest packet, in bytes.
	MTU pulumi.IntPtrInput `setting:"mtu"`
	// `routes` are in addition to the default one.
	Routes []RouteArgs `setting:"routes"`
	// `searchDomains` complete short names.
	SearchDomains pulumi.StringArrayInput `setting:"searchDomains"`
	// `ntp` has the time servers' names or addresses.
	NTP pulumi.StringArrayInput `setting:"ntp"`
	// `ipv6` is the second family of a node's first adapter.
	IPv6 *IPv6Args `setting:"ipv6"`
}

// RouteArgs are the settings under network.routes[].
type RouteArgs struct {
	// `to` is the range, and `via` the router.
	To string `setting:"to"`
	// `to` is the range, and `via` the router.
	Via pulumi.StringPtrInput `setting:"via"`
}

// IPv6Args are the settings under network.ipv6.
type IPv6Args struct {
	// `subnet` is the adapter's.
	Subnet string `setting:"subnet"`
	// `gateway` may be link-local. Left out, the default route comes from router advertisements.
	Gateway pulumi.StringPtrInput `setting:"gateway"`
	// `addresses` is the pool of static addresses.
	Addresses pulumi.StringArrayInput `setting:"addresses"`
	// Each leads to a range through a router in the subnet.
	Routes []RouteArgs `setting:"routes"`
}

// FailureDomainArgs are the settings under failureDomains[].
type FailureDomainArgs struct {
	// `name` and `region` become the labels topology.kubernetes.io/zone and /region.
	Name string `setting:"name"`
	// `name` and `region` become the labels topology.kubernetes.io/zone and /region.
	Region pulumi.StringPtrInput `setting:"region"`
	// `placement` and `network` override the cluster's, field by field. A pool's override these.
	Placement *PlacementArgs `setting:"placement"`
	// `placement` and `network` override the cluster's, field by field. A pool's override these.
	Network *NetworkArgs `setting:"network"`
}

// DualStackArgs are the settings under ipv6.
type DualStackArgs struct {
	// `podSubnet` and `serviceSubnet` are the IPv6 ranges of pods and services.
	PodSubnet string `setting:"podSubnet"`
	// `podSubnet` and `serviceSubnet` are the IPv6 ranges of pods and services.
	ServiceSubnet string `setting:"serviceSubnet"`
}

// FileArgs are the settings under files[].
type FileArgs struct {
	// `path` is absolute.
	Path pulumi.StringPtrInput `setting:"path"`
	// `content` is UTF-8 text, and may be a secret.
	Content pulumi.StringPtrInput `setting:"content"`
	// `mode` is octal, such as "0644". It defaults to "0600".
	Mode pulumi.StringPtrInput `setting:"mode"`
}

// ProgramArgs are the settings under kubelet.
type ProgramArgs struct {
	// `args` are flags by name, without their dashes.
	Args pulumi.StringMapInput `setting:"args"`
}

// KubeVIPArgs are the settings under endpoint.kube-vip.
type KubeVIPArgs struct {
	// `image` replaces kube-vip's. It stays empty by default, so that a newer default in Slipway replaces no machine.
	Image pulumi.StringPtrInput `setting:"image"`
	// `lease` is how long the address waits for a holder that has gone silent. The holder gives it up if etcd stalls for two thirds of that. Left out, it is 15s on a new control plane, and a newer default in Slipway replaces no machine.
	Lease pulumi.StringPtrInput `setting:"lease"`
	// `lvs` makes the holder of the address spread connections over all API servers, with IPVS.
	LVS bool `setting:"lvs"`
}

// KeepalivedArgs are the settings under endpoint.keepalived.
type KeepalivedArgs struct {
	// `routerId` is the VRRP router ID, unique on the subnet. It defaults to the last byte of the host address, and cannot change.
	RouterID int `setting:"routerId"`
}

// HAProxyArgs are the settings under endpoint.haproxy.
type HAProxyArgs struct {
	// `cpus`, `memory` and `disk` are each balancer's.
	CPUs pulumi.IntPtrInput `setting:"cpus"`
	// `cpus`, `memory` and `disk` are each balancer's.
	Memory pulumi.StringPtrInput `setting:"memory"`
	// `cpus`, `memory` and `disk` are each balancer's.
	Disk pulumi.StringPtrInput `setting:"disk"`
	// `placement`, `image` and `network` override the cluster's, field by field.
	Placement *PlacementArgs `setting:"placement"`
	// `placement`, `image` and `network` override the cluster's, field by field.
	Image *ImageArgs `setting:"image"`
	// `placement`, `image` and `network` override the cluster's, field by field.
	Network *NetworkArgs `setting:"network"`
	// `failureDomains` names those of the cluster's that the pair uses. Left out, it uses the first two.
	FailureDomains []string `setting:"failureDomains"`
	// `routerId` is the VRRP router ID, unique on the subnet. It defaults to the last byte of the host address, and cannot change.
	RouterID int `setting:"routerId"`
}

// AWSArgs are the settings under endpoint.aws.
type AWSArgs struct {
	// `type` can only be network. The others are refused with the reason.
	Type string `setting:"type"`
	// `vpc` is the ID of the VPC that is connected to the nodes' network. It cannot change.
	VPC pulumi.StringPtrInput `setting:"vpc"`
	// `private` leaves the internet-facing balancer out. It cannot change.
	Private bool `setting:"private"`
	// `internal` serves the nodes, and `external` everybody else.
	Internal *LoadBalancerArgs `setting:"internal"`
	// `internal` serves the nodes, and `external` everybody else.
	External *LoadBalancerArgs `setting:"external"`
	// `deployFrom` says which balancer Slipway itself uses.
	DeployFrom Side `setting:"deployFrom"`
	// `crossZone`, unless false, balances across zones.
	CrossZone *bool `setting:"crossZone"`
	// `healthCheck` paces the checks of every target.
	HealthCheck *HealthCheckArgs `setting:"healthCheck"`
	// `deregistrationDelay` is how long a node keeps serving after it was taken out of a balancer.
	DeregistrationDelay pulumi.StringPtrInput `setting:"deregistrationDelay"`
	// `dns` asks for Route 53 records, in hosted zones given by ID. The names cannot change.
	DNS *DNSArgs `setting:"dns"`
	// `tags` go on the balancers and all that belongs to them.
	Tags pulumi.StringMapInput `setting:"tags"`
}

// LoadBalancerArgs are the settings under endpoint.aws.internal.
type LoadBalancerArgs struct {
	// `name` is generated if it is left out. It cannot change.
	Name pulumi.StringPtrInput `setting:"name"`
	// `subnets` are IDs, at most one in each zone. None can be taken away.
	Subnets pulumi.StringArrayInput `setting:"subnets"`
	// `ingress` says who may reach the API. The internal balancer also admits the nodes' subnets.
	Ingress []IngressRuleArgs `setting:"ingress"`
	// `securityGroups` are the IDs of further groups for the balancer.
	SecurityGroups pulumi.StringArrayInput `setting:"securityGroups"`
	// `preserveClientIP` shows the API servers each client's own address.
	PreserveClientIP bool `setting:"preserveClientIP"`
	// Each forwards one more TCP port to the nodes of a pool.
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
	// `port` is the balancer's.
	Port int `setting:"port"`
	// `pool` is a worker pool's name. It defaults to the control plane.
	Pool string `setting:"pool"`
	// `targetPort` defaults to `port`.
	TargetPort int `setting:"targetPort"`
	// `ingress` says who may connect. Left out, it is those who may reach the API on this balancer.
	Ingress []IngressRuleArgs `setting:"ingress"`
	// `healthPath` makes the check an HTTP request, where it would only connect. `healthPort` defaults to `targetPort`.
	HealthPath string `setting:"healthPath"`
	// `healthPath` makes the check an HTTP request, where it would only connect. `healthPort` defaults to `targetPort`.
	HealthPort int `setting:"healthPort"`
	// `preserveClientIP` shows the targets each client's own address.
	PreserveClientIP bool `setting:"preserveClientIP"`
	// `proxyProtocol` sends the client's address in a version 2 header, which works outside the VPC too.
	ProxyProtocol bool `setting:"proxyProtocol"`
}

// HealthCheckArgs are the settings under endpoint.aws.healthCheck.
type HealthCheckArgs struct {
	// `interval` is the time between two checks.
	Interval pulumi.StringPtrInput `setting:"interval"`
	// `timeout` is how long one check may take.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
	// `healthyThreshold` and `unhealthyThreshold` are how many checks in a row change a target's state.
	HealthyThreshold pulumi.IntPtrInput `setting:"healthyThreshold"`
	// `healthyThreshold` and `unhealthyThreshold` are how many checks in a row change a target's state.
	UnhealthyThreshold pulumi.IntPtrInput `setting:"unhealthyThreshold"`
}

// DNSArgs are the settings under endpoint.aws.dns.
type DNSArgs struct {
	// `domain` is what api and api-int are put in front of.
	Domain pulumi.StringPtrInput `setting:"domain"`
	// `apiZone` gets api, for the balancer that the kubeconfig names.
	APIZone pulumi.StringPtrInput `setting:"apiZone"`
	// `internalZone` gets api-int, for the internal balancer.
	InternalZone pulumi.StringPtrInput `setting:"internalZone"`
}

// F5Args are the settings under endpoint.f5.
type F5Args struct {
	// `server` is the management address, as a host with or without a port.
	Server pulumi.StringPtrInput `setting:"server"`
	// `user` and `password` default to the variables BIGIP_USER and BIGIP_PASSWORD.
	User pulumi.StringPtrInput `setting:"user"`
	// `user` and `password` default to the variables BIGIP_USER and BIGIP_PASSWORD.
	Password pulumi.StringPtrInput `setting:"password"`
	// `loginProvider` names the authentication source. It defaults to tmos.
	LoginProvider pulumi.StringPtrInput `setting:"loginProvider"`
	// `ca` is the PEM certificate that the management certificate is checked against, in place of the system's.
	CA pulumi.StringPtrInput `setting:"ca"`
	// `allowUnverifiedSsl` skips the check of the management certificate.
	AllowUnverifiedSSL bool `setting:"allowUnverifiedSsl"`
	// `tenant` is the cluster's alone. It defaults to slipway-<name>, and cannot change.
	Tenant string `setting:"tenant"`
	// `syncGroup` is the device group, such as /Common/failover, to which each change is copied.
	SyncGroup pulumi.StringPtrInput `setting:"syncGroup"`
	// `timeout` is how long one declaration may take.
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
	// `subnet` is required with `addresses`.
	Subnet string `setting:"subnet"`
	// `addresses` is the pool of static addresses. Left out, the adapter uses DHCP.
	Addresses pulumi.StringArrayInput `setting:"addresses"`
	// `noAddress` only brings the link up, for pods that attach to it.
	NoAddress bool `setting:"noAddress"`
	// `mtu` is the largest packet, in bytes.
	MTU pulumi.IntPtrInput `setting:"mtu"`
	// Each leads to a range through a router in the subnet.
	Routes []RouteArgs `setting:"routes"`
}

// TaintArgs are the settings under controlPlane.taints[].
type TaintArgs struct {
	// `key` and `value` are what a toleration matches.
	Key pulumi.StringPtrInput `setting:"key"`
	// `key` and `value` are what a toleration matches.
	Value pulumi.StringPtrInput `setting:"value"`
	// `effect` is NoSchedule, PreferNoSchedule or NoExecute.
	Effect pulumi.StringPtrInput `setting:"effect"`
}

// ComponentArgs are the settings under controlPlane.apiServer.
type ComponentArgs struct {
	// Each shows a directory or a file of the node to a component, at the same path.
	Mounts []MountArgs `setting:"mounts"`
	// `args` are flags by name, without their dashes.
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
	// `policy` is an audit policy's rules and omitStages. The default records who did what, and no content.
	Policy pulumi.MapInput `setting:"policy"`
	// `maxAge` is in days.
	MaxAge pulumi.IntPtrInput `setting:"maxAge"`
	// `maxBackups` is how many rotated logs are kept.
	MaxBackups pulumi.IntPtrInput `setting:"maxBackups"`
	// `maxSize` is the size at which a log is rotated.
	MaxSize pulumi.StringPtrInput `setting:"maxSize"`
}

// OIDCArgs are the settings under controlPlane.oidc.
type OIDCArgs struct {
	// `issuer` is the identity provider's https URL.
	Issuer pulumi.StringPtrInput `setting:"issuer"`
	// `clientId` is the audience that a token must have.
	ClientID pulumi.StringPtrInput `setting:"clientId"`
	// `usernameClaim` defaults to sub. Without `groupsClaim` a user is in no group.
	UsernameClaim pulumi.StringPtrInput `setting:"usernameClaim"`
	// `usernameClaim` defaults to sub. Without `groupsClaim` a user is in no group.
	GroupsClaim pulumi.StringPtrInput `setting:"groupsClaim"`
	// `prefix` goes before each user's and group's name, so that no token can claim one of Kubernetes' own.
	Prefix pulumi.StringPtrInput `setting:"prefix"`
	// `ca` is the PEM certificate of the issuer's authority, in place of the system's.
	CA pulumi.StringPtrInput `setting:"ca"`
}

// ExternalArgs are the settings under controlPlane.external.
type ExternalArgs struct {
	// `kubeconfig` is an administrator's.
	Kubeconfig pulumi.StringPtrInput `setting:"kubeconfig"`
	// `stack` is another Pulumi stack, whose output named `output` is the kubeconfig.
	Stack string `setting:"stack"`
	// `stack` is another Pulumi stack, whose output named `output` is the kubeconfig.
	Output string `setting:"output"`
	// `timeout` is how long to wait for the API before the first node joins.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
}

// CNIArgs are the settings under cni.
type CNIArgs struct {
	// `type` says which pod network is installed.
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
	// `version` defaults to the newest.
	Version pulumi.StringPtrInput `setting:"version"`
	// `namespace` defaults to kube-system for the pod network, and to an add-on's name.
	Namespace string `setting:"namespace"`
	// `values` are given to Helm.
	Values pulumi.MapInput `setting:"values"`
}

// BootstrapArgs are the settings under bootstrap.
type BootstrapArgs struct {
	// `delivery` says how a node's secrets travel through guestinfo.
	Delivery Delivery `setting:"delivery"`
	// `timeout` is how long one node may take to boot, join and be seen to work.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
	// `concurrentClones` is how many workers' VMs are made at a time.
	ConcurrentClones pulumi.IntPtrInput `setting:"concurrentClones"`
	// `skipNetworkCheck` takes a Ready node's pod network on trust, for a cluster whose policies forbid the pod that tries it.
	SkipNetworkCheck bool `setting:"skipNetworkCheck"`
}

// DrainArgs are the settings under drain.
type DrainArgs struct {
	// `timeout` is how long one node's drain may take.
	Timeout pulumi.StringPtrInput `setting:"timeout"`
	// `force` deletes the pods that remain at the timeout, whatever their disruption budgets say.
	Force bool `setting:"force"`
}

// CertificatesArgs are the settings under certificates.
type CertificatesArgs struct {
	// `validity` is how long they last.
	Validity pulumi.StringPtrInput `setting:"validity"`
	// `renewBefore` is how long before expiry an update renews them.
	RenewBefore pulumi.StringPtrInput `setting:"renewBefore"`
}

// ProxyArgs are the settings under proxy.
type ProxyArgs struct {
	// `http` is the proxy's URL.
	HTTP pulumi.StringPtrInput `setting:"http"`
	// `https` is the proxy for https URLs. It defaults to the other.
	HTTPS pulumi.StringPtrInput `setting:"https"`
	// `noProxy` adds hosts, domains and CIDRs to the cluster's own.
	NoProxy pulumi.StringArrayInput `setting:"noProxy"`
}

// RegistryArgs are the settings under registries.<name>.
type RegistryArgs struct {
	// `mirror` is asked in the registry's place. A path in it takes the place of /v2.
	Mirror pulumi.StringPtrInput `setting:"mirror"`
	// `username`, `password` and `ca` are the mirror's, if there is one.
	Username pulumi.StringPtrInput `setting:"username"`
	// `username`, `password` and `ca` are the mirror's, if there is one.
	Password pulumi.StringPtrInput `setting:"password"`
	// `username`, `password` and `ca` are the mirror's, if there is one.
	CA pulumi.StringPtrInput `setting:"ca"`
}

// AddonArgs are the settings under addons.<name>.
type AddonArgs struct {
	// `chart` is a Helm chart.
	Chart *ChartArgs `setting:"chart"`
	// `manifest` is Kubernetes objects in YAML or JSON.
	Manifest string `setting:"manifest"`
	// `after` names the add-ons that must be ready first.
	After []string `setting:"after"`
}

// CloudProviderArgs are the settings under cloudProvider.
type CloudProviderArgs struct {
	// `mode` means none when it is left out.
	Mode CloudMode `setting:"mode"`
	// `image` replaces the release that goes with the cluster's Kubernetes.
	Image pulumi.StringPtrInput `setting:"image"`
	// `management` is the cluster that runs the controller in the mode external.
	Management *ManagementArgs `setting:"management"`
	// `user` and `password` are the program's own, and not those that Slipway logs in with.
	User pulumi.StringPtrInput `setting:"user"`
	// `user` and `password` are the program's own, and not those that Slipway logs in with.
	Password pulumi.StringPtrInput `setting:"password"`
}

// ManagementArgs are the settings under cloudProvider.management.
type ManagementArgs struct {
	// `kubeconfig` is the text of that cluster's kubeconfig.
	Kubeconfig pulumi.StringPtrInput `setting:"kubeconfig"`
	// `stack` is another Pulumi stack, whose output named `output` is the kubeconfig.
	Stack string `setting:"stack"`
	// `stack` is another Pulumi stack, whose output named `output` is the kubeconfig.
	Output string `setting:"output"`
	// `namespace` must exist. Slipway neither makes nor deletes it.
	Namespace string `setting:"namespace"`
}

// CSIArgs are the settings under csi.
type CSIArgs struct {
	// `storageClass` is the class that comes with the driver.
	StorageClass *StorageClassArgs `setting:"storageClass"`
	// `topologyCategories` are the vSphere tag categories that tell which nodes can reach which datastores.
	TopologyCategories pulumi.StringArrayInput `setting:"topologyCategories"`
	// `images` replace the pinned images of the driver and its sidecars.
	Images *CSIImagesArgs `setting:"images"`
	// `user` and `password` are the program's own, and not those that Slipway logs in with.
	User pulumi.StringPtrInput `setting:"user"`
	// `user` and `password` are the program's own, and not those that Slipway logs in with.
	Password pulumi.StringPtrInput `setting:"password"`
}

// StorageClassArgs are the settings under csi.storageClass.
type StorageClassArgs struct {
	// `name` defaults to vsphere.
	Name string `setting:"name"`
	// `default`, unless false, makes it the class of claims that name none.
	Default *bool `setting:"default"`
	// `storagePolicy` is a policy's name. With neither it nor `datastoreUrl`, any datastore that the nodes share is used.
	StoragePolicy pulumi.StringPtrInput `setting:"storagePolicy"`
	// `storagePolicy` is a policy's name. With neither it nor `datastoreUrl`, any datastore that the nodes share is used.
	DatastoreURL pulumi.StringPtrInput `setting:"datastoreUrl"`
}

// CSIImagesArgs are the settings under csi.images.
type CSIImagesArgs struct {
	// `driver` and `syncer` are whole image names, for the driver's own programs.
	Driver pulumi.StringPtrInput `setting:"driver"`
	// `driver` and `syncer` are whole image names, for the driver's own programs.
	Syncer pulumi.StringPtrInput `setting:"syncer"`
	// `provisioner`, `attacher`, `resizer` and `snapshotter` are for the controller's sidecars.
	Provisioner pulumi.StringPtrInput `setting:"provisioner"`
	// `provisioner`, `attacher`, `resizer` and `snapshotter` are for the controller's sidecars.
	Attacher pulumi.StringPtrInput `setting:"attacher"`
	// `provisioner`, `attacher`, `resizer` and `snapshotter` are for the controller's sidecars.
	Resizer pulumi.StringPtrInput `setting:"resizer"`
	// `provisioner`, `attacher`, `resizer` and `snapshotter` are for the controller's sidecars.
	Snapshotter pulumi.StringPtrInput `setting:"snapshotter"`
	// `registrar` and `livenessProbe` are for the sidecars on each node.
	Registrar pulumi.StringPtrInput `setting:"registrar"`
	// `registrar` and `livenessProbe` are for the sidecars on each node.
	LivenessProbe pulumi.StringPtrInput `setting:"livenessProbe"`
}

// ServiceAccountsArgs are the settings under serviceAccounts.
type ServiceAccountsArgs struct {
	// `issuer` is an https URL that serves the discovery documents. The block iam sets it.
	Issuer pulumi.StringPtrInput `setting:"issuer"`
	// `alsoAccept` lists further issuers. Every API server must accept one before any signs with it.
	AlsoAccept pulumi.StringArrayInput `setting:"alsoAccept"`
}

// IAMArgs are the settings under iam.
type IAMArgs struct {
	// `bucket` is made by Slipway, and holds two public documents. Its name is part of the issuer's.
	Bucket string `setting:"bucket"`
	// Each is named <cluster>-<key> in AWS.
	Roles map[string]IAMRoleArgs `setting:"roles"`
	// `tags` go on the bucket, the OIDC provider and the roles.
	Tags pulumi.StringMapInput `setting:"tags"`
}

// IAMRoleArgs are the settings under iam.roles.<name>.
type IAMRoleArgs struct {
	// `serviceAccounts` may assume the role. Each is namespace/name.
	ServiceAccounts pulumi.StringArrayInput `setting:"serviceAccounts"`
	// `policies` are the ARNs of managed policies.
	Policies pulumi.StringArrayInput `setting:"policies"`
	// `policy` is an inline policy document.
	Policy pulumi.MapInput `setting:"policy"`
	// `permissionsBoundary` is the ARN of a managed policy.
	PermissionsBoundary pulumi.StringPtrInput `setting:"permissionsBoundary"`
}

// RemediationArgs are the settings under remediation.
type RemediationArgs struct {
	// `notReadyFor` is how long a node must have been NotReady.
	NotReadyFor pulumi.StringPtrInput `setting:"notReadyFor"`
	// `maxUnhealthy` stops the update when more nodes than this are NotReady, since the cause is then unlikely to be the nodes.
	MaxUnhealthy pulumi.IntPtrInput `setting:"maxUnhealthy"`
}

// RestoreArgs are the settings under restore.
type RestoreArgs struct {
	// `snapshot` is the path of a file that `slipway backup` wrote, or of a copy of an etcd member's database.
	Snapshot string `setting:"snapshot"`
	// `setAside` names the control plane VMs that are left, which must be powered off. Each is kept, with no network adapter and under another name.
	SetAside []string `setting:"setAside"`
}
