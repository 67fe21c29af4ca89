package kubeadm

import (
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// The programs that take the user's flags, by the names of their static pods.
const (
	apiServerProgram         = "kube-apiserver"
	controllerManagerProgram = "kube-controller-manager"
	schedulerProgram         = "kube-scheduler"
	etcdProgram              = "etcd"
	kubeletProgram           = "kubelet"
)

const admissionFlag = "enable-admission-plugins"

// defaultLists has, by flag, the entries that a program would lose if the user's list took the place of kubeadm's, or
// of the kubelet's own. Only the control plane's programs need the cluster.
func defaultLists(cluster spec.Cluster, program string) map[string][]string {
	switch program {
	case apiServerProgram:
		lists := map[string][]string{
			// These are here to lose their spaces, for which kubeadm would drop a mode.
			admissionFlag: nil, "disable-admission-plugins": nil, "authorization-mode": nil,
			// With no name, any certificate of the front proxy's authority could speak for any user.
			"requestheader-allowed-names":        {"front-proxy-client"},
			"requestheader-username-headers":     {"X-Remote-User"},
			"requestheader-group-headers":        {"X-Remote-Group"},
			"requestheader-extra-headers-prefix": {"X-Remote-Extra-"},
		}
		if cluster.ControlPlane.KeepsNodeRestriction() {
			lists[admissionFlag] = []string{spec.NodeRestriction}
		}
		return lists
	case controllerManagerProgram:
		return map[string][]string{"controllers": {"*", "bootstrapsigner", "tokencleaner"}}
	case etcdProgram:
		// An older kubeadm asks for the check with a flag of its own, which etcd refuses beside the gate.
		if cluster.KubernetesVersion.Minor >= 34 {
			return map[string][]string{"feature-gates": {"InitialCorruptCheck=true"}}
		}
	case kubeletProgram:
		return map[string][]string{"eviction-hard": {
			"memory.available<100Mi", "nodefs.available<10%", "nodefs.inodesFree<5%", "imagefs.available<15%", "imagefs.inodesFree<5%",
		}}
	}
	return nil
}

// longNames are the controllers' other spellings.
var longNames = strings.NewReplacer("bootstrap-signer-controller", "bootstrapsigner", "token-cleaner-controller", "tokencleaner")

// subject is what an entry is about, whether it turns that on or off, or gives it a value.
func subject(entry string) string {
	if end := strings.IndexAny(entry, "=<"); end >= 0 {
		entry = entry[:end]
	}
	return longNames.Replace(strings.TrimPrefix(entry, "-"))
}

// unmentioned lists the defaults of which a list says nothing.
func unmentioned(defaults []string, list string) []string {
	entries := spec.Entries(list)
	return slices.DeleteFunc(slices.Clone(defaults), func(entry string) bool {
		return slices.ContainsFunc(entries, func(own string) bool { return subject(own) == subject(entry) })
	})
}

// argumentsOf renders the user's flags for a program. A list adds to its default, entry by entry.
func argumentsOf(cluster spec.Cluster, program string, settings spec.Program) (arguments []argument) {
	lists := defaultLists(cluster, program)
	for _, name := range slices.Sorted(maps.Keys(settings.Args)) {
		for _, value := range settings.Values(name) {
			// An empty list of thresholds is the kubelet's documented way to have none.
			if defaults, isList := lists[name]; isList && (value != "" || program != kubeletProgram) {
				value = strings.Join(append(unmentioned(defaults, value), spec.Entries(value)...), ",")
			}
			arguments = append(arguments, argument{name, value})
		}
	}
	// The API server does not start with a plugin that is both enabled, as by kubeadm, and disabled.
	if _, stated := settings.Args[admissionFlag]; program == apiServerProgram && !stated && !cluster.ControlPlane.KeepsNodeRestriction() {
		arguments = append(arguments, argument{admissionFlag, ""})
	}
	return arguments
}

func controlPlanePrograms(cp spec.ControlPlane) map[string]spec.Program {
	return map[string]spec.Program{
		apiServerProgram: cp.APIServer.Program, controllerManagerProgram: cp.ControllerManager.Program, etcdProgram: cp.Etcd,
	}
}

// AddsDefaults tells whether a list among the control plane's flags relies on Slipway to add to it. The first release
// passed such a list on as it was.
func AddsDefaults(cluster spec.Cluster) bool {
	for program, settings := range controlPlanePrograms(cluster.ControlPlane) {
		for flag, defaults := range defaultLists(cluster, program) {
			if value, stated := settings.Args[flag]; stated && len(unmentioned(defaults, string(value))) > 0 {
				return true
			}
		}
	}
	return false
}

// LostDefaults names those that a running program's command lacks. It shows nothing of the user's.
func LostDefaults(cluster spec.Cluster, program string, command []string) (lost []string) {
	lists := defaultLists(cluster, program)
	for _, word := range command {
		flag, value, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		if missing := unmentioned(lists[flag], value); len(missing) > 0 {
			lost = append(lost, strings.Join(missing, ",")+" in "+program+"'s --"+flag)
		}
	}
	return lost
}
