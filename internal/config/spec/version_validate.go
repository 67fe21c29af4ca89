package spec

import (
	"fmt"
	"maps"
	"path"
	"slices"
)

func (k *checker) version(field string, v Version) {
	switch {
	case v.IsZero():
		k.fail(field, "is required", "state the version of the template's kubeadm, such as v1.36.8")
	case v.Major != 1 || v.Minor < OldestMinor || v.Patch < 0:
		k.fail(field, v.String()+" is not supported", fmt.Sprintf("use Kubernetes 1.%d to 1.%d", OldestMinor, NewestMinor))
	default:
		// A Go program's Build has not been through the parser, and a mark with it could not be read back.
		if _, err := ParseVersion(v.String()); err != nil {
			k.failWith(field, err)
		}
	}
}

// droppedFlags has, by a program's minor release, patterns of the flags with which it stopped starting.
type droppedFlags map[int][]string

var (
	droppedByEtcd = droppedFlags{
		6: {"enable-v2", "experimental-enable-v2v3", "proxy", "proxy-*"},
		7: {"experimental-*"},
	}
	droppedByAPIServer         = droppedFlags{33: {"cloud-config", "cloud-provider"}}
	droppedByControllerManager = droppedFlags{37: {"concurrent-service-syncs"}}
	droppedByKubelet           = droppedFlags{
		34: {"cloud-config", "register-schedulable"},
		35: {"pod-infra-container-image"},
		37: {
			"application-metrics-count-limit", "boot-id-file", "container-hints", "containerd", "containerd-namespace", "enable-load-reader",
			"event-storage-*", "global-housekeeping-interval", "log-cadvisor-usage", "machine-id-file", "storage-driver-*",
		},
	}
)

// since returns the minor release that dropped a flag, if it is no later than the given one.
func (d droppedFlags) since(flag string, minor int) (int, bool) {
	for _, release := range slices.Sorted(maps.Keys(d)) {
		for _, pattern := range d[release] {
			if matched, _ := path.Match(pattern, flag); matched && release <= minor {
				return release, true
			}
		}
	}
	return 0, false
}

// fitsVersions refuses the settings that the stated versions of Kubernetes and etcd cannot start with.
func (k *checker) fitsVersions(c Cluster, pools []Pool) {
	k.etcdTag(c)
	if !k.sound("kubernetesVersion") {
		return
	}
	etcd, _ := c.EtcdMinor()
	if k.sound(EtcdTagField) {
		k.noDroppedFlag("controlPlane.etcd", c.ControlPlane.Etcd, droppedByEtcd, "etcd 3", etcd,
			"remove it; etcd's upgrade guide names the flag or feature gate that took its place, if any did")
	}
	check := func(parent string, p Program, dropped droppedFlags, version Version) {
		k.noDroppedFlag(parent, p, dropped, "Kubernetes 1", version.Minor, "remove it")
	}
	check("controlPlane.apiServer", c.ControlPlane.APIServer.Program, droppedByAPIServer, c.KubernetesVersion)
	check("controlPlane.controllerManager", c.ControlPlane.ControllerManager.Program, droppedByControllerManager, c.KubernetesVersion)
	// A balancer has no version, so nothing is refused for it.
	for _, p := range pools {
		check("kubelet", c.Kubelet, droppedByKubelet, p.KubernetesVersion)
		check(p.Field+".kubelet", c.own(p).Kubelet, droppedByKubelet, p.KubernetesVersion)
		k.vendorsExtension(c, p)
	}
}

func (k *checker) vendorsExtension(c Cluster, p Pool) {
	if extension := p.Image.Extension; extension != nil && extension.URL == "" && p.KubernetesVersion.Build != "" {
		k.fail(p.source("image.extension", c.own(p).Image.Extension != nil)+".url", "is required, because Flatcar has no extension for a vendor's build",
			"give the URL of an extension with "+p.KubernetesVersion.String())
	}
}

func (k *checker) noDroppedFlag(parent string, p Program, dropped droppedFlags, major string, minor int, remedy string) {
	for _, flag := range slices.Sorted(maps.Keys(p.Args)) {
		if release, gone := dropped.since(flag, minor); gone {
			k.refuse(child(parent+".args", flag), fmt.Sprintf("is a flag that %s.%d dropped, so the program would not start", major, release), remedy)
		}
	}
}
