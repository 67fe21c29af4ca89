// Package base has what the types of endpoint are given and what they return. Package endpoint has their interface.
package base

import (
	"context"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

const (
	// LeavingAnnotation on a Node makes keepalived give up the address while the API server still answers.
	LeavingAnnotation = "slipway/leaving"
	// WithdrawnPath, followed by a control plane's address, answers 404 while that one is about to leave, and otherwise 403.
	WithdrawnPath = "/slipway/withdrawn/"
)

// Node is a control plane that is about to get its payload.
type Node struct {
	Name    string
	Address netip.Addr
	// Init says that it starts the cluster.
	Init bool
}

// BalancerVM is a machine of the pool lb that is about to get its payload.
type BalancerVM struct {
	Name     string
	Address  netip.Addr
	Backends []netip.Addr
	// Authority is the certificate of the cluster's CA.
	Authority string
}

// File is written on a machine as root's.
type File struct {
	Path    string
	Mode    int64
	Content []byte
}

// Setup is an endpoint's part of a control plane's payload.
type Setup struct {
	// Before is written before kubeadm runs, and After once it has succeeded.
	Before, After []File
	// Modules are the kernel's, one to a line.
	Modules string
	// StartsKeepalived has the node install and start it.
	StartsKeepalived bool
}

// Cluster has the steps that an endpoint can take in a running cluster. Each has a deadline.
type Cluster interface {
	// EditNode leaves a node that is gone alone.
	EditNode(ctx context.Context, node string, edit func(*corev1.Node)) error
	// StaticPod returns a node's pod in kube-system, and fails if a container of it cannot work. It makes one attempt.
	StaticPod(ctx context.Context, name, node string) (*corev1.Pod, error)
	// PassLease hands a leader election's Lease in kube-system to another node, if the first has it.
	PassLease(ctx context.Context, lease, from, to string) error
	// AwaitMoved waits until a new connection reaches another node. It calls move, unless that is nil, before each try.
	AwaitMoved(ctx context.Context, node string, move func(context.Context) error) error
	// AwaitOther waits until a balancer that takes turns has sent a connection to another node.
	AwaitOther(ctx context.Context, node string) error
	// AwaitAvoided waits until such a balancer has stopped choosing a node, and its last requests have ended.
	AwaitAvoided(ctx context.Context, node string) error
}

// Access is what it takes to reach a balancer's API.
type Access struct {
	ClusterID string
	// FromDriver returns the balancer that the endpoint's driver has described in this update, or nil if it described none.
	FromDriver func(ctx context.Context) (balancer.Balancer, error)
}

// Defaults does nothing, for the methods that most types have no use for. It lacks those that decide when a control plane
// may stop, so a type that forgets one of them does not compile.
type Defaults struct{}

// Preflight finds nothing.
func (Defaults) Preflight(context.Context, string) spec.Problems { return nil }

// UnsetVariables is for a type that reads none.
func (Defaults) UnsetVariables() []string { return nil }

// NodeSetup puts nothing on a node.
func (Defaults) NodeSetup(Node) (Setup, error) { return Setup{}, nil }

// BalancerFiles is for a type without VMs of its own.
func (Defaults) BalancerFiles(BalancerVM) ([]File, error) { return nil, nil }

// CheckReady has nothing to wait for.
func (Defaults) CheckReady(context.Context, Cluster, string) error { return nil }

// ReadsNotices is false.
func (Defaults) ReadsNotices() bool { return false }

// Readmit has nothing to undo.
func (Defaults) Readmit(*corev1.Node) {}
