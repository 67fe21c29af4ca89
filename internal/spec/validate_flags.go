package spec

import (
	"fmt"
	"maps"
	"slices"
)

// The flags that stop a program from starting, with the minor release of Kubernetes that first lacks each.
var (
	removedAPIServerFlags = map[string]int{"cloud-provider": 33, "cloud-config": 33}
	removedKubeletFlags   = map[string]int{"cloud-config": 34, "register-schedulable": 34, "pod-infra-container-image": 35}
)

// removedFlags names a kubelet's flag where it is stated, which is in the pool or in the cluster.
func (k *checker) removedFlags(c Cluster, pools []Pool) {
	for _, p := range pools {
		if p.Balancer {
			continue
		}
		k.outdated("kubelet", c.Kubelet, p.KubernetesVersion, removedKubeletFlags)
		k.outdated(p.Field+".kubelet", c.own(p).Kubelet, p.KubernetesVersion, removedKubeletFlags)
	}
	k.outdated("controlPlane.apiServer", c.ControlPlane.APIServer.Program, c.KubernetesVersion, removedAPIServerFlags)
}

func (k *checker) outdated(parent string, p Program, version Version, removed map[string]int) {
	for _, name := range slices.Sorted(maps.Keys(p.Args)) {
		if since, gone := removed[name]; gone && version.Minor >= since {
			k.refuse(child(parent+".args", name), fmt.Sprintf("is a flag that Kubernetes 1.%d removed, so the program would not start", since), "remove it")
		}
	}
}
