package awsinfra

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/vpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
)

// opening is a TCP port with either a range or a security group at the other end. AWS refuses a second rule
// for the same opening, so the opening alone names its resource.
type opening struct {
	port  int
	cidr  netip.Prefix
	group string
}

func (o opening) peer() string { return cmp.Or(o.group, o.cidr.String()) }

func (o opening) String() string { return fmt.Sprintf("%d-%s", o.port, o.peer()) }

func ingressRuleName(group string, o opening) string { return group + "-in-" + o.String() }

func egressRuleName(group string, o opening) string { return group + "-out-" + o.String() }

// openings holds each one's description.
type openings map[opening]string

// add keeps the same description of several, whatever their order.
func (all openings) add(o opening, description string) { all[o] = max(all[o], description) }

func ingressOf(cluster spec.Cluster, routes []route) openings {
	all := openings{}
	for _, r := range routes {
		for _, rule := range r.Ingress {
			for _, cidr := range rule.CIDRs {
				all.add(opening{port: r.Port, cidr: cidr}, rule.Description)
			}
			for _, group := range rule.SecurityGroups {
				all.add(opening{port: r.Port, group: group}, rule.Description)
			}
		}
		if r.api && r.side == spec.SideInternal {
			for _, zonePool := range cluster.ZonePools() {
				if subnet := zonePool.Network.Subnet; subnet.IsValid() {
					all.add(opening{port: r.Port, cidr: subnet}, "Cluster nodes")
				}
			}
		}
	}
	return all
}

// egressOf includes the health checks, which a balancer's outbound rules also govern.
func egressOf(routes []route) openings {
	all := openings{}
	for _, r := range routes {
		for _, port := range []int{r.TargetPort, r.HealthPort} {
			for _, zonePool := range r.targets.ZonePools() {
				all.add(opening{port: port, cidr: zonePool.Network.Subnet}, "Targets")
			}
		}
	}
	return all
}

// securityGroup declares a balancer's own group with its rules, and returns its ID.
func (s *endpointScope) securityGroup(side spec.Side, routes []route) (pulumi.StringInput, error) {
	name := s.name + "-" + string(side)
	groupName := derive(s.args.ClusterID, func(id string) string { return securityGroupName(s.args.Cluster.Name, id, side) })
	// The plugin removes the rule with which AWS opens a new group outwards.
	group, err := ec2.NewSecurityGroup(s.ctx, name, &ec2.SecurityGroupArgs{
		Name: groupName,
		// Other words would replace the group.
		Description: pulumi.String(fmt.Sprintf("The %s load balancer of the cluster %s", side, s.args.Cluster.Name)),
		VpcId:       pulumi.String(s.settings.VPC),
		Tags:        s.tags,
	}, s.options(s.importOrphan("SecurityGroup", name, groupName, s.findSecurityGroup))...)
	if err != nil {
		return nil, err
	}
	s.keep(group)

	ingress := ingressOf(s.args.Cluster, routes)
	orphans := s.findRules(side, name, group, ingress)
	for o, description := range ingress {
		ruleName := ingressRuleName(name, o)
		args := &vpc.SecurityGroupIngressRuleArgs{
			SecurityGroupId: group.ID(), IpProtocol: pulumi.String("tcp"), FromPort: pulumi.Int(o.port), ToPort: pulumi.Int(o.port),
			ReferencedSecurityGroupId: optional(o.group), Description: optional(description), Tags: s.tags,
		}
		if o.cidr.IsValid() {
			args.CidrIpv4 = pulumi.String(o.cidr.String())
		}
		rule, err := vpc.NewSecurityGroupIngressRule(s.ctx, ruleName, args, s.options(orphans.importOf(ruleName))...)
		if err != nil {
			return nil, err
		}
		s.keep(rule)
	}
	for o, description := range egressOf(routes) {
		ruleName := egressRuleName(name, o)
		rule, err := vpc.NewSecurityGroupEgressRule(s.ctx, ruleName, &vpc.SecurityGroupEgressRuleArgs{
			SecurityGroupId: group.ID(), IpProtocol: pulumi.String("tcp"), FromPort: pulumi.Int(o.port), ToPort: pulumi.Int(o.port),
			CidrIpv4: pulumi.String(o.cidr.String()), Description: pulumi.String(description), Tags: s.tags,
		}, s.options(orphans.importOf(ruleName))...)
		if err != nil {
			return nil, err
		}
		s.keep(rule)
	}
	return group.ID(), nil
}
