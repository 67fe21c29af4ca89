package kubeadm

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
)

// sharedFlags are the only flags in the ClusterConfiguration, which every node and bootstrap token may read. kubeadm
// sets or reads them itself, so it must know of another value. They hold paths, addresses, names and switches.
var sharedFlags = sets.New(
	// The API server.
	"advertise-address", "allow-privileged", "authorization-config", "authorization-mode", "bind-address", "client-ca-file",
	"enable-admission-plugins", "enable-bootstrap-token-auth", "etcd-cafile", "etcd-certfile", "etcd-keyfile", "etcd-servers",
	"kubelet-client-certificate", "kubelet-client-key", "kubelet-preferred-address-types", "proxy-client-cert-file",
	"proxy-client-key-file", "requestheader-allowed-names", "requestheader-client-ca-file", "requestheader-extra-headers-prefix",
	"requestheader-group-headers", "requestheader-username-headers", "secure-port", "service-account-issuer",
	"service-account-key-file", "service-account-signing-key-file", "service-cluster-ip-range", "tls-cert-file", "tls-private-key-file",
	// kubeadm knows nothing of this one. Without it, a manifest that somebody makes anew by hand could read no Secret.
	"encryption-provider-config",
	// The controller manager and the scheduler.
	"allocate-node-cidrs", "authentication-kubeconfig", "authorization-kubeconfig", "cluster-cidr", "cluster-name",
	"cluster-signing-cert-file", "cluster-signing-key-file", "controllers", "kubeconfig", "leader-elect", "node-cidr-mask-size",
	"node-cidr-mask-size-ipv4", "node-cidr-mask-size-ipv6", "root-ca-file", "service-account-private-key-file",
	"use-service-account-credentials",
	// etcd.
	"advertise-client-urls", "cert-file", "client-cert-auth", "data-dir", "experimental-initial-corrupt-check",
	"experimental-watch-progress-notify-interval", "feature-gates", "initial-advertise-peer-urls", "initial-cluster",
	"initial-cluster-state", "key-file", "listen-client-urls", "listen-metrics-urls", "listen-peer-urls", "name", "peer-cert-file",
	"peer-client-cert-auth", "peer-key-file", "peer-trusted-ca-file", "snapshot-count", "trusted-ca-file",
	"watch-progress-notify-interval",
)

func isPrivate(a argument) bool { return !sharedFlags.Has(a.Name) }

// shared is what the ClusterConfiguration has of a component.
func (c component) shared() component {
	c.ExtraArgs = slices.DeleteFunc(slices.Clone(c.ExtraArgs), isPrivate)
	return c
}

// podArguments has, by static pod, the flags that follow kubeadm's command as the container's arguments.
func podArguments(cluster spec.Cluster) map[string][]string {
	all := map[string][]string{}
	for program, c := range controlPlaneComponents(cluster) {
		for _, a := range c.ExtraArgs {
			if isPrivate(a) {
				all[program] = append(all[program], "--"+a.Name+"="+a.Value)
			}
		}
	}
	// The first issuer flag signs, and many releases of kubeadm sort the flags that they are given.
	for _, issuer := range cluster.ServiceAccounts.Issuers()[1:] {
		all[apiServerProgram] = append(all[apiServerProgram], "--service-account-issuer="+literal(issuer))
	}
	return all
}

// PodPatches renders, by path, the files from which a control plane's kubeadm takes all other flags than the shared ones.
func PodPatches(cluster spec.Cluster) (map[string][]byte, error) {
	files := map[string][]byte{}
	for program, arguments := range podArguments(cluster) {
		patch, err := yaml.Marshal(podPatch{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: program, Args: arguments}}}})
		if err != nil {
			return nil, err
		}
		// The name tells kubeadm the pod and the type of patch.
		files[patchDirectory+"/"+program+"+strategic.yaml"] = patch
	}
	return files, nil
}

func (n Node) patches(cluster spec.Cluster) *patches {
	if GetsCertificate(cluster, n.Pool) || n.Pool.IsControlPlane() && len(podArguments(cluster)) > 0 {
		return &patches{Directory: patchDirectory}
	}
	return nil
}

// RemovePrivateFlags takes all but the shared flags out of a stored ClusterConfiguration, and keeps the rest as it is.
// The first release stored them all. It returns nil if there is none to remove.
func RemovePrivateFlags(stored []byte) ([]byte, error) {
	var config map[string]any
	if err := yaml.Unmarshal(stored, &config); err != nil {
		return nil, err
	}
	removed := false
	for _, block := range [][]string{{"apiServer"}, {"controllerManager"}, {"scheduler"}, {"etcd", "local"}} {
		path := append(block, "extraArgs")
		flags, _, err := unstructured.NestedSlice(config, path...)
		if err != nil {
			// Only an edit by hand gives it another type, and kubeadm then refuses it until a join has written it anew.
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(flags), func(flag any) bool {
			fields, _ := flag.(map[string]any)
			name, _ := fields["name"].(string)
			return !sharedFlags.Has(name)
		})
		if len(kept) == len(flags) {
			continue
		}
		removed = true
		if err := unstructured.SetNestedSlice(config, kept, path...); err != nil {
			return nil, err
		}
	}
	if !removed {
		return nil, nil
	}
	return yaml.Marshal(config)
}
