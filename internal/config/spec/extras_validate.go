package spec

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ownedPaths are written by Slipway or kubeadm, each with all that is under it.
var ownedPaths = []string{
	"/etc/slipway", "/var/lib/slipway", "/var/lib/etcd",
	"/etc/systemd/system/slipway-agent.service", "/etc/modules-load.d/slipway.conf",
	"/etc/systemd/system/containerd.service.d/slipway.conf",
	"/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/pki/ca.key",
	"/etc/kubernetes/pki/front-proxy-ca.crt", "/etc/kubernetes/pki/front-proxy-ca.key",
	"/etc/kubernetes/pki/etcd/ca.crt", "/etc/kubernetes/pki/etcd/ca.key",
	"/etc/kubernetes/pki/sa.key", "/etc/kubernetes/pki/sa.pub", "/etc/kubernetes/pki/encryption.yaml",
	"/etc/kubernetes/pki/audit-policy.yaml", "/etc/kubernetes/pki/oidc-ca.crt",
	"/etc/kubernetes/manifests/kube-apiserver.yaml", "/etc/kubernetes/manifests/kube-controller-manager.yaml",
	"/etc/kubernetes/manifests/kube-scheduler.yaml", "/etc/kubernetes/manifests/etcd.yaml", "/etc/kubernetes/manifests/kube-vip.yaml",
	"/etc/kubernetes/admin.conf", "/etc/kubernetes/super-admin.conf", "/etc/kubernetes/controller-manager.conf",
	"/etc/kubernetes/scheduler.conf", "/etc/kubernetes/kubelet.conf", "/etc/kubernetes/bootstrap-kubelet.conf",
}

var fileMode = regexp.MustCompile(`^0?[0-7]{3,4}$`)

const modeRemedy = `write octal digits in quotes, such as "0644"`

// extras checks what the cluster, or the pool at parent, states itself. It shows no Text.
func (k *checker) extras(parent string, e Extras, endpoint Endpoint) {
	seen := map[string]bool{}
	for i, file := range e.Files {
		field := k.entry(child(parent, "files"), i)
		k.nodePath(field+".path", file.Path)
		k.avoids(field+".path", file.Path, ownedPaths)
		k.avoids(field+".path", file.Path, endpoint.Traits().ownedPaths)
		k.unique(field+".path", file.Path, seen)
		k.encodable(field+".content", file.Content)
		k.filePlaceholders(field+".content", file.Content)
		if file.Mode != "" && !fileMode.MatchString(file.Mode) {
			k.fail(field+".mode", quote(file.Mode)+" is not a file mode", modeRemedy)
		}
	}
	k.commands(child(parent, "preKubeadmCommands"), e.PreKubeadmCommands)
	k.commands(child(parent, "postKubeadmCommands"), e.PostKubeadmCommands)
	k.args(child(parent, "kubelet"), e.Kubelet, kubeletFlags)
	for _, name := range slices.Sorted(maps.Keys(e.Kubelet.Args)) {
		// kubeadm writes them on one line, which systemd splits.
		if field := child(child(parent, "kubelet")+".args", name); strings.ContainsAny(string(e.Kubelet.Args[name]), " \t\"'\\") && k.sound(field) {
			k.fail(field, "holds a space, a quote or a backslash, which would not reach the kubelet whole", "write the value without them")
		}
	}
}

func (k *checker) nodePath(field, name string) {
	switch {
	case name == "":
		k.fail(field, "is required", "give an absolute path on the node")
	case strings.ContainsFunc(name, unicode.IsControl):
		k.fail(field, "holds a control character", "write the path on one line")
	case !path.IsAbs(name):
		k.fail(field, quote(name)+" is not an absolute path", "start it with /")
	case path.Clean(name) != name:
		k.fail(field, quote(name)+" is not in its shortest form", "write "+quote(path.Clean(name)))
	}
}

func (k *checker) avoids(field, name string, paths []string) {
	for _, owned := range paths {
		if strings.HasPrefix(name+"/", owned+"/") {
			k.fail(field, owned+" belongs to Slipway or kubeadm", "use another path")
		} else if strings.HasPrefix(owned, strings.TrimSuffix(name, "/")+"/") {
			k.fail(field, quote(name)+" is a directory", "add the file's name")
		}
	}
}

func (k *checker) commands(list string, commands []Text) {
	for i, command := range commands {
		if strings.ContainsRune(string(command), 0) {
			k.fail(k.entry(list, i), "holds a NUL character, which sh cannot read", `remove it; in double quotes, a backslash is \\`)
		}
		k.encodable(k.entry(list, i), command)
		k.commandPlaceholders(k.entry(list, i), command)
	}
}

// encodable refuses bytes that would change on their way through JSON.
func (k *checker) encodable(field string, text Text) {
	if !utf8.ValidString(string(text)) {
		k.fail(field, "is not UTF-8 text", "write it as base64, and decode it in a command")
	}
}
