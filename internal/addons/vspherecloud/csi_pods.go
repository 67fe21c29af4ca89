package vspherecloud

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/slipway/slipway/internal/config/spec"
)

const (
	socketDir = "/csi"
	socket    = socketDir + "/csi.sock"
	// healthPort is where the liveness sidecar answers for the driver.
	healthPort = 9808
	kubeletDir = "/var/lib/kubelet"
)

func (s Setup) csiImages() spec.CSIImages {
	own, release := s.Cluster.CSI.Images, csiReleaseFor(s.Cluster.KubernetesVersion)
	return spec.CSIImages{
		Driver:        s.image(own.Driver, "csi-vsphere/driver:"+release.driver),
		Syncer:        s.image(own.Syncer, "csi-vsphere/syncer:"+release.driver),
		Provisioner:   s.image(own.Provisioner, "sig-storage/csi-provisioner:"+release.provisioner),
		Attacher:      s.image(own.Attacher, "sig-storage/csi-attacher:"+release.attacher),
		Resizer:       s.image(own.Resizer, "sig-storage/csi-resizer:"+release.resizer),
		Snapshotter:   s.image(own.Snapshotter, "sig-storage/csi-snapshotter:"+release.snapshotter),
		Registrar:     s.image(own.Registrar, "sig-storage/csi-node-driver-registrar:"+release.registrar),
		LivenessProbe: s.image(own.LivenessProbe, "sig-storage/livenessprobe:"+release.livenessProbe),
	}
}

func socketMount() corev1.VolumeMount {
	return corev1.VolumeMount{Name: "socket", MountPath: socketDir}
}

func sidecar(name, image string, args ...string) corev1.Container {
	return corev1.Container{
		Name: name, Image: image, Args: append([]string{"--csi-address=" + socket}, args...),
		VolumeMounts: []corev1.VolumeMount{socketMount()},
	}
}

// program is one of the vSphere project's own.
func program(name, image string) corev1.Container {
	return corev1.Container{
		Name: name, Image: image, Args: []string{"--fss-name=" + csiFeatures, "--fss-namespace=" + CSINamespace},
		Env: []corev1.EnvVar{{Name: "CSI_NAMESPACE", Value: CSINamespace}, {Name: "LOGGER_LEVEL", Value: "PRODUCTION"}},
	}
}

// driver serves the controller's or the node's calls. It is restarted after patience seconds without an answer.
func driver(name, image, mode string, patience int32) corev1.Container {
	const failures = 3
	c := program(name, image)
	c.Env = append(c.Env, []corev1.EnvVar{
		{Name: "CSI_ENDPOINT", Value: "unix://" + socket}, {Name: "X_CSI_MODE", Value: mode},
		{Name: "X_CSI_SPEC_DISABLE_LEN_CHECK", Value: "true"},
	}...)
	c.VolumeMounts = []corev1.VolumeMount{socketMount()}
	c.LivenessProbe = &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(healthPort)}},
		InitialDelaySeconds: 30, TimeoutSeconds: 10, PeriodSeconds: patience / failures, FailureThreshold: failures,
	}
	return c
}

// withAccount lets a container log in to vCenter.
func withAccount(c corev1.Container) corev1.Container {
	c.Env = append(c.Env, []corev1.EnvVar{
		{Name: "VSPHERE_CSI_CONFIG", Value: configDir + "/" + csiConfigKey},
		{Name: "INCLUSTER_CLIENT_QPS", Value: "100"}, {Name: "INCLUSTER_CLIENT_BURST", Value: "100"},
	}...)
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: "config", MountPath: configDir, ReadOnly: true})
	c.SecurityContext = confined()
	return c
}

func (s Setup) csiController(configs files) *appsv1.Deployment {
	images := s.csiImages()
	// A lease outlasts the moment for which the API is away while a control plane leaves.
	elected := []string{
		"--leader-election", "--leader-election-lease-duration=60s", "--leader-election-renew-deadline=40s",
		"--leader-election-retry-period=10s",
	}
	// A task in vCenter may take minutes.
	worker := func(name, image string, args ...string) corev1.Container {
		return sidecar(name, image, slices.Concat(elected, []string{"--timeout=5m", "--kube-api-qps=100", "--kube-api-burst=100"}, args)...)
	}
	provisioning := []string{"--default-fstype=ext4"}
	if len(s.Cluster.CSI.TopologyCategories) > 0 {
		provisioning = append(provisioning, "--feature-gates=Topology=true", "--strict-topology")
	}
	resizing := append([]string{"--handle-volume-inuse-error=false"}, csiReleaseFor(s.Cluster.KubernetesVersion).resizerArgs...)
	server := withAccount(driver(CSIController, images.Driver, "controller", 540))
	syncer := withAccount(program("vsphere-syncer", images.Syncer))
	server.Env = append(server.Env, corev1.EnvVar{Name: "X_CSI_SERIAL_VOL_ACCESS_TIMEOUT", Value: "3m"})
	syncer.Args = append(syncer.Args, elected...)

	pod := corev1.PodSpec{
		ServiceAccountName: CSIController,
		Containers: []corev1.Container{
			server, syncer,
			worker("csi-provisioner", images.Provisioner, provisioning...),
			worker("csi-attacher", images.Attacher),
			worker("csi-resizer", images.Resizer, resizing...),
			worker("csi-snapshotter", images.Snapshotter, "--extra-create-metadata"),
			sidecar("liveness-probe", images.LivenessProbe),
		},
		Volumes: []corev1.Volume{
			secretVolume("config", CSISecret, configs),
			{Name: socketMount().Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		},
	}
	replicas := s.place(&pod)
	return deployment(CSINamespace, CSIController, s.revision(configs), replicas, pod)
}

// csiNode has no vCenter account.
func (s Setup) csiNode() *appsv1.DaemonSet {
	const pluginDir = kubeletDir + "/plugins/" + CSIDriver
	images := s.csiImages()
	pod := corev1.PodSpec{
		ServiceAccountName: CSINode, PriorityClassName: "system-node-critical",
		HostNetwork: true, DNSPolicy: corev1.DNSClusterFirstWithHostNet,
		NodeSelector: map[string]string{corev1.LabelOSStable: "linux"},
		Tolerations:  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
	}
	hostDir := func(name, path string, how corev1.HostPathType) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{
			Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path, Type: &how}},
		})
	}
	hostDir(socketMount().Name, pluginDir, corev1.HostPathDirectoryOrCreate)

	hostDir("registration", kubeletDir+"/plugins_registry", corev1.HostPathDirectory)
	registrar := sidecar("node-driver-registrar", images.Registrar, "--kubelet-registration-path="+pluginDir+"/csi.sock")
	registrar.VolumeMounts = append(registrar.VolumeMounts, corev1.VolumeMount{Name: "registration", MountPath: "/registration"})

	server := driver(CSINode, images.Driver, "node", 30)
	server.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	server.Env = append(server.Env, fromField("NODE_NAME", "spec.nodeName"), corev1.EnvVar{Name: "X_CSI_SPEC_REQ_VALIDATION", Value: "false"})
	for _, mount := range []corev1.VolumeMount{
		// The kubelet must see what the driver mounts.
		{Name: "kubelet", MountPath: kubeletDir, MountPropagation: new(corev1.MountPropagationBidirectional)},
		{Name: "dev", MountPath: "/dev"}, {Name: "sys-block", MountPath: "/sys/block"}, {Name: "sys-devices", MountPath: "/sys/devices"},
	} {
		hostDir(mount.Name, mount.MountPath, corev1.HostPathDirectory)
		server.VolumeMounts = append(server.VolumeMounts, mount)
	}

	pod.Containers = []corev1.Container{server, registrar, sidecar("liveness-probe", images.LivenessProbe)}
	return &appsv1.DaemonSet{
		TypeMeta: kind("apps/v1", "DaemonSet"), ObjectMeta: unawaited(CSINamespace, CSINode),
		Spec: appsv1.DaemonSetSpec{Selector: selecting(CSINode), Template: template(CSINode, pod)},
	}
}
