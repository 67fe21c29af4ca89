// Package keepalived is the endpoint type keepalived: the control plane's nodes elect the holder of the address with VRRP.
package keepalived

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// Type is an endpoint.Type.
type Type struct {
	base.Defaults
	Settings spec.Endpoint
}

// NodeSetup has the guest start keepalived, and check there that it runs.
func (t Type) NodeSetup(node base.Node) (base.Setup, error) {
	files, err := Files(t.Settings, node.Name, node.Address, nodeCheck)
	return base.Setup{Before: files, StartsKeepalived: true}, err
}

// Balancer is nil: the nodes elect the holder themselves.
func (Type) Balancer(context.Context, base.Access) (balancer.Balancer, error) { return nil, nil }

// AwaitOther does not wait: only the holder is ever reached.
func (Type) AwaitOther(context.Context, base.Cluster, string) error { return nil }

// Withdraw makes the node's check fail. keepalived then gives the address to whom it likes.
func (Type) Withdraw(ctx context.Context, cluster base.Cluster, node, _ string) error {
	err := cluster.EditNode(ctx, node, func(n *corev1.Node) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, base.LeavingAnnotation, "true")
	})
	if err != nil {
		return err
	}
	return cluster.AwaitMoved(ctx, node, nil)
}
