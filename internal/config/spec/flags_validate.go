package spec

import (
	"maps"
	"net"
	"path"
	"regexp"
	"slices"
	"strings"
)

// ownedFlags maps patterns of the flags that Slipway sets or depends on to the setting to use instead, if any.
type ownedFlags map[string]string

var (
	kubeletFlags = ownedFlags{
		"node-ip": "", "provider-id": "", "hostname-override": "", "cloud-provider": "", "node-labels": "labels", "register-with-taints": "taints",
		// kubeadm's file is what makes the kubelet ask who calls.
		"config": "config-dir, whose files add to kubeadm's configuration",
	}
	apiServerFlags = ownedFlags{
		"encryption-provider-config": "", "service-account-issuer": "serviceAccounts.issuer", "service-account-jwks-uri": "",
		"service-account-key-file": "", "service-account-signing-key-file": "", "secure-port": "endpoint.port", "advertise-address": "",
		"service-cluster-ip-range": "serviceSubnet", "etcd-servers": "", "client-ca-file": "", "anonymous-auth": "",
		"admission-control": "enable-admission-plugins", "tls-cert-file": ownCertificate, "tls-private-key-file": ownCertificate,
	}
	controllerManagerFlags = ownedFlags{"cluster-cidr": "podSubnet", "service-cluster-ip-range": "serviceSubnet"}
	etcdFlags              = ownedFlags{
		"name": "", "data-dir": "", "initial-cluster*": "", "listen-client*-urls": "", "listen-peer-urls": "", "*advertise*-urls": "", "force-new-cluster": "",
		// With a file, etcd ignores every flag, those for TLS too.
		"config-file": "a flag for each of the file's settings",
	}
)

const ownCertificate = "tls-sni-cert-key, which serves your certificate for its names and leaves the nodes theirs"

// flagName has no underscore, which Kubernetes reads as a hyphen and which would so hide an owned flag.
var flagName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

func (k *checker) components(cp ControlPlane) {
	k.component("controlPlane.apiServer", cp.APIServer, apiServerFlags)
	k.component("controlPlane.controllerManager", cp.ControllerManager, controllerManagerFlags)
	k.component("controlPlane.scheduler", cp.Scheduler, nil)
	k.args("controlPlane.etcd", cp.Etcd, etcdFlags)
}

func (k *checker) component(parent string, c Component, owned ownedFlags) {
	k.args(parent, c.Program, owned)
	seen := map[string]bool{}
	for i, mount := range c.Mounts {
		field := k.entry(parent+".mounts", i) + ".path"
		k.nodePath(field, mount.Path)
		k.unique(field, mount.Path, seen)
	}
}

func (k *checker) args(parent string, p Program, owned ownedFlags) {
	for _, name := range slices.Sorted(maps.Keys(p.Args)) {
		field := child(parent+".args", name)
		// A wrong name is refused even if its value is encrypted.
		switch remedy := owned.remedy(strings.TrimLeft(name, "-")); {
		case remedy != "":
			k.refuse(field, "is a flag that Slipway sets or depends on", remedy)
		case strings.HasPrefix(name, "-"):
			k.refuse(field, "starts with a dash", "write the flag's name without its dashes")
		case !flagName.MatchString(name):
			k.refuse(field, "is not a flag's name", "use lower-case letters, digits and hyphens, and put the value after the colon")
		}
		for _, value := range p.Values(name) {
			k.flagValue(field, name, value)
		}
		k.flagPlaceholders(field, p.Args[name])
		k.encodable(field, p.Args[name])
	}
}

// flagValue does not show it, since it may be a secret.
func (k *checker) flagValue(field, name, value string) {
	inner, hasBrackets := inBrackets(strings.TrimSpace(value))
	switch {
	case strings.ContainsAny(value, "\r\n\x00") || value == "" && slices.Contains(repeatedFlags, name):
		k.fail(field, "is not a single line", "write the value on one line, and several as a list; a block under | ends in a line break, one under >- does not")
	case value == "" && slices.Contains(credentialFlags, name):
		k.fail(field, "is empty, which would turn off the certificate or the check that kubeadm sets up with it", "remove it")
	case hasBrackets && value != Secret && net.ParseIP(inner) == nil:
		k.fail(field, "is a list in quotes, whose brackets would reach the program", "remove the quotes, or the brackets")
	}
}

// remedy is empty for a flag that the user may set.
func (o ownedFlags) remedy(name string) string {
	for pattern, instead := range o {
		if matched, _ := path.Match(pattern, name); matched && instead != "" {
			return "use " + instead
		} else if matched {
			return "remove it"
		}
	}
	return ""
}
