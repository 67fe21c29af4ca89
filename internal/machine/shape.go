package machine

import (
	"crypto/hmac"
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

// The keys that hold a control plane's token issuers, the accepted ones separated by spaces.
const (
	issuerKey   = "serviceAccounts.issuer"
	acceptedKey = "serviceAccounts.alsoAccept"
)

// ShapeOf returns the shape that a pool's machines should have. Settings that may be secret are hashed with
// the key, so that nobody can test a guess against the mark.
func ShapeOf(cluster spec.Cluster, pool spec.Pool, key []byte) Shape {
	shape := Shape{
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
	if !pool.Balancer {
		shape["kubernetesVersion"] = pool.KubernetesVersion.String()
		shape["files"] = keyedDigest(key, fileTexts(pool.Files))
		shape["preKubeadmCommands"] = keyedDigest(key, pool.PreKubeadmCommands)
		shape["postKubeadmCommands"] = keyedDigest(key, pool.PostKubeadmCommands)
		shape["kubelet.args"] = keyedDigest(key, argumentTexts(pool.Kubelet))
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
		shape.addControlPlane(cluster, key)
	}
	maps.DeleteFunc(shape, func(_, value string) bool { return value == "" })
	return shape
}

func (s Shape) addControlPlane(cluster spec.Cluster, key []byte) {
	s["endpoint.extraNames"] = digest(cluster.Endpoint.ExtraNames)
	if settings := cluster.Endpoint.KubeVIP; settings != nil {
		s["endpoint.kube-vip.image"] = settings.Image
	}
	if cluster.Endpoint.UsesLVS() {
		s["endpoint.kube-vip.lvs"] = "true"
	}
	own := cluster.ControlPlane
	for name, component := range map[string]spec.Component{
		"apiServer": own.APIServer, "controllerManager": own.ControllerManager, "scheduler": own.Scheduler, "etcd": {Program: own.Etcd},
	} {
		var mounts []string
		for _, mount := range component.Mounts {
			mounts = append(mounts, mount.Path+" "+strconv.FormatBool(mount.Writable))
		}
		s[name+".args"], s[name+".mounts"] = keyedDigest(key, argumentTexts(component.Program)), digest(mounts)
	}
	issuers := cluster.ServiceAccounts.Issuers()
	if issuers[0] != spec.DefaultIssuer {
		s[issuerKey] = issuers[0]
	}
	s[acceptedKey] = strings.Join(slices.DeleteFunc(issuers[1:], func(issuer string) bool { return issuer == spec.DefaultIssuer }), " ")
}

// Issuers lists those of a control plane, the one that signs first.
func (s Shape) Issuers() []string {
	return spec.ServiceAccounts{Issuer: s[issuerKey], AlsoAccept: strings.Fields(s[acceptedKey])}.Issuers()
}

func fileTexts(files []spec.File) (texts []spec.Text) {
	for _, file := range slices.SortedFunc(slices.Values(files), func(a, b spec.File) int { return strings.Compare(a.Path, b.Path) }) {
		texts = append(texts, spec.Text(file.Path), spec.Text(strconv.FormatInt(file.Permissions(), 8)), file.Content)
	}
	return texts
}

func argumentTexts(program spec.Program) (texts []spec.Text) {
	for _, name := range slices.Sorted(maps.Keys(program.Args)) {
		texts = append(texts, spec.Text(name), program.Args[name])
	}
	return texts
}

// keyedDigest stands for texts whose order matters.
func keyedDigest(key []byte, texts []spec.Text) string {
	if len(texts) == 0 {
		return ""
	}
	mac := hmac.New(sha256.New, key)
	for _, text := range texts {
		mac.Write(fmt.Appendf(nil, "%d:%s", len(text), text))
	}
	return fmt.Sprintf("%x", mac.Sum(nil)[:8])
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
