package spec

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxExtras is what guestinfo leaves for a node's extras, compressed, beside its keys and configuration.
const maxExtras = 28 << 10

// ownedPaths are written by Slipway or kubeadm, each with all that is under it.
var ownedPaths = []string{
	"/etc/slipway", "/var/lib/slipway", "/var/lib/etcd",
	"/etc/systemd/system/slipway-agent.service", "/etc/modules-load.d/slipway-lvs.conf",
	"/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/pki/ca.key",
	"/etc/kubernetes/pki/front-proxy-ca.crt", "/etc/kubernetes/pki/front-proxy-ca.key",
	"/etc/kubernetes/pki/etcd/ca.crt", "/etc/kubernetes/pki/etcd/ca.key",
	"/etc/kubernetes/pki/sa.key", "/etc/kubernetes/pki/sa.pub", "/etc/kubernetes/pki/encryption.yaml",
	"/etc/kubernetes/manifests/kube-apiserver.yaml", "/etc/kubernetes/manifests/kube-controller-manager.yaml",
	"/etc/kubernetes/manifests/kube-scheduler.yaml", "/etc/kubernetes/manifests/etcd.yaml", "/etc/kubernetes/manifests/kube-vip.yaml",
	"/etc/kubernetes/admin.conf", "/etc/kubernetes/super-admin.conf", "/etc/kubernetes/controller-manager.conf",
	"/etc/kubernetes/scheduler.conf", "/etc/kubernetes/kubelet.conf", "/etc/kubernetes/bootstrap-kubelet.conf",
}

// keepalivedPaths are Slipway's only with the endpoint type keepalived.
var keepalivedPaths = []string{"/etc/keepalived/keepalived.conf", "/etc/keepalived/slipway-check", "/etc/systemd/system/keepalived.service.d/slipway.conf"}

var fileMode = regexp.MustCompile(`^0?[0-7]{3,4}$`)

const modeRemedy = `write octal digits in quotes, such as "0644"`

// extras checks what the cluster, or the pool at parent, states itself. It shows no Text.
func (k *checker) extras(parent string, e Extras, endpoint EndpointType) {
	seen := map[string]bool{}
	for i, file := range e.Files {
		field := k.entry(child(parent, "files"), i)
		k.nodePath(field+".path", file.Path)
		k.avoids(field+".path", file.Path, ownedPaths)
		if endpoint == EndpointKeepalived {
			k.avoids(field+".path", file.Path, keepalivedPaths)
		}
		k.unique(field+".path", file.Path, seen)
		k.encodable(field+".content", file.Content)
		if file.Mode != "" && !fileMode.MatchString(file.Mode) {
			k.fail(field+".mode", quote(file.Mode)+" is not a file mode", modeRemedy)
		}
	}
	k.commands(child(parent, "preKubeadmCommands"), e.PreKubeadmCommands)
	k.commands(child(parent, "postKubeadmCommands"), e.PostKubeadmCommands)
	k.args(child(parent, "kubelet"), e.Kubelet, kubeletFlags)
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
	}
}

// encodable refuses bytes that would change on their way through JSON.
func (k *checker) encodable(field string, text Text) {
	if !utf8.ValidString(string(text)) {
		k.fail(field, "is not UTF-8 text", "write it as base64, and decode it in a command")
	}
}

// extrasFit blames the cluster where it can, so that all pools share one problem.
func (k *checker) extrasFit(c Cluster, pools []Pool) {
	if !k.fits("", c.Extras, c.Extras) {
		return
	}
	for _, p := range pools {
		if own := c.own(p).Extras; len(encoded(own)) > len("{}") {
			k.fits(p.Field, own, p.Extras)
		}
	}
}

// fits checks the size of all that a node gets, and names the largest part of what parent adds to it.
func (k *checker) fits(parent string, own, all Extras) bool {
	data := encoded(all)
	if len(data) < maxExtras/2 {
		return true
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // A buffer takes every write.
	_ = w.Close()
	if packed.Len() <= maxExtras {
		return true
	}
	key, largest := "", 0
	for _, s := range settingsOf(reflect.ValueOf(own)) {
		if size := len(encoded(s.value.Interface())); size > largest {
			key, largest = s.key, size
		}
	}
	k.conflict(child(parent, key), fmt.Sprintf("a node's files, commands and kubelet args take %d KiB after gzip, and guestinfo has room for %d", (packed.Len()+1023)>>10, maxExtras>>10),
		"put large files in the template, or fetch them in a command")
	return false
}

func encoded(extras any) []byte {
	data, _ := json.Marshal(extras) // Extras hold only strings.
	return data
}
