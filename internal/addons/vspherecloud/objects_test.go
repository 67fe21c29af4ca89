package vspherecloud_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/addons/vspherecloud"
	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func tolerates(pod corev1.PodSpec, key string) bool {
	return slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool {
		return t.ToleratesTaint(&corev1.Taint{Key: key, Value: "true", Effect: corev1.TaintEffectNoSchedule})
	})
}

func TestTheControllerRunsOnANodeThatNothingElseCanUse(t *testing.T) {
	pod := podOf(t, controller(t, setup(t, func(c *spec.Cluster) {
		c.ControlPlane.Taints = []spec.Taint{{Key: "dedicated", Effect: "NoSchedule"}}
	})))
	for _, key := range []string{spec.UninitializedTaint, corev1.TaintNodeNotReady, kubeadm.ControlPlaneRole, "dedicated"} {
		if !tolerates(pod, key) {
			t.Errorf("%s keeps it away", key)
		}
	}
	if tolerates(pod, corev1.TaintNodeUnschedulable) {
		t.Error("it would come back to a node that is being drained")
	}
	api := variable(pod.Containers[0], "KUBERNETES_SERVICE_HOST").ValueFrom
	if !pod.HostNetwork || pod.DNSPolicy != corev1.DNSDefault || api == nil || api.FieldRef.FieldPath != "status.hostIP" {
		t.Errorf("it needs the pod network: %+v", pod)
	}
	if !maps.Equal(pod.NodeSelector, map[string]string{kubeadm.ControlPlaneRole: ""}) {
		t.Errorf("it selects %v", pod.NodeSelector)
	}
}

func TestUnderAHostedControlPlaneBothRunOnTheStacksWorkers(t *testing.T) {
	s := setup(t, hosted, spectest.Pool("general", func(p *spec.WorkerPool) { p.Taints = []spec.Taint{{Key: "gpu", Effect: "NoSchedule"}} }))
	for _, objects := range [][]vspherecloud.Object{controller(t, s), vspherecloud.CSI(s)} {
		if pod := podOf(t, objects); !maps.Equal(pod.NodeSelector, map[string]string{kubeadm.OwnerLabel: s.ClusterID}) ||
			!tolerates(pod, "gpu") {
			t.Errorf("it selects %v and tolerates %v", pod.NodeSelector, pod.Tolerations)
		}
	}
	c := podOf(t, controller(t, s)).Containers[0]
	if got := variable(c, "KUBERNETES_SERVICE_HOST").Value + ":" + variable(c, "KUBERNETES_SERVICE_PORT").Value; got != s.API {
		t.Errorf("it looks for the API at %s", got)
	}
}

func TestEveryReplicaHasANode(t *testing.T) {
	for nodes, want := range map[int]int32{1: 1, 3: 2} {
		s := setup(t, func(c *spec.Cluster) { c.ControlPlane.Replicas = &nodes })
		if got := *only[*appsv1.Deployment](t, vspherecloud.CSI(s)).Spec.Replicas; got != want {
			t.Errorf("%d control planes have %d replicas", nodes, got)
		}
	}
}

func TestTheControllerCanReadNoSecretAndDeleteNothing(t *testing.T) {
	objects := vspherecloud.ControllerIdentity()
	for _, rule := range slices.Concat(only[*rbacv1.ClusterRole](t, objects).Rules, only[*rbacv1.Role](t, objects).Rules) {
		if words := slices.Concat(rule.Resources, rule.Verbs); slices.Contains(words, "secrets") || slices.Contains(words, "delete") ||
			slices.Contains(words, "*") {
			t.Errorf("it has %v", rule)
		}
	}
}

func TestAnExternalControllerAsksLittleOfItsHost(t *testing.T) {
	s := setup(t, external, func(c *spec.Cluster) { c.Name, c.WorkerPools = strings.Repeat("n", 47), nil })
	objects, controllerAccount := controller(t, s), vspherecloud.ControllerAccount(s.Cluster)
	deployment, pod := only[*appsv1.Deployment](t, objects), podOf(t, objects)
	if deployment.Namespace != "tenants" || !strings.HasPrefix(deployment.Name, s.Cluster.Name) ||
		len(validation.IsValidLabelValue(deployment.Name)) > 0 {
		t.Errorf("it is %s/%s", deployment.Namespace, deployment.Name)
	}
	if pod.HostNetwork || len(pod.NodeSelector) > 0 || pod.ServiceAccountName != controllerAccount.Name ||
		*controllerAccount.AutomountServiceAccountToken {
		t.Errorf("got %+v", pod)
	}
	if !slices.Contains(pod.Containers[0].Args, "--kubeconfig=/etc/cloud/kubeconfig") ||
		string(mounted(t, objects)["/etc/cloud/kubeconfig"]) != s.Kubeconfig {
		t.Errorf("it has no way to its cluster: %v", pod.Containers[0].Args)
	}
}

func TestTheControllersKubeconfigHasNothingOfTheAdministrators(t *testing.T) {
	const administrators = `{current-context: b, users: [{name: u, user: {token: hunter2}}],
		contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b, user: u}}],
		clusters: [{name: a, cluster: {server: "https://a"}}, {name: b, cluster: {server: "https://b", certificate-authority-data: Q0E=}}]}`
	text, err := vspherecloud.Kubeconfig(administrators, "the token")
	must.Succeed(t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
	must.Succeed(t, err)
	if config.Host != "https://b" || string(config.CAData) != "CA" || config.BearerToken != "the token" || strings.Contains(text, "hunter2") {
		t.Errorf("got %s", text)
	}
	_, err = vspherecloud.Kubeconfig(administrators, "")
	must.Fail(t, err, "no token")

	must.Succeed(t, vspherecloud.CheckManagement(administrators))
	for _, text := range []string{" ", "/home/hunter2/.kube/config", "current-context: hunter2", "{hunter2"} {
		err := vspherecloud.CheckManagement(text)
		must.Fail(t, err, spec.ManagementField, "--flatten")
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("it is shown: %v", err)
		}
	}
}

func images(t *testing.T, s vspherecloud.Setup) (names []string) {
	driver := vspherecloud.CSI(s)
	for _, pod := range []corev1.PodSpec{
		podOf(t, controller(t, s)), podOf(t, driver), only[*appsv1.DaemonSet](t, driver).Spec.Template.Spec,
	} {
		for _, c := range pod.Containers {
			names = append(names, c.Image)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestEveryImageCanComeFromInside(t *testing.T) {
	for _, image := range images(t, setup(t, func(c *spec.Cluster) { c.ImageRepository = "harbor.test/k8s" })) {
		if !strings.HasPrefix(image, "harbor.test/k8s/") {
			t.Errorf("%s is outside", image)
		}
	}
	got := images(t, setup(t, func(c *spec.Cluster) {
		c.CloudProvider.Image = "i:0"
		c.CSI.Images = spec.CSIImages{
			Driver: "i:1", Syncer: "i:2", Provisioner: "i:3", Attacher: "i:4", Resizer: "i:5", Snapshotter: "i:6", Registrar: "i:7",
			LivenessProbe: "i:8",
		}
	}))
	if strings.Join(got, " ") != "i:0 i:1 i:2 i:3 i:4 i:5 i:6 i:7 i:8" {
		t.Errorf("got %q", got)
	}
}

func at(minor int) func(*spec.Cluster) {
	return func(c *spec.Cluster) { c.KubernetesVersion.Minor = minor }
}

func TestAControllerThatLagsTooFarGetsAWarning(t *testing.T) {
	for minor := spec.OldestMinor; minor <= spec.NewestMinor+2; minor++ {
		s := setup(t, at(minor))
		_, tag, _ := strings.Cut(podOf(t, controller(t, s)).Containers[0].Image, ":")
		release, err := spec.ParseVersion(tag)
		if err != nil || release.Minor != min(minor, 37) {
			t.Errorf("1.%d has %q", minor, tag)
		}
		warned := slices.ContainsFunc(vspherecloud.Warnings(s, ""), func(w string) bool {
			return strings.HasPrefix(w, "cloudProvider.image:")
		})
		if warned != (minor > release.Minor+1) {
			t.Errorf("1.%d with %s: warned is %t", minor, tag, warned)
		}
	}
}

// Up to 1.35 the driver must stay as it is, or the clusters of an earlier Slipway would get a change.
func TestTheDriverFollowsKubernetes(t *testing.T) {
	for minor, want := range map[int]string{31: "v3.7.3", 35: "v3.7.3", 36: "v3.8.0", spec.NewestMinor + 1: "v3.8.0"} {
		objects := vspherecloud.CSI(setup(t, at(minor)))
		containers := podOf(t, objects).Containers
		if !strings.HasSuffix(containers[0].Image, "/driver:"+want) {
			t.Errorf("1.%d has %s", minor, containers[0].Image)
		}
		gated := slices.ContainsFunc(containers, func(c corev1.Container) bool {
			return c.Name == "csi-resizer" && slices.Contains(c.Args, "--feature-gates=RecoverVolumeExpansionFailure=false")
		})
		allowed := slices.ContainsFunc(all[*rbacv1.ClusterRole](objects), func(role *rbacv1.ClusterRole) bool {
			return slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
				return slices.Contains(rule.Resources, "volumeattributesclasses")
			})
		})
		if needed := want == "v3.8.0"; gated != needed || allowed != needed {
			t.Errorf("1.%d: the resizer's gate is %t, and its right %t", minor, gated, allowed)
		}
	}
}

func TestTheStorageClass(t *testing.T) {
	const isDefault, policy = "storageclass.kubernetes.io/is-default-class", `Gold: "RAID-1" $(id)`
	if class := only[*storagev1.StorageClass](t, vspherecloud.CSI(setup(t))); class.Annotations[isDefault] != "true" ||
		class.Provisioner != vspherecloud.CSIDriver {
		t.Errorf("got %+v", class)
	}
	class := only[*storagev1.StorageClass](t, vspherecloud.CSI(setup(t, func(c *spec.Cluster) {
		c.CSI.StorageClass = spec.StorageClass{Name: "gold", Default: new(false), StoragePolicy: policy, DatastoreURL: "ds:///a/"}
	})))
	if class.Name != "gold" || class.Annotations[isDefault] != "false" || class.Parameters["storagepolicyname"] != policy ||
		class.Parameters["datastoreurl"] != "ds:///a/" {
		t.Errorf("got %+v", class)
	}
}

func TestTopologyReachesTheDriverAndTheProvisioner(t *testing.T) {
	s := setup(t, func(c *spec.Cluster) { c.CSI.TopologyCategories = []string{"k8s-region", "k8s-zone"} })
	if got := csiConfig(t, s).Labels.TopologyCategories; got != "k8s-region,k8s-zone" {
		t.Errorf("got %q", got)
	}
	if !slices.ContainsFunc(podOf(t, vspherecloud.CSI(s)).Containers, func(c corev1.Container) bool {
		return c.Name == "csi-provisioner" && slices.Contains(c.Args, "--strict-topology")
	}) {
		t.Error("the provisioner does not ask where the pod is")
	}
}

func TestWarnings(t *testing.T) {
	s := setup(t)
	if got := vspherecloud.Warnings(s, "deployer"); len(got) != 2 || !strings.Contains(got[0], "set vcenter.ca") {
		t.Errorf("got %q", got)
	}
	s.Cluster.VCenter.CA = authority(t)
	if got := vspherecloud.Warnings(s, "SVC-CSI@vsphere.local"); len(got) != 1 ||
		!strings.HasPrefix(got[0], "csi.user: is the account that builds") {
		t.Errorf("got %q", got)
	}
	if got := vspherecloud.Warnings(vspherecloud.Setup{Cluster: spectest.Cluster(t)}, ""); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}
