package machine

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/spec"
)

// Shape holds, by field, the settings that only a new machine can take on.
//
// It is stored on every VM, so its keys and the spelling of its values are a format: changing either
// replaces every machine. A setting that is not set has no key, so adding one replaces nothing.
type Shape map[string]string

// ShapeOf returns the shape that a pool's machines should have.
func ShapeOf(cluster spec.Cluster, pool spec.Pool) Shape {
	shape := Shape{
		"kubernetesVersion":      pool.KubernetesVersion.String(),
		"cpus":                   strconv.Itoa(pool.CPUs),
		"memory":                 strconv.Itoa(pool.Memory.MiB()),
		"disk":                   strconv.Itoa(pool.Disk.GiB()),
		"image.template":         pool.Image.Template,
		"placement.datacenter":   pool.Placement.Datacenter,
		"placement.cluster":      pool.Placement.Cluster,
		"placement.resourcePool": pool.Placement.ResourcePool,
		"placement.datastore":    pool.Placement.Datastore,
		"placement.folder":       pool.Placement.Folder,
		"network.name":           pool.Network.Name,
		"sshAuthorizedKeys":      digest(cluster.SSHAuthorizedKeys),
	}
	var dns []string
	for _, server := range pool.Network.DNS {
		dns = append(dns, server.String())
	}
	shape["network.dns"] = strings.Join(dns, ",")
	if pool.Network.DHCP {
		shape["network.dhcp"] = "true"
	} else {
		shape["network.subnet"] = pool.Network.Subnet.String()
		shape["network.gateway"] = pool.Network.Gateway.String()
	}
	if pool.IsControlPlane() {
		shape["endpoint.extraNames"] = digest(cluster.Endpoint.ExtraNames)
		if settings := cluster.Endpoint.KubeVIP; settings != nil {
			shape["endpoint.kube-vip.image"] = settings.Image
		}
	}
	maps.DeleteFunc(shape, func(_, value string) bool { return value == "" })
	return shape
}

// digest stands for a list that may be long and whose order means nothing.
func digest(list []string) string {
	if len(list) == 0 {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(list)), "\n")))
	return fmt.Sprintf("%x", sum[:8])
}

// Changes lists, sorted, the fields in which two shapes differ.
func (s Shape) Changes(other Shape) []string {
	var fields []string
	for _, shape := range []Shape{s, other} {
		for field := range shape {
			if s[field] != other[field] {
				fields = append(fields, field)
			}
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}
