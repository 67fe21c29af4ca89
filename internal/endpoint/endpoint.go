// Package endpoint is the one way to what differs between the types of endpoint. Each type is a package below this one.
// Its settings, their validation and its traits are in package spec, which cannot import this one.
package endpoint

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
	"github.com/slipway/slipway/internal/endpoint/custom"
	"github.com/slipway/slipway/internal/endpoint/disabled"
	"github.com/slipway/slipway/internal/endpoint/external"
	"github.com/slipway/slipway/internal/endpoint/f5"
	"github.com/slipway/slipway/internal/endpoint/haproxy"
	"github.com/slipway/slipway/internal/endpoint/keepalived"
	"github.com/slipway/slipway/internal/endpoint/kubevip"
)

// Type is one cluster's endpoint. The methods are in the order of a control plane's life, and each can be repeated.
type Type interface {
	// Preflight checks, before a new cluster's first VM, what the settings alone cannot show. The ID is empty in the
	// first preview.
	Preflight(ctx context.Context, clusterID string) spec.Problems
	// UnsetVariables names those of the environment that the settings leave their credentials to, and that are not set.
	UnsetVariables() []string

	// NodeSetup renders what a control plane node needs, and BalancerFiles what a VM of the pool lb does. Both are pure.
	NodeSetup(node base.Node) (base.Setup, error)
	BalancerFiles(vm base.BalancerVM) ([]base.File, error)
	// CheckReady fails until a control plane that has joined can take its part in the endpoint. It makes one attempt.
	CheckReady(ctx context.Context, cluster base.Cluster, node string) error

	// Balancer admits a node once it serves, and withdraws it before its drain. It is nil if there is no API for that.
	Balancer(ctx context.Context, access base.Access) (balancer.Balancer, error)
	// AwaitOther returns once the endpoint can do without a control plane. It comes before the Balancer withdraws one.
	AwaitOther(ctx context.Context, cluster base.Cluster, node string) error
	// ReadsNotices tells whether the balancer's health check is told of a control plane that leaves, just before Withdraw.
	ReadsNotices() bool
	// Withdraw returns once no new connection reaches a drained control plane. Its API server still answers, and its etcd
	// member goes next. The successor is a control plane that stays.
	Withdraw(ctx context.Context, cluster base.Cluster, node, successor string) error
	// Readmit undoes Withdraw's changes to a Node, but for base.LeavingAnnotation, which is removed after it.
	Readmit(node *corev1.Node)
}

var types = map[spec.EndpointType]func(spec.Endpoint) Type{
	spec.EndpointKubeVIP:    func(e spec.Endpoint) Type { return kubevip.Type{Settings: e} },
	spec.EndpointKeepalived: func(e spec.Endpoint) Type { return keepalived.Type{Settings: e} },
	spec.EndpointHAProxy:    func(e spec.Endpoint) Type { return haproxy.Type{Settings: e} },
	spec.EndpointAWS:        func(spec.Endpoint) Type { return aws.Type{} },
	spec.EndpointF5:         func(e spec.Endpoint) Type { return f5.Type{Settings: e} },
	spec.EndpointExternal:   func(e spec.Endpoint) Type { return external.Type{Settings: e} },
	spec.EndpointCustom:     func(e spec.Endpoint) Type { return custom.Type{Type: external.Type{Settings: e}} },
	spec.EndpointDisabled:   func(spec.Endpoint) Type { return disabled.Type{} },
}

// Of returns the type that the settings name. Where they name none, no control plane is let go.
func Of(settings spec.Endpoint) Type {
	if bind, ok := types[settings.Type]; ok {
		return bind(settings)
	}
	return disabled.Type{}
}
