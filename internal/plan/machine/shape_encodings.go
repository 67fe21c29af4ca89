package machine

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// ownEncodings are the settings and blocks that encode does not suit, because two values mean the same machine, or
// because marks that exist spell them otherwise. A new setting needs no entry.
var ownEncodings = []string{
	"kubernetesVersion", "memory", "disk", "extraDisks[].size", "pciDevices", "sshAuthorizedKeys", "trustedCAs",
	"image.ova", "image.sha256", "image.linkedClone", "image.firmware", "image.format", "image.extension.sha256",
	"network.subnet", "network.gateway", "network.dns", "network.routes", "network.searchDomains", "network.ntp",
	"network.ipv6.gateway", "network.ipv6.routes", "extraNetworks[].subnet", "extraNetworks[].routes",
	"files[].path", "files[].content", "files[].mode", "proxy", "registries", "cloudProvider.mode",
	"endpoint.extraNames", "apiServer.mounts", "controllerManager.mounts", "scheduler.mounts", "audit", "oidc", "serviceAccounts",
	// These reach a shape as other settings: a placement and a network, the balancers' pool, and the issuer.
	"failureDomains", "endpoint.haproxy", "iam.bucket",
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

func hasOwnEncoding(field string) bool {
	return slices.ContainsFunc(spec.Lineage(listIndex.ReplaceAllString(field, "[]")), func(path string) bool {
		return slices.Contains(ownEncodings, path)
	})
}

func (s Shape) addOwnEncodings(cluster spec.Cluster, pool spec.Pool, key []byte) {
	credentials := CredentialsOf(cluster, pool, key)
	s[SSHKeysField], s[RegistriesField] = credentials.SSHKeys, credentials.Registries
	s["trustedCAs"] = digest(cluster.TrustedCAs)
	s.addHardware(pool)
	s.addImage(pool.Image)
	s.addNetwork(pool.Network)
	s.addAdapters(pool.ExtraNetworks)
	// A balancer has used the proxy only to install its packages.
	if !pool.Balancer {
		s.addNode(cluster, pool, key)
	}
	if pool.IsControlPlane() {
		s.addControlPlane(cluster, key)
	}
}

func (s Shape) addHardware(pool spec.Pool) {
	s["memory"], s["disk"] = strconv.Itoa(pool.Memory.MiB()), strconv.Itoa(pool.Disk.GiB())
	var sizes []string
	for _, disk := range pool.ExtraDisks {
		sizes = append(sizes, strconv.Itoa(disk.Size.GiB()))
	}
	s["extraDisks"] = strings.Join(sizes, ",")
	s["pciDevices"] = strings.ToLower(strings.Join(pool.PCIDevices, ","))
}

func (s Shape) addImage(image spec.Image) {
	if image.OVA != "" {
		s["image.ova"] = ImageDigest(image)
	}
	if image.IsLinked() {
		s["image.linkedClone"] = "true"
	}
	if image.Firmware == "efi" {
		s["image.firmware"] = image.Firmware
	}
	if image.Format == spec.Ignition {
		s["image.format"] = string(spec.Ignition)
	}
	if image.Extension != nil {
		s["image.extension"] = strings.ToLower(image.Extension.SHA256)
	}
}

func (s Shape) addNetwork(network spec.Network) {
	if !network.DHCP {
		s["network.subnet"], s["network.gateway"] = network.Subnet.String(), network.Gateway.String()
	}
	var dns []string
	for _, server := range network.DNS {
		dns = append(dns, server.String())
	}
	s["network.dns"], s["network.searchDomains"] = strings.Join(dns, ","), strings.Join(network.SearchDomains, ",")
	s["network.routes"], s["network.ntp"] = routesDigest(network.Routes), digest(network.NTP)
	if v6 := network.IPv6; v6.Subnet.IsValid() {
		s["network.ipv6.routes"] = routesDigest(v6.Routes)
		if v6.Gateway.IsValid() {
			s["network.ipv6.gateway"] = v6.Gateway.String()
		}
	}
}

func (s Shape) addAdapters(adapters []spec.ExtraNetwork) {
	for i, adapter := range adapters {
		field := spec.ItemField("extraNetworks", i)
		s[field+".routes"] = routesDigest(adapter.Routes)
		if !adapter.NoAddress && !adapter.UsesDHCP() {
			s[field+".subnet"] = adapter.Subnet.String()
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

func (s Shape) addNode(cluster spec.Cluster, pool spec.Pool, key []byte) {
	s["kubernetesVersion"] = pool.KubernetesVersion.String()
	s["files"] = keyedDigest(key, fileTexts(pool.Files))
	// A kubelet does not care where the controller runs.
	if cluster.CloudProvider.HasController() {
		s["cloudProvider.mode"] = "controller"
	}
	if cluster.Proxy != nil {
		s["proxy"] = keyedDigest(key, jsonText(cluster.Proxy))
	}
}

func (s Shape) addControlPlane(cluster spec.Cluster, key []byte) {
	s["endpoint.extraNames"] = digest(cluster.Endpoint.ExtraNames)
	own := cluster.ControlPlane
	s["apiServer.mounts"] = mountsDigest(own.APIServer.Mounts)
	s["controllerManager.mounts"] = mountsDigest(own.ControllerManager.Mounts)
	s["scheduler.mounts"] = mountsDigest(own.Scheduler.Mounts)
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

func mountsDigest(mounts []spec.Mount) string {
	var texts []string
	for _, mount := range mounts {
		texts = append(texts, mount.Path+" "+strconv.FormatBool(mount.Writable))
	}
	return digest(texts)
}
