package provider

import (
	"context"
	"fmt"
	"slices"
	"sync"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// cluster is the way into one cluster.
type cluster struct {
	*lifecycle.Operator
	kube       *kube.Client
	snapshots  backup.Source
	clusterVMs ClusterVMs
	outside    Outside

	// labelsAndTaints are read once in a run, or an unchanged plan would ask for each node.
	labelsAndTaints map[string]machine.LabelsAndTaints
	readDecorations sync.Once
}

// cluster returns that of the provider's own settings.
func (s *lifecycleProvider) cluster(ctx context.Context) (*cluster, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened != nil {
		return s.opened, nil
	}
	settings := *s.config.Cluster
	settings.AllowVolumeLoss, settings.Replace = s.volumeLoss, s.replace
	c, err := s.openAt(ctx, settings, s.identity, s.clusterVMs, s.apiEndpoint)
	if err != nil {
		return nil, err
	}
	c.Balancer, err = s.balancer(ctx)
	if err != nil {
		return nil, err
	}
	s.opened = c
	return c, nil
}

// noteAPIEndpoint learns where a balancer serves. That cannot be a setting of the provider, or every VM would
// wait for the balancer. Whatever talks to the cluster depends on the APIEndpoint, and so comes after this.
func (s *lifecycleProvider) noteAPIEndpoint(in wire.APIEndpointInputs) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.config.External == nil && isKnown(in) {
		if _, stated := machine.StatedAPIAddress(s.config.Cluster.Endpoint); !stated {
			s.apiEndpoint, s.opened = &in, nil
		}
	}
}

// open leaves the balancer out.
func (s *session) open(ctx context.Context, settings spec.Cluster, identity pki.Identity, clusterVMs ClusterVMs) (*cluster, error) {
	return s.openAt(ctx, settings, identity, clusterVMs, nil)
}

// openAt takes the API's address from the endpoint that the program has declared, if there is one.
func (s *session) openAt(ctx context.Context, settings spec.Cluster, identity pki.Identity, clusterVMs ClusterVMs, declared *wire.APIEndpointInputs) (*cluster, error) {
	c := &cluster{clusterVMs: clusterVMs, outside: s.outside, Operator: &lifecycle.Operator{
		Cluster: settings, Identity: identity, ClusterVMs: clusterVMs, Channel: clusterVMs.Channel(identity),
		Progress: func(ctx context.Context, message string) { p.GetLogger(ctx).InfoStatus(message) },
	}}
	if s.config.External != nil {
		return c, c.connectExternal(s.config.External.Kubeconfig)
	}
	var stated bool
	c.APIAddress, stated = machine.StatedAPIAddress(settings.Endpoint)
	if declared != nil {
		c.APIAddress = declared.APIAddress
	} else if !stated {
		vms, err := clusterVMs.List(ctx, lifecycle.Everything)
		if err != nil {
			return nil, err
		}
		// If none has one there is no cluster, and nothing will be asked of it.
		var found bool
		c.APIAddress, found = machine.RecordedAPIAddress(vms)
		if !found {
			c.APIAddress = machine.APIAddress{Host: nowhere, PublicHost: nowhere}
		}
	}
	return c, c.connect(c.APIAddress.ForSlipway(settings.Endpoint))
}

// nowhere is a name that never resolves.
const nowhere = "no-endpoint-yet.invalid"

func (c *cluster) connect(endpoint spec.Endpoint) error {
	connection, err := c.outside.ControlPlane(endpoint, c.Identity)
	c.API, c.kube, c.Etcd = connection.API, connection.Client, connection.Etcd
	c.snapshots = connection.Snapshots
	c.Listen = connection.Listen
	return err
}

func (c *cluster) connectExternal(kubeconfig string) error {
	connection, err := c.outside.ExternalControlPlane(kubeconfig, c.Identity.ID)
	c.API, c.kube = connection.API, connection.Client
	c.APIAddress, c.Identity.Kubernetes = connection.APIAddress, pki.Pair{Certificate: connection.Authority}
	return err
}

// bypassDeadBalancers asks a control plane directly, so that one plan can replace lost balancers and lost nodes.
func (c *cluster) bypassDeadBalancers(ctx context.Context) error {
	if !c.Cluster.Endpoint.Traits().OnBalancerVMs {
		return nil
	}
	vms, err := c.clusterVMs.List(ctx, lifecycle.Everything)
	vms = slices.DeleteFunc(vms, func(vm machine.VM) bool { return !vm.HasJoined() || !vm.PoweredOn })
	i := slices.IndexFunc(vms, func(vm machine.VM) bool { return vm.Name.IsControlPlane() })
	if err != nil || i < 0 || slices.ContainsFunc(vms, func(vm machine.VM) bool { return c.Cluster.IsBalancer(vm.Name.Pool) }) {
		return err
	}
	return c.connect(spec.DirectEndpoint(vms[i].Status.Address.String(), spec.APIServerPort))
}

// machine opens the cluster and parses one of its names.
func (s *lifecycleProvider) machine(ctx context.Context, text string) (*cluster, machine.Name, error) {
	c, err := s.cluster(ctx)
	if err != nil {
		return nil, machine.Name{}, err
	}
	name, err := c.parse(text)
	return c, name, err
}

func (c *cluster) parse(text string) (machine.Name, error) {
	name, ok := machine.ParseName(c.Cluster.Name, text)
	if !ok {
		return name, fmt.Errorf("%q is not the name of a machine of the cluster %s", text, c.Cluster.Name)
	}
	return name, nil
}
