package vspherecloud_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/addons/vspherecloud"
	"github.com/slipway/slipway/internal/addons/vspherecloud/cloudtest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

const server = "vc.example.test"

// setup has a controller in the cluster, and the driver.
func setup(t *testing.T, edits ...func(*spec.Cluster)) vspherecloud.Setup {
	t.Helper()
	both := func(c *spec.Cluster) {
		c.CloudProvider = spec.CloudProvider{
			Mode: spec.CloudInCluster, Account: spec.Account{User: "svc-cloud@vsphere.local", Password: "for the controller"},
		}
		c.CSI = &spec.CSI{Account: spec.Account{User: "svc-csi@vsphere.local", Password: "for the driver"}}
	}
	cluster := spectest.Cluster(t, append([]func(*spec.Cluster){both}, edits...)...)
	return vspherecloud.Setup{
		Cluster: cluster, Server: server, ClusterID: "the-id", Key: []byte("the key"), API: "hosted.example.test:443",
		Kubeconfig: "the kubeconfig",
	}
}

func external(c *spec.Cluster) {
	c.CloudProvider.Mode, c.CloudProvider.Management = spec.CloudExternal, &spec.Management{Stack: "management", Namespace: "tenants"}
}

func hosted(c *spec.Cluster) {
	c.Endpoint, c.ControlPlane = spec.Endpoint{}, spec.ControlPlane{External: &spec.External{Stack: "planes"}}
}

func all[T vspherecloud.Object](objects []vspherecloud.Object) (found []T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func only[T vspherecloud.Object](t *testing.T, objects []vspherecloud.Object) T {
	t.Helper()
	found := all[T](objects)
	if len(found) != 1 {
		t.Fatalf("there are %d of %T", len(found), found)
	}
	return found[0]
}

func controller(t *testing.T, s vspherecloud.Setup) []vspherecloud.Object {
	t.Helper()
	objects, err := vspherecloud.Controller(s)
	must.Succeed(t, err)
	return objects
}

func podOf(t *testing.T, objects []vspherecloud.Object) corev1.PodSpec {
	t.Helper()
	return only[*appsv1.Deployment](t, objects).Spec.Template.Spec
}

// mounted has the files that the Deployment's first container finds, by path.
func mounted(t *testing.T, objects []vspherecloud.Object) map[string][]byte {
	t.Helper()
	pod, secret, files := podOf(t, objects), only[*corev1.Secret](t, objects), map[string][]byte{}
	for _, mount := range pod.Containers[0].VolumeMounts {
		for _, volume := range pod.Volumes {
			if volume.Name != mount.Name || volume.Secret == nil || volume.Secret.SecretName != secret.Name {
				continue
			}
			for _, item := range volume.Secret.Items {
				files[mount.MountPath+"/"+item.Path] = secret.Data[item.Key]
			}
		}
	}
	return files
}

func controllerConfig(t *testing.T, s vspherecloud.Setup) cloudtest.ControllerConfig {
	t.Helper()
	return cloudtest.ReadController(t, mounted(t, controller(t, s))["/etc/cloud/vsphere.conf"])
}

func csiConfig(t *testing.T, s vspherecloud.Setup) cloudtest.CSIConfig {
	t.Helper()
	return cloudtest.ReadCSI(t, mounted(t, vspherecloud.CSI(s))["/etc/cloud/csi-vsphere.conf"])
}

func revision(t *testing.T, objects []vspherecloud.Object) string {
	t.Helper()
	return only[*appsv1.Deployment](t, objects).Spec.Template.Annotations[vspherecloud.RevisionAnnotation]
}

func variable(c corev1.Container, name string) corev1.EnvVar {
	for _, v := range c.Env {
		if v.Name == name {
			return v
		}
	}
	return corev1.EnvVar{}
}
