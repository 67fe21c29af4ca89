package provider

import (
	"context"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/bootstrap/transfer"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws/nlb"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Outside is how the provider reaches the systems that it works on. The model test stands in for them.
type Outside interface {
	// VCenter is patient if vCenter has already answered in this run.
	VCenter(settings spec.VCenter, patient bool) VCenter
	ControlPlane(endpoint spec.Endpoint, identity pki.Identity) (Connection, error)
	ExternalControlPlane(kubeconfig, clusterID string) (Connection, error)
	TargetGroups(ctx context.Context, account balancer.AWS, groups []balancer.TargetGroup) (balancer.Balancer, error)
	// AskEndpoint describes the API server of another cluster that answers there, and is empty if none does.
	AskEndpoint(ctx context.Context, endpoint spec.Endpoint, authority pki.Pair) string
}

// VCenter is one session. Package vcenter describes the methods.
type VCenter interface {
	ClusterVMs(cluster, id string) ClusterVMs
	InventoryScan(ctx context.Context, request vcenter.Request) (vcenter.InventoryScan, error)
	Preflight(ctx context.Context, request vcenter.Request) (vcenter.Report, error)
	Close(ctx context.Context) error
}

// ClusterVMs is one cluster's VMs, images and rules. Package vcenter describes the methods.
type ClusterVMs interface {
	lifecycle.ClusterVMs
	Survey(ctx context.Context) ([]vcenter.VMRef, error)
	SetOwner(ctx context.Context, vm machine.VM, ownership machine.Ownership) error
	Expect(name machine.Name)
	Channel(identity pki.Identity) lifecycle.Channel
	StageImage(ctx context.Context, cluster spec.Cluster, name machine.Name, staging machine.Staging) (uuid string, err error)
	DeleteUnusedImages(ctx context.Context, pools []spec.Pool, wanted func(machine.Name) bool) error
	Retag(ctx context.Context, vm machine.VM, former, wanted []string) error
	SyncAntiAffinityRule(ctx context.Context, pool string, vms []machine.VM, preview bool) (changed bool, err error)
}

// Connection is the way to one control plane.
type Connection struct {
	API lifecycle.API
	// Client is the API once more, for Helm's releases and the add-ons, of which the lifecycle knows nothing.
	Client *kube.Client
	// Etcd is set for a control plane of Slipway's, and APIAddress and Authority for an external one.
	Etcd       lifecycle.Etcd
	APIAddress machine.APIAddress
	Authority  string
	// Snapshots is Etcd once more, for backups.
	Snapshots backup.Source
	// Listen is how its first machine reaches this one, in a restore.
	Listen lifecycle.Listener
}

// network is the real Outside.
type network struct{}

type vcenterClient struct{ *vcenter.Client }

func (c vcenterClient) ClusterVMs(cluster, id string) ClusterVMs {
	return vcenterVMs{c.Client.ClusterVMs(cluster, id)}
}

type vcenterVMs struct{ *vcenter.ClusterVMs }

func (v vcenterVMs) Channel(identity pki.Identity) lifecycle.Channel {
	return channel.New(v.ClusterVMs, identity)
}

func (network) VCenter(settings spec.VCenter, patient bool) VCenter {
	return vcenterClient{vcenter.New(settings, patient)}
}

func (network) ControlPlane(endpoint spec.Endpoint, identity pki.Identity) (Connection, error) {
	client, err := kube.New(endpoint, identity)
	if err != nil {
		return Connection{}, err
	}
	members, err := etcd.New(client, identity.Etcd)
	return Connection{API: client, Client: client, Etcd: members, Snapshots: members, Listen: transfer.ListenToward}, err
}

func (network) ExternalControlPlane(kubeconfig, clusterID string) (Connection, error) {
	external, err := kube.ParseExternal(kubeconfig)
	if err != nil {
		return Connection{}, err
	}
	client, err := external.Client(clusterID)
	return Connection{API: client, Client: client, APIAddress: external.APIAddress, Authority: external.Authority}, err
}

func (network) TargetGroups(ctx context.Context, account balancer.AWS, groups []balancer.TargetGroup) (balancer.Balancer, error) {
	return nlb.New(ctx, account, groups)
}

func (network) AskEndpoint(ctx context.Context, endpoint spec.Endpoint, authority pki.Pair) string {
	return kube.AskEndpoint(ctx, endpoint, authority)
}
