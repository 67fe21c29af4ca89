package vspherecloud

import (
	"cmp"
	"maps"
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
)

// ControllerName is that of the controller's service account, and in the mode inCluster of its Deployment and Secret.
const ControllerName = "vsphere-cloud-controller"

const kubeconfigKey = "kubeconfig"

// ControllerIdentity is who the controller is in the cluster that it serves, wherever it runs. It can read no
// Secret and delete no Node: a Node must outlast its VM until Slipway has taken it out of etcd and the endpoint.
func ControllerIdentity() []Object {
	lease := allow("coordination.k8s.io", "leases", "get update")
	lease.ResourceNames = []string{"cloud-controller-manager"}
	return identity(metav1.NamespaceSystem, ControllerName,
		[]rbacv1.PolicyRule{
			allow("", "nodes", "get list watch patch update"), allow("", "nodes/status", "patch"), allow("", "events", "create patch update"),
		},
		[]rbacv1.PolicyRule{allow("coordination.k8s.io", "leases", "create"), lease})
}

// Controller returns its Secret and its Deployment: in the mode external, for the management cluster.
func Controller(s Setup) ([]Object, error) {
	config, err := s.controllerConfig()
	if err != nil {
		return nil, err
	}
	configs, account := s.configFiles(controllerConfigKey, config), s.accountFiles()
	pod := corev1.PodSpec{Containers: []corev1.Container{s.controllerContainer()}}
	container := &pod.Containers[0]

	namespace, name, replicas := metav1.NamespaceSystem, ControllerName, 1
	if s.Cluster.CloudProvider.Mode == spec.CloudExternal {
		controllerAccount := ControllerAccount(s.Cluster)
		namespace, name = controllerAccount.Namespace, controllerAccount.Name
		configs[kubeconfigKey] = []byte(s.Kubeconfig)
		container.Args = append(container.Args, "--kubeconfig="+configDir+"/"+kubeconfigKey)
	} else {
		// It runs before any node is initialised or Ready, so it does without the pod network and its services.
		replicas, pod.HostNetwork = s.place(&pod), true
		tolerate(&pod, spec.UninitializedTaint, corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable,
			"node.cilium.io/agent-not-ready")
		container.Env = append(container.Env, s.directAPI()...)
	}
	pod.ServiceAccountName = name
	pod.Volumes = []corev1.Volume{secretVolume("config", name, configs), secretVolume("account", name, account)}

	all := maps.Clone(configs)
	maps.Copy(all, account)
	return []Object{secret(namespace, name, all), deployment(namespace, name, s.revision(all), replicas, pod)}, nil
}

func (s Setup) controllerContainer() corev1.Container {
	security := confined()
	security.ReadOnlyRootFilesystem = new(true)
	environment := []corev1.EnvVar{{Name: "SKIP_NODE_DELETION", Value: "true"}}
	if s.Cluster.IPv6 != nil {
		environment = append(environment, corev1.EnvVar{Name: "ENABLE_ALPHA_DUAL_STACK", Value: "true"})
	}
	return corev1.Container{
		Name: "controller",
		Image: s.image(s.Cluster.CloudProvider.Image,
			"cloud-pv-vsphere/cloud-provider-vsphere:"+controllerRelease(cmp.Or(s.OldestAPIServer, s.Cluster.KubernetesVersion))),
		Args: []string{
			"--cloud-provider=vsphere", "--cloud-config=" + configDir + "/" + controllerConfigKey,
			// The others need NSX-T.
			"--controllers=cloud-node-controller,cloud-node-lifecycle-controller",
			// Serving would take ports of the host's, and rights to review tokens.
			"--secure-port=0", "--webhook-secure-port=0",
		},
		Env: environment,
		VolumeMounts: []corev1.VolumeMount{
			{Name: "config", MountPath: configDir, ReadOnly: true}, {Name: "account", MountPath: accountDir, ReadOnly: true},
		},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
		},
		SecurityContext: security,
	}
}

// directAPI leads to the API server on the pod's own node, or to a hosted one.
func (s Setup) directAPI() []corev1.EnvVar {
	const hostVariable, portVariable = "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"
	if host, port, err := net.SplitHostPort(s.API); err == nil && s.Cluster.IsHosted() {
		return []corev1.EnvVar{{Name: hostVariable, Value: host}, {Name: portVariable, Value: port}}
	}
	return []corev1.EnvVar{fromField(hostVariable, "status.hostIP"), {Name: portVariable, Value: strconv.Itoa(spec.APIServerPort)}}
}
