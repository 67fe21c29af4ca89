package awsinfra

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/lb"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
)

func (s *endpointScope) balancer(side spec.Side, routes []route) (*lb.LoadBalancer, error) {
	settings := s.settings.Balancer(side)
	// Every balancer starts with a group, since giving it its first would replace it.
	own, err := s.securityGroup(side, routes)
	if err != nil {
		return nil, err
	}
	name := pulumi.StringInput(pulumi.String(settings.Name))
	if settings.Name == "" {
		name = derive(s.args.ClusterID, func(id string) string { return balancerName(s.args.Cluster.Name, id, side) })
	}
	logicalName := s.name + "-" + string(side)
	balancer, err := lb.NewLoadBalancer(s.ctx, logicalName, &lb.LoadBalancerArgs{
		Name:                         name,
		LoadBalancerType:             pulumi.String("network"),
		Internal:                     pulumi.Bool(side == spec.SideInternal),
		Subnets:                      pulumi.ToStringArray(sortedSet(settings.Subnets)),
		SecurityGroups:               append(pulumi.StringArray{own}, pulumi.ToStringArray(sortedSet(settings.SecurityGroups))...),
		EnableCrossZoneLoadBalancing: pulumi.BoolPtrFromPtr(s.settings.CrossZone),
		Tags:                         s.tags,
	}, s.options(cmp.Or(s.args.Protect, pulumi.Composite()), s.importOrphan("LoadBalancer", logicalName, name, s.findBalancer))...)
	if err != nil {
		return nil, err
	}
	s.keep(balancer)
	return balancer, nil
}

// forward declares a route's target group and its listener.
func (s *endpointScope) forward(balancer *lb.LoadBalancer, r route) (TargetGroup, error) {
	// The plugin replaces a resource with a stated name by deleting it first, which AWS refuses while a
	// listener uses the group. Under a new logical name the successor comes first, and the old group goes last.
	logicalName := s.name + "-" + r.groupKey()
	name := derive(s.args.ClusterID, func(id string) string { return targetGroupName(s.args.Cluster.Name, id, r) })
	group, err := lb.NewTargetGroup(s.ctx, logicalName, &lb.TargetGroupArgs{
		Name:                  name,
		VpcId:                 pulumi.String(s.settings.VPC),
		TargetType:            pulumi.String("ip"),
		Protocol:              pulumi.String("TCP"),
		Port:                  pulumi.Int(r.TargetPort),
		HealthCheck:           healthCheck(r, s.settings.HealthCheck),
		DeregistrationDelay:   seconds(s.settings.DeregistrationDelay),
		ConnectionTermination: pulumi.Bool(true),
		PreserveClientIp:      pulumi.String(strconv.FormatBool(r.PreserveClientIP)),
		ProxyProtocolV2:       pulumi.Bool(r.ProxyProtocol),
		Tags:                  s.tags,
	}, s.options(s.importOrphan("TargetGroup", logicalName, name, s.findTargetGroup))...)
	if err != nil {
		return TargetGroup{}, err
	}
	listenerName := fmt.Sprintf("%s-%s-%d", s.name, r.side, r.Port)
	listener, err := lb.NewListener(s.ctx, listenerName, &lb.ListenerArgs{
		LoadBalancerArn: balancer.Arn,
		Protocol:        pulumi.String("TCP"),
		Port:            pulumi.Int(r.Port),
		DefaultActions: lb.ListenerDefaultActionArray{
			lb.ListenerDefaultActionArgs{Type: pulumi.String("forward"), TargetGroupArn: group.Arn},
		},
		Tags: s.tags,
	}, s.options(s.importOrphan("Listener", listenerName, balancer.Arn, s.findListener(r.Port)))...)
	if err != nil {
		return TargetGroup{}, err
	}
	s.keep(group, listener)
	return TargetGroup{ARN: group.Arn, Pool: r.Pool, API: r.api, OutsideVPC: !s.args.Network.holds(r.targets.At(0).Network.Subnet)}, nil
}

func healthCheck(r route, pace spec.HealthCheck) lb.TargetGroupHealthCheckArgs {
	check := lb.TargetGroupHealthCheckArgs{
		Protocol:           pulumi.String(r.healthProtocol()),
		Port:               pulumi.String(strconv.Itoa(r.HealthPort)),
		Interval:           seconds(pace.Interval),
		Timeout:            seconds(pace.Timeout),
		HealthyThreshold:   pulumi.Int(pace.HealthyThreshold),
		UnhealthyThreshold: pulumi.Int(pace.UnhealthyThreshold),
	}
	switch {
	case r.api:
		check.Path, check.Matcher = pulumi.String(r.HealthPath), pulumi.String("200")
	case r.HealthPath != "":
		check.Path, check.Matcher = pulumi.String(r.HealthPath), pulumi.String("200-399")
	}
	return check
}

func seconds(d spec.Duration) pulumi.Int { return pulumi.Int(d.Std().Seconds()) }

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
