// Package kubevip is the endpoint type kube-vip: a static pod on each control plane, of which the elected one holds the address.
package kubevip

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// Type is an endpoint.Type.
type Type struct {
	base.Defaults
	Settings spec.Endpoint
}

// NodeSetup starts the pod once the node works, or earlier on the node that runs kubeadm init.
func (t Type) NodeSetup(node base.Node) (setup base.Setup, err error) {
	if t.Settings.UsesLVS() {
		setup.Modules = LVSModules
	}
	// admin.conf has no rights until init grants them, through the address that kube-vip needs rights to claim.
	if node.Init {
		early, err := manifest(t.Settings, node.Name, SuperAdminKubeconfig)
		if err != nil {
			return base.Setup{}, err
		}
		setup.Before = []base.File{{Path: ManifestFile, Mode: 0o600, Content: early}}
	}
	final, err := manifest(t.Settings, node.Name, AdminKubeconfig)
	setup.After = []base.File{{Path: ManifestFile, Mode: 0o600, Content: final}}
	return setup, err
}

// CheckReady waits for the final pod. After kubeadm init, kube-vip restarts with fewer rights, and drops the address meanwhile.
func (Type) CheckReady(ctx context.Context, cluster base.Cluster, node string) error {
	pod, err := cluster.StaticPod(ctx, podName, node)
	if err != nil {
		return err
	}
	isFinal := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.HostPath != nil && v.HostPath.Path == AdminKubeconfig
	})
	if pod.Status.Phase != corev1.PodRunning || !isFinal {
		return errors.New("kube-vip has not started yet")
	}
	return nil
}

// Balancer is nil: the nodes elect the holder themselves.
func (Type) Balancer(context.Context, base.Access) (balancer.Balancer, error) { return nil, nil }

// AwaitOther does not wait: only the holder is ever reached.
func (Type) AwaitOther(context.Context, base.Cluster, string) error { return nil }

// Withdraw gives the address to the successor.
func (t Type) Withdraw(ctx context.Context, cluster base.Cluster, node, successor string) error {
	err := cluster.EditNode(ctx, node, func(n *corev1.Node) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, base.LeavingAnnotation, "true")
		// kube-vip balances over the nodes with this label.
		if t.Settings.UsesLVS() {
			delete(n.Labels, kubeadm.ControlPlaneRole)
		}
	})
	if err != nil {
		return err
	}
	err = cluster.AwaitMoved(ctx, node, func(ctx context.Context) error { return cluster.PassLease(ctx, Lease, node, successor) })
	if err != nil || !t.Settings.UsesLVS() {
		return err
	}
	return cluster.AwaitAvoided(ctx, node)
}

// Readmit gives back the label that Withdraw took.
func (t Type) Readmit(node *corev1.Node) {
	if t.Settings.UsesLVS() && metav1.HasAnnotation(node.ObjectMeta, base.LeavingAnnotation) {
		metav1.SetMetaDataLabel(&node.ObjectMeta, kubeadm.ControlPlaneRole, "")
	}
}
