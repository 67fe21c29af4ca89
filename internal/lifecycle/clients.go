package lifecycle

import (
	"context"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/gates"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// ClusterVMs is the cluster's VMs. Package vcenter implements it, and documents the methods.
type ClusterVMs interface {
	List(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error)
	Get(ctx context.Context, name machine.Name) (machine.VM, bool, error)
	Holders(ctx context.Context, address netip.Addr) ([]machine.Name, error)
	AwaitGuestinfo(ctx context.Context, vm machine.VM, limit time.Duration) error
	Save(ctx context.Context, vm machine.VM, guestinfo map[string]string) error
	PowerOn(ctx context.Context, vm machine.VM) error
	PowerOff(ctx context.Context, vm machine.VM) error
	ShutDown(ctx context.Context, vm machine.VM) error
	Destroy(ctx context.Context, vm machine.VM) error
	SetAside(ctx context.Context, vm machine.VM) error
	Now(ctx context.Context) (time.Time, error)
}

// API is the cluster's Kubernetes API. Package kube implements it, and documents the methods.
type API interface {
	gates.Cluster

	Answering(ctx context.Context) ([]string, error)
	Ping(ctx context.Context, address netip.Addr) (now, expiry time.Time, err error)
	Version(ctx context.Context) (spec.Version, error)
	CheckJoinable(ctx context.Context) error
	CheckInitialized(ctx context.Context, initNode string) error
	CheckEndpoint(ctx context.Context, node string) error
	Configure(ctx context.Context, configuration []byte) error
	CertificateExpiry(ctx context.Context, node string) (time.Time, error)

	CheckSystemPods(ctx context.Context, node string) error
	CheckKubelet(ctx context.Context, node string) error
	CheckAPIServer(ctx context.Context, node string) error
	VerifyPodNetwork(ctx context.Context, node string, timeout time.Duration) error
	Leaders(ctx context.Context) ([]string, error)
	MoveLeadership(ctx context.Context, from []string) error
	VerifyControllers(ctx context.Context, node string) error

	ServingRequests(ctx context.Context) ([]machine.ServingRequest, error)
	Approve(ctx context.Context, request machine.ServingRequest) error
	UpgradeAddons(ctx context.Context, version spec.Version) error
	SpreadDNS(ctx context.Context) error
	EnsureDNSBudget(ctx context.Context, nodes int) error

	InitToken(node string) (string, error)
	CreateToken(ctx context.Context, node string, life time.Duration) (string, error)
	RevokeToken(ctx context.Context, node string) error

	Nodes(ctx context.Context) (map[string]machine.Node, error)
	ControlPlanes(ctx context.Context) (map[string]machine.Node, error)
	SyncLabelsAndTaints(ctx context.Context, name string, labels map[string]string, taints []corev1.Taint) error
	LabelsAndTaints(ctx context.Context) (map[string]machine.LabelsAndTaints, error)
	VolumesOnlyOn(ctx context.Context, nodes []string) ([]machine.Volume, error)
	Cordon(ctx context.Context, name string) error
	Drain(ctx context.Context, name string, settings spec.Drain, report func(string)) error
	AwaitOther(ctx context.Context, name string) error
	Withdraw(ctx context.Context, name, leaderCandidate string) error
	Readmit(ctx context.Context, name string) error
	DeleteNode(ctx context.Context, name string) error
}

// Etcd is the cluster's etcd. Package etcd implements it, and documents the methods.
type Etcd interface {
	Members(ctx context.Context) (quorum.Members, error)
	AskDirectly(ctx context.Context, peers []quorum.Peer) quorum.Members
	Remove(ctx context.Context, member, through quorum.Member) error
	MoveLeader(ctx context.Context, leader, leaderCandidate quorum.Member) error
}

// Channel is the maintenance channel. Package channel implements it, and documents the method.
type Channel interface {
	Ask(ctx context.Context, vm machine.VM, request maintenance.Request) ([]byte, error)
}

// apiAnswers tells whether one of this cluster's API servers answers at the endpoint.
func apiAnswers(ctx context.Context, api API) bool {
	_, err := api.Answering(ctx)
	return err == nil
}
