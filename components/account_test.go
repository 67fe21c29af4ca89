package components_test

import (
	"fmt"
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
)

const (
	awsType      = "pulumi:providers:aws"
	balancerType = "aws:lb/loadBalancer:LoadBalancer"
	listenerType = "aws:lb/listener:Listener"
	recordType   = "aws:route53/record:Record"
	roleType     = "aws:iam/role:Role"

	region = "eu-west-2"
	vpc    = "vpc-0000000a"
	issuer = "https://prod-oidc.s3.eu-west-2.amazonaws.com"
)

// account has one VPC, away from the nodes' subnet, with every subnet and group that is asked for.
type account struct{ vpc, domain string }

func (a *account) lookUp(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if a != nil {
		switch args.Token {
		case "aws:ec2/getVpc:getVpc":
			return resource.PropertyMap{"cidrBlock": resource.NewProperty("172.31.0.0/16")}, nil
		case "aws:ec2/getSubnet:getSubnet":
			return resource.PropertyMap{"vpcId": resource.NewProperty(a.vpc), "availabilityZone": args.Args["id"]}, nil
		case "aws:ec2/getSecurityGroup:getSecurityGroup":
			return resource.PropertyMap{"vpcId": resource.NewProperty(a.vpc)}, nil
		case "aws:route53/getZone:getZone":
			return resource.PropertyMap{"name": resource.NewProperty(a.domain)}, nil
		}
	}
	return nil, fmt.Errorf("unexpected call of %s", args.Token)
}

// inAWS is an engine whose stack has a region.
func inAWS() *engine {
	e := &engine{config: vCenterConfig(), account: &account{vpc: vpc, domain: "example.test"}}
	e.config["aws:region"] = region
	return e
}

func behindAWS(c *components.Spec) {
	c.Endpoint = components.EndpointSpec{Type: components.EndpointAWS, AWS: &components.AWSEndpoint{
		VPC:      vpc,
		Internal: components.LoadBalancer{Subnets: []string{"subnet-0000000a"}},
		External: &components.LoadBalancer{
			Subnets: []string{"subnet-0000000b"}, Ingress: []components.IngressRule{{CIDRs: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}}},
		},
	}}
}

func withRoles(c *components.Spec) {
	c.IAM = &components.IAM{Bucket: "prod-oidc", Roles: map[string]components.IAMRole{"dns": {
		ServiceAccounts: []string{"kube-system/external-dns"}, Policies: []string{"arn:aws:iam::aws:policy/ReadOnlyAccess"},
	}}}
}
