package spec

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxControlPlanes = 7
	// MaxSkew is how many minor releases a kubelet may be behind the API server.
	MaxSkew = 3
	// maxInventoryName is vSphere's limit for an object's name.
	maxInventoryName = 80
)

func (k *checker) pool(c Cluster, p Pool) {
	own := c.own(p)
	k.inheritable(p.Field, own.Placement, own.Image, own.Network)
	k.poolDomains(c, p)
	for _, part := range k.knownParts(p) {
		k.poolPlacement(part)
		k.inherited(part, "network.name", part.Network.Name, "name the port group or segment")
		k.poolNetwork(c, part)
		k.routesFit(c, part)
		k.poolIPv6(c, part)
	}
	k.extraNetworks(c, p)
	k.poolImage(c, p)
	k.hardware(p)
	if p.Balancer {
		return
	}
	k.extras(p.Field, own.Extras, c.Endpoint)
	k.labels(p)
	k.taints(p)
	if p.IsControlPlane() {
		k.controlPlaneReplicas(*p.Replicas)
		return
	}
	k.poolSize(p.Field, c.WorkerPools[p.Name].withDefaults())
	k.rollLimits(p.Field, c.WorkerPools[p.Name])
	if !c.WorkerPools[p.Name].KubernetesVersion.IsZero() {
		k.poolVersion(c, p)
	}
}

// knownParts is empty if a mistake hides which failure domains the pool has.
func (k *checker) knownParts(p Pool) []Pool {
	if k.within("failureDomains") || !k.sound(p.Field+".failureDomains") {
		return nil
	}
	return p.ZonePools()
}

// inherited requires a setting of a part. It blames the failure domain or the cluster, so all pools share one problem.
func (k *checker) inherited(p Pool, setting, value, remedy string) {
	if value == "" && k.sound(p.Field+"."+setting, setting) {
		k.fail(under(p.Domain.Field, setting), "is required", remedy)
	}
}

// inheritable checks what the cluster, or the pool at path, states itself.
func (k *checker) inheritable(path string, p Placement, image Image, n Network) {
	k.placement(child(path, "placement"), p)
	k.image(child(path, "image"), image)
	k.inventoryName(child(path, "network")+".name", n.Name)
	k.networkValues(child(path, "network"), n)
}

func (k *checker) inventoryName(field, path string) {
	if strings.ContainsFunc(path, unicode.IsControl) {
		k.fail(field, quote(path)+" holds a control character", `write the name on one line; in double quotes, a backslash is \\`)
	}
	for name := range strings.SplitSeq(path, "/") {
		if utf8.RuneCountInString(name) > maxInventoryName {
			k.fail(field, fmt.Sprintf("%s is longer than the %d characters that vSphere allows", quote(name), maxInventoryName), "copy the name from the vSphere client")
		}
	}
}

func (k *checker) controlPlaneReplicas(n int) {
	const field = "controlPlane.replicas"
	switch {
	case n < 1 || n > maxControlPlanes:
		k.fail(field, fmt.Sprintf("%d is out of range", n), "use 1, 3, 5 or 7")
	case n%2 == 0:
		k.conflict(field, fmt.Sprintf("%d is even, and etcd survives no more failures with %d members than with %d", n, n, n-1),
			fmt.Sprintf("use an odd number: %d or %d", n-1, n+1))
	}
}

func (k *checker) poolVersion(c Cluster, p Pool) {
	field := p.Field + ".kubernetesVersion"
	pool, controlPlane := p.KubernetesVersion, c.KubernetesVersion
	k.version(field, pool)
	if !k.sound(field, "kubernetesVersion") {
		return
	}
	switch {
	case pool.Compare(controlPlane) > 0:
		k.fail(field, fmt.Sprintf("%s is newer than the control plane's %s", pool, controlPlane), "upgrade kubernetesVersion first, or lower the pool's")
	case controlPlane.Minor-pool.Minor > MaxSkew:
		k.fail(field, fmt.Sprintf("%s is more than %d minor releases behind the control plane's %s", pool, MaxSkew, controlPlane),
			fmt.Sprintf("upgrade the pool to 1.%d or later first", controlPlane.Minor-MaxSkew))
	case pool != controlPlane && !c.own(p).Image.hasSource() && p.Image.Extension == nil:
		k.fail(p.Field+".image.template", "is required, because the pool has its own kubernetesVersion", "name a template that has kubeadm "+pool.String())
	}
}

// vSphere's limits for one VM.
const (
	maxCPUs       = 768
	maxMemory     = 24 * TiB
	maxDisk       = 62 * TiB
	maxPCIDevices = 16
	// maxExtraDisks leaves the rest of the first SCSI controller to the image's own disks.
	maxExtraDisks = 10
)

var pciModel = regexp.MustCompile(`^[0-9a-fA-F]{4}:[0-9a-fA-F]{4}$`)

func (k *checker) hardware(p Pool) {
	leastCPUs, leastMemory := 1, 512*MiB
	if p.IsControlPlane() {
		// kubeadm refuses less.
		leastCPUs, leastMemory = 2, 2*GiB
	}
	k.between(p.Field+".cpus", p.CPUs, leastCPUs, maxCPUs)
	k.size(p.Field+".memory", p.Memory, leastMemory, maxMemory, 4*MiB)
	k.size(p.Field+".disk", p.Disk, GiB, maxDisk, GiB)

	k.atMost(p.Field+".extraDisks", len(p.ExtraDisks), maxExtraDisks, "use fewer and larger disks")
	for i, disk := range p.ExtraDisks {
		field := k.entry(p.Field+".extraDisks", i) + ".size"
		if disk.Size == 0 {
			k.fail(field, "is required", "give the disk's size, such as 100Gi")
		} else {
			k.size(field, disk.Size, GiB, maxDisk, GiB)
		}
	}
	k.atMost(p.Field+".pciDevices", len(p.PCIDevices), maxPCIDevices, "spread the devices over more machines")
	for i, model := range p.PCIDevices {
		if !pciModel.MatchString(model) {
			k.fail(k.entry(p.Field+".pciDevices", i), quote(model)+" is not a vendor's and a device's ID", `write them as lspci -nn does, in quotes, such as "10de:20b5"`)
		}
	}
}

func (k *checker) size(field string, s, least, most, step Size) {
	switch {
	case s < least || s > most:
		k.fail(field, s.String()+" is out of range", fmt.Sprintf("use %s to %s", least, most))
	case s%step != 0:
		k.fail(field, fmt.Sprintf("%s is not a multiple of %s, which vSphere needs", s, step), "use "+(s-s%step+step).String())
	}
}
