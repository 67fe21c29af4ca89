package awsinfra

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/lb"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
)

// EndpointArgs describe a cluster whose endpoint has the type aws.
type EndpointArgs struct {
	Cluster   spec.Cluster
	ClusterID pulumi.StringOutput
	Recorded  Recorded
	// Network comes from Inspect.
	Network Network
	// Protect goes on the balancers, whose loss would change the address. It may be nil.
	Protect pulumi.ResourceOption
}

// TargetGroup is declared empty. Slipway's provider registers and deregisters its targets.
type TargetGroup struct {
	ARN  pulumi.StringOutput
	Pool string
	// API marks a group that serves the Kubernetes API, and OutsideVPC one whose targets have no zone.
	API, OutsideVPC bool
}

// Endpoint is where the balancers serve.
type Endpoint struct {
	// Host is for nodes, and PublicHost for the kubeconfig.
	Host, PublicHost pulumi.StringOutput
	// Names are the balancers' own DNS names, the internal one's first.
	Names        []pulumi.StringInput
	TargetGroups []TargetGroup
	// Resources must exist before traffic flows.
	Resources []pulumi.Resource
}

type endpointScope struct {
	scope
	args     EndpointArgs
	settings *spec.AWS
}

// NewEndpoint declares the balancers and their records, with opts on each resource.
func NewEndpoint(ctx *pulumi.Context, name string, args EndpointArgs, opts ...pulumi.ResourceOption) (Endpoint, error) {
	settings := args.Cluster.Endpoint.AWS
	common, err := newScope(ctx, name, args.ClusterID, args.Recorded, opts)
	if err != nil {
		return Endpoint{}, err
	}
	s := endpointScope{scope: common, args: args, settings: settings}
	s.tags = tagsOf(settings.Tags, args.Cluster.Name, args.ClusterID)

	var endpoint Endpoint
	balancers := map[spec.Side]*lb.LoadBalancer{}
	for _, side := range settings.Sides() {
		routes := routesOf(args.Cluster, side)
		balancer, err := s.balancer(side, routes)
		if err != nil {
			return Endpoint{}, err
		}
		balancers[side] = balancer
		endpoint.Names = append(endpoint.Names, balancer.DnsName)
		for _, r := range routes {
			group, err := s.forward(balancer, r)
			if err != nil {
				return Endpoint{}, err
			}
			endpoint.TargetGroups = append(endpoint.TargetGroups, group)
		}
	}

	public := balancers[spec.SideInternal]
	endpoint.Host = public.DnsName
	if host := settings.DNS.InternalName(); host != "" {
		endpoint.Host, err = s.record("api-int", host, settings.DNS.InternalZone, public)
		if err != nil {
			return Endpoint{}, err
		}
	}
	endpoint.PublicHost = endpoint.Host
	if external, ok := balancers[spec.SideExternal]; ok {
		public, endpoint.PublicHost = external, external.DnsName
	}
	if host := settings.DNS.APIName(); host != "" {
		endpoint.PublicHost, err = s.record("api", host, settings.DNS.APIZone, public)
		if err != nil {
			return Endpoint{}, err
		}
	}
	endpoint.Resources = s.declared
	return endpoint, nil
}

// record returns the host as it was given, in an output that depends on the record.
func (s *endpointScope) record(label, host, zone string, balancer *lb.LoadBalancer) (pulumi.StringOutput, error) {
	name := s.name + "-" + label
	record, err := route53.NewRecord(s.ctx, name, &route53.RecordArgs{
		ZoneId: pulumi.String(zone),
		Name:   pulumi.String(host),
		Type:   pulumi.String("A"),
		// An existing record may be another cluster's.
		AllowOverwrite: pulumi.Bool(false),
		Aliases: route53.RecordAliasArray{route53.RecordAliasArgs{
			Name: balancer.DnsName, ZoneId: balancer.ZoneId,
			// The first API server is reached before it is healthy.
			EvaluateTargetHealth: pulumi.Bool(false),
		}},
	}, s.options(s.importOrphan("Record", name, balancer.DnsName, s.findRecord(zone, host)))...)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	s.keep(record)
	return derive(record.Name, func(string) string { return host }), nil
}
