package vspherecloud

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/slipway/slipway/internal/config/spec"
)

// The names that the driver and its documentation expect.
const (
	CSIDriver     = "csi.vsphere.vmware.com"
	CSINamespace  = "vmware-system-csi"
	CSISecret     = "vsphere-config-secret"
	CSIController = "vsphere-csi-controller"
	CSINode       = "vsphere-csi-node"

	csiFeatures = "internal-feature-states." + CSIDriver
)

// CSI returns the driver and its storage class.
func CSI(s Setup) []Object {
	namespace := &corev1.Namespace{TypeMeta: kind("v1", "Namespace"), ObjectMeta: named("", CSINamespace)}
	// The node plugin mounts disks.
	namespace.Labels["pod-security.kubernetes.io/enforce"] = "privileged"
	configs := s.configFiles(csiConfigKey, s.csiConfig())
	return slices.Concat(csiIdentities(csiReleaseFor(s.Cluster.KubernetesVersion)), []Object{
		namespace,
		&storagev1.CSIDriver{
			TypeMeta: kind("storage.k8s.io/v1", "CSIDriver"), ObjectMeta: named("", CSIDriver),
			Spec: storagev1.CSIDriverSpec{AttachRequired: new(true), PodInfoOnMount: new(false)},
		},
		// The driver does not start without it.
		&corev1.ConfigMap{TypeMeta: kind("v1", "ConfigMap"), ObjectMeta: named(CSINamespace, csiFeatures), Data: map[string]string{
			"trigger-csi-fullsync": "false", "pv-to-backingdiskobjectid-mapping": "false", "high-pv-node-density": "false",
		}},
		secret(CSINamespace, CSISecret, configs),
		storageClass(s.Cluster.CSI.StorageClass),
		s.csiController(configs),
		s.csiNode(),
	})
}

func storageClass(class spec.StorageClass) *storagev1.StorageClass {
	meta := named("", class.Name)
	meta.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": strconv.FormatBool(*class.Default)}
	parameters := map[string]string{"csi.storage.k8s.io/fstype": "ext4"}
	for key, value := range map[string]string{"storagepolicyname": class.StoragePolicy, "datastoreurl": class.DatastoreURL} {
		if value != "" {
			parameters[key] = value
		}
	}
	return &storagev1.StorageClass{
		TypeMeta: kind("storage.k8s.io/v1", "StorageClass"), ObjectMeta: meta,
		Provisioner: CSIDriver, Parameters: parameters, AllowVolumeExpansion: new(true),
		// So a volume is made where its pod can reach it.
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

func csiIdentities(release csiRelease) []Object {
	const (
		read     = "get list watch"
		storage  = "storage.k8s.io"
		snapshot = "snapshot.storage.k8s.io"
		cns      = "cns.vmware.com"
	)
	controller := []rbacv1.PolicyRule{
		allow("", "nodes pods configmaps", read),
		allow("", "events", read+" create update patch"),
		allow("", "persistentvolumes", read+" create update patch delete"),
		allow("", "persistentvolumeclaims", read+" update"),
		allow("", "persistentvolumeclaims/status", "patch"),
		allow(storage, "storageclasses csinodes", read),
		allow(storage, "volumeattachments", read+" patch"),
		allow(storage, "volumeattachments/status", "patch"),
		allow(snapshot, "volumesnapshots volumesnapshotclasses", read),
		allow(snapshot, "volumesnapshotcontents", read+" create update patch delete"),
		allow(snapshot, "volumesnapshotcontents/status", "update patch"),
		// The driver defines its own kinds when it starts.
		allow("apiextensions.k8s.io", "customresourcedefinitions", "get create update"),
		allow(cns, "cnsvolumeinfoes cnsvolumeoperationrequests cnsvspherevolumemigrations triggercsifullsyncs", read+" create update delete"),
		allow(cns, "csinodetopologies", read+" update"),
	}
	controller = append(controller, release.resizerRules...)
	return slices.Concat(
		identity(CSINamespace, CSIController, controller,
			[]rbacv1.PolicyRule{allow("", "configmaps", "create"), allow("coordination.k8s.io", "leases", read+" create update delete")}),
		identity(CSINamespace, CSINode,
			[]rbacv1.PolicyRule{allow("", "nodes", "get"), allow(cns, "csinodetopologies", "get watch create patch")},
			[]rbacv1.PolicyRule{allow("", "configmaps", read)}))
}
