package awsinfra

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
)

// Network is what the lookups found.
type Network struct {
	// CIDRs are the VPC's IPv4 ranges.
	CIDRs []netip.Prefix
}

func (n Network) addresses() *netipx.IPSet {
	var b netipx.IPSetBuilder
	for _, cidr := range n.CIDRs {
		b.AddPrefix(cidr)
	}
	set, _ := b.IPSet() // The error only lists invalid ranges, which the set leaves out.
	return set
}

func (n Network) holds(subnet netip.Prefix) bool { return n.addresses().ContainsPrefix(subnet) }

// Inspect checks the endpoint's settings against the account, and declares nothing. Its error is spec.Problems.
// What a preview does not know yet is left to the update. A cluster with another type of endpoint has nothing to check.
func Inspect(ctx *pulumi.Context, cluster spec.Cluster, provider pulumi.ProviderResource) (Network, error) {
	if !cluster.Endpoint.Traits().InAWS {
		return Network{}, nil
	}
	settings := cluster.Endpoint.AWS
	if settings.VPC == spec.Unknown {
		return Network{}, nil
	}
	in := inspection{ctx: ctx, provider: pulumi.Provider(provider), cluster: cluster, vpc: settings.VPC}

	vpc, err := ec2.LookupVpc(ctx, &ec2.LookupVpcArgs{Id: &settings.VPC}, in.provider)
	if err != nil {
		// Every other lookup would fail for the same reason.
		in.notFound("endpoint.aws.vpc", settings.VPC, err,
			"check the ID, and that the AWS credentials and aws:region are those of its account and region")
		return Network{}, in.problems
	}
	// A preview answers with nothing while the provider's own settings are unknown. The update checks again.
	if ctx.DryRun() && vpc.CidrBlock == "" {
		return Network{}, nil
	}
	network := networkOf(vpc)

	for _, side := range settings.Sides() {
		in.checkSubnets(side)
		in.checkSecurityGroups(side)
		for _, r := range routesOf(cluster, side) {
			for _, zonePool := range r.targets.ZonePools() {
				in.checkTargets(r, zonePool, network)
			}
		}
	}
	if dns := settings.DNS; dns != nil {
		in.checkZone("endpoint.aws.dns.apiZone", dns.APIZone, dns.APIName())
		in.checkZone("endpoint.aws.dns.internalZone", dns.InternalZone, dns.InternalName())
	}
	return network, in.problems.Err()
}

func networkOf(vpc *ec2.LookupVpcResult) Network {
	blocks := []string{vpc.CidrBlock}
	for _, association := range vpc.CidrBlockAssociations {
		if association.State == "associated" && association.CidrBlock != vpc.CidrBlock {
			blocks = append(blocks, association.CidrBlock)
		}
	}
	var network Network
	for _, block := range blocks {
		if cidr, err := netip.ParsePrefix(block); err == nil {
			network.CIDRs = append(network.CIDRs, cidr)
		}
	}
	return network
}

type inspection struct {
	ctx      *pulumi.Context
	provider pulumi.InvokeOption
	cluster  spec.Cluster
	vpc      string
	problems spec.Problems
}

// wrapping is what the engine and the plugin put in front of AWS's reason.
var wrapping = regexp.MustCompile(`rpc error: code = \w+ desc = |invocation of \S+ returned an error: |invoking aws:\S+ |1 error occurred: \* `)

func (in *inspection) notFound(field, id string, err error, remedy string) {
	reason := wrapping.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "")
	in.problems.Add(field, fmt.Sprintf("%s cannot be looked up: %s", id, reason), remedy)
}

func (in *inspection) checkSubnets(side spec.Side) {
	remedy := "give the ID of a subnet of " + in.vpc
	byZone := map[string]string{}
	for i, id := range in.cluster.Endpoint.AWS.Balancer(side).Subnets {
		field := fmt.Sprintf("%s.subnets[%d]", balancerField(side), i)
		if id == spec.Unknown {
			continue
		}
		subnet, err := ec2.LookupSubnet(in.ctx, &ec2.LookupSubnetArgs{Id: &id}, in.provider)
		switch {
		case err != nil:
			in.notFound(field, id, err, remedy)
		case subnet.VpcId != in.vpc:
			in.problems.Add(field, fmt.Sprintf("%s is in another VPC, %s", id, subnet.VpcId), remedy)
		case byZone[subnet.AvailabilityZone] != "":
			in.problems.Add(field, fmt.Sprintf("%s is in %s, like %s", id, subnet.AvailabilityZone, byZone[subnet.AvailabilityZone]),
				"give a balancer one subnet in each zone")
		default:
			byZone[subnet.AvailabilityZone] = id
		}
	}
}

func (in *inspection) checkSecurityGroups(side spec.Side) {
	remedy := "give the ID of a security group of " + in.vpc
	for i, id := range in.cluster.Endpoint.AWS.Balancer(side).SecurityGroups {
		field := fmt.Sprintf("%s.securityGroups[%d]", balancerField(side), i)
		if id == spec.Unknown {
			continue
		}
		group, err := ec2.LookupSecurityGroup(in.ctx, &ec2.LookupSecurityGroupArgs{Id: &id}, in.provider)
		if err != nil {
			in.notFound(field, id, err, remedy)
		} else if group.VpcId != in.vpc {
			in.problems.Add(field, fmt.Sprintf("%s is in another VPC, %s", id, group.VpcId), remedy)
		}
	}
}

func (in *inspection) checkTargets(r route, zonePool spec.Pool, network Network) {
	subnet, first := zonePool.Network.Subnet, r.targets.At(0).Network.Subnet
	field := in.cluster.FieldOf(zonePool, "network.subnet")
	switch {
	case !subnet.IsValid():
		in.problems.Add(field, "is not set, so a balancer cannot be allowed to reach the nodes",
			"state the subnet that their addresses come from")
	case network.holds(subnet) != network.holds(first):
		in.problems.Add(field,
			fmt.Sprintf("only one of the subnets %s and %s of the pool %s is inside %s %v", first, subnet, r.Pool, in.vpc, network.CIDRs),
			"put a balancer's targets all inside or all outside the VPC")
	case network.holds(subnet):
	case network.addresses().OverlapsPrefix(subnet):
		// AWS wants a target outside the VPC to be registered differently from one inside.
		in.problems.Add(field, fmt.Sprintf("%s lies partly inside %s %v", subnet, in.vpc, network.CIDRs),
			"give a balancer's targets a subnet wholly inside or wholly outside the VPC")
	case r.PreserveClientIP:
		remedy := "remove it, and set proxyProtocol if the targets can read that header"
		if r.api {
			remedy = "remove it; proxyProtocol passes the address on for further listeners, but the API server cannot read that header"
		}
		in.problems.Add(r.field+".preserveClientIP", fmt.Sprintf(
			"cannot work: AWS keeps a client's address only for targets in the VPC, and the subnet %s of the pool %s is outside %s %v",
			subnet, r.Pool, in.vpc, network.CIDRs), remedy)
	}
}

func (in *inspection) checkZone(field, id, record string) {
	if id == "" || id == spec.Unknown || strings.Contains(record, spec.Unknown) {
		return
	}
	zone, err := route53.LookupZone(in.ctx, &route53.LookupZoneArgs{ZoneId: &id}, in.provider)
	if err != nil {
		in.notFound(field, id, err, "give the ID of a hosted zone in this account")
		return
	}
	domain := strings.TrimSuffix(zone.Name, ".")
	if !strings.HasSuffix(strings.ToLower("."+record), strings.ToLower("."+domain)) {
		in.problems.Add(field, fmt.Sprintf("%s is the zone of %s, which cannot hold %s", id, domain, record),
			"give the zone of endpoint.aws.dns.domain, or correct the domain")
	}
}
