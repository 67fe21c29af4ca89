package vspherecloud

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/slipway/slipway/internal/config/spec"
)

// controllerReleases are by the minor release of Kubernetes that each is built for.
var controllerReleases = map[int]string{
	31: "v1.31.1", 32: "v1.32.3", 33: "v1.33.1", 34: "v1.34.0", 35: "v1.35.1", 36: "v1.36.0", 37: "v1.37.0",
}

// newestController also serves every later Kubernetes.
const newestController = 37

func controllerRelease(kubernetes spec.Version) string {
	return controllerReleases[min(kubernetes.Minor, newestController)]
}

// csiRelease is a driver's tag, with those of the sidecars that it is released with.
type csiRelease struct {
	driver, provisioner, attacher, resizer, snapshotter, registrar, livenessProbe string
	resizerArgs                                                                   []string
	resizerRules                                                                  []rbacv1.PolicyRule
}

func csiReleaseFor(kubernetes spec.Version) csiRelease {
	if kubernetes.Minor <= 35 {
		return csiRelease{
			driver: "v3.7.3", provisioner: "v4.0.1", attacher: "v4.9.0", resizer: "v1.12.0",
			snapshotter: "v8.2.0", registrar: "v2.13.0", livenessProbe: "v2.15.0",
		}
	}
	return csiRelease{
		driver: "v3.8.0", provisioner: "v4.0.1", attacher: "v4.10.0", resizer: "v2.0.0",
		snapshotter: "v8.4.0", registrar: "v2.14.0", livenessProbe: "v2.17.0",
		// This resizer has the gate on by default, and the driver's own manifest turns it off.
		resizerArgs: []string{"--feature-gates=RecoverVolumeExpansionFailure=false"},
		// It watches these even for a driver that has no use for them.
		resizerRules: []rbacv1.PolicyRule{allow("storage.k8s.io", "volumeattributesclasses", "get list watch")},
	}
}
