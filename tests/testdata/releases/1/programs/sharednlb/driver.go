package main

import (
	"net/netip"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/lb"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
)

type sharedNLB struct {
	arn, host, vpc string
	group          *lb.TargetGroup
}

var _ components.Attacher = (*sharedNLB)(nil)

// Provision declares what does not depend on any machine.
func (s *sharedNLB) Provision(ctx *pulumi.Context, name string, args *components.DriverArgs, opts ...pulumi.ResourceOption) (_ *components.Frontend, err error) {
	s.group, err = lb.NewTargetGroup(ctx, name, &lb.TargetGroupArgs{
		Name:        pulumi.Sprintf("api-%s", args.ClusterID),
		VpcId:       pulumi.String(s.vpc),
		TargetType:  pulumi.String("ip"),
		Protocol:    pulumi.String("TCP"),
		Port:        pulumi.Int(6443),
		HealthCheck: lb.TargetGroupHealthCheckArgs{Protocol: pulumi.String("HTTPS"), Path: pulumi.String("/readyz"), Interval: pulumi.Int(10)},
	}, opts...)
	if err != nil {
		return nil, err
	}
	listener, err := lb.NewListener(ctx, name, &lb.ListenerArgs{
		LoadBalancerArn: pulumi.String(s.arn),
		Protocol:        pulumi.String("TCP"),
		Port:            pulumi.Int(args.Spec.Endpoint.Port),
		DefaultActions:  lb.ListenerDefaultActionArray{lb.ListenerDefaultActionArgs{Type: pulumi.String("forward"), TargetGroupArn: s.group.Arn}},
	}, append(opts, args.Protect)...)
	return &components.Frontend{Host: pulumi.String(s.host), Resources: []pulumi.Resource{listener}}, err
}

// Attach lists an address for good, and leaves it to the health check whether a control plane has it now.
// Returning the group in Frontend.TargetGroups instead would have Slipway take each node out before it stops.
func (s *sharedNLB) Attach(ctx *pulumi.Context, name string, backend netip.AddrPort, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return lb.NewTargetGroupAttachment(ctx, name, &lb.TargetGroupAttachmentArgs{
		TargetGroupArn:   s.group.Arn,
		TargetId:         pulumi.String(backend.Addr().String()),
		Port:             pulumi.Int(backend.Port()),
		AvailabilityZone: pulumi.String("all"),
	}, opts...)
}
