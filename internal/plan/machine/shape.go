package machine

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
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

// ShapeOf returns the shape that the machines of a pool's part should have. Settings that may be secret are hashed with
// the key, so that nobody can test a guess against the mark.
func ShapeOf(cluster spec.Cluster, pool spec.Pool, key []byte) Shape {
	shape := Shape{
		"network.name":      pool.Network.Name,
		"sshAuthorizedKeys": digest(cluster.SSHAuthorizedKeys),
	}
	if !pool.Balancer {
		shape["kubernetesVersion"] = pool.KubernetesVersion.String()
		shape["files"] = keyedDigest(key, fileTexts(pool.Files))
		shape["preKubeadmCommands"] = keyedDigest(key, pool.PreKubeadmCommands)
		shape["postKubeadmCommands"] = keyedDigest(key, pool.PostKubeadmCommands)
		shape["kubelet.args"] = keyedDigest(key, argumentTexts(pool.Kubelet))
		// A kubelet does not care where the controller runs.
		if cluster.CloudProvider.HasController() {
			shape["cloudProvider.mode"] = "controller"
		}
	}
	shape.addVM(pool)
	shape.addGuest(cluster, pool, key)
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

func (s Shape) addGuest(cluster spec.Cluster, pool spec.Pool, key []byte) {
	if pool.Image.Format == spec.Ignition {
		s["image.format"] = string(spec.Ignition)
	}
	// The same bytes from another URL are the same machine.
	if extension := pool.Image.Extension; extension != nil {
		s["image.extension"] = strings.ToLower(extension.SHA256)
	}
	network := pool.Network
	if network.MTU != 0 {
		s["network.mtu"] = strconv.Itoa(network.MTU)
	}
	s.addAdapters(pool)
	s["network.routes"], s["network.ntp"] = routesDigest(network.Routes), digest(network.NTP)
	s["network.searchDomains"], s["trustedCAs"] = strings.Join(network.SearchDomains, ","), digest(cluster.TrustedCAs)
	// A balancer has used the proxy only to install its packages.
	if pool.Balancer {
		return
	}
	s["imageRepository"] = cluster.ImageRepository
	if cluster.Proxy != nil {
		s["proxy"] = keyedDigest(key, jsonText(cluster.Proxy))
	}
	if len(cluster.Registries) > 0 {
		s["registries"] = keyedDigest(key, jsonText(cluster.Registries))
	}
}

// addAdapters leaves out the lists of addresses, which may change while they hold a machine's own.
func (s Shape) addAdapters(pool spec.Pool) {
	if v6 := pool.Network.IPv6; v6.Subnet.IsValid() {
		s["network.ipv6.subnet"], s["network.ipv6.routes"] = v6.Subnet.String(), routesDigest(v6.Routes)
		if v6.Gateway.IsValid() {
			s["network.ipv6.gateway"] = v6.Gateway.String()
		}
	}
	for i, extra := range pool.ExtraNetworks {
		key := "extraNetworks[" + strconv.Itoa(i) + "]."
		s[key+"name"], s[key+"routes"] = extra.Name, routesDigest(extra.Routes)
		if extra.NoAddress {
			s[key+"noAddress"] = "true"
		} else if !extra.UsesDHCP() {
			s[key+"subnet"] = extra.Subnet.String()
		}
		if extra.MTU != 0 {
			s[key+"mtu"] = strconv.Itoa(extra.MTU)
		}
	}
}

func routesDigest(routes []spec.Route) string {
	var texts []string
	for _, route := range routes {
		texts = append(texts, route.To.String()+" "+route.Via.String())
	}
	return digest(texts)
}

func (s Shape) addControlPlane(cluster spec.Cluster, key []byte) {
	s["endpoint.extraNames"] = digest(cluster.Endpoint.ExtraNames)
	if settings := cluster.Endpoint.KubeVIP; settings != nil {
		s["endpoint.kube-vip.image"] = settings.Image
		if settings.Lease != 0 {
			s["endpoint.kube-vip.lease"] = settings.Lease.String()
		}
	}
	if cluster.Endpoint.UsesLVS() {
		s["endpoint.kube-vip.lvs"] = "true"
	}
	own := cluster.ControlPlane
	s["etcdImageTag"] = own.EtcdImageTag
	for name, component := range map[string]spec.Component{
		"apiServer": own.APIServer, "controllerManager": own.ControllerManager, "scheduler": own.Scheduler, "etcd": {Program: own.Etcd},
	} {
		var mounts []string
		for _, mount := range component.Mounts {
			mounts = append(mounts, mount.Path+" "+strconv.FormatBool(mount.Writable))
		}
		s[name+".args"], s[name+".mounts"] = keyedDigest(key, argumentTexts(component.Program)), digest(mounts)
	}
	if own.Audit != nil {
		s["audit"] = keyedDigest(key, jsonText(own.Audit))
	}
	if own.OIDC != nil {
		s["oidc"] = keyedDigest(key, jsonText(own.OIDC))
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
