//go:build linux

package aws

import (
	"fmt"
	"slices"
	"strings"
)

// kind is a resource type or a function of the official plugin.
type kind struct {
	terraform string
	renames   []rename
	refused   []string // inputs that the bridge shapes otherwise, and would ignore
}

var resources = map[string]kind{
	"aws:lb/loadBalancer:LoadBalancer":                   {terraform: "aws_lb"},
	"aws:lb/targetGroup:TargetGroup":                     {terraform: "aws_lb_target_group"},
	"aws:lb/listener:Listener":                           {terraform: "aws_lb_listener"},
	"aws:lb/targetGroupAttachment:TargetGroupAttachment": {terraform: "aws_lb_target_group_attachment"},
	"aws:ec2/subnet:Subnet":                              {terraform: "aws_subnet"},
	"aws:ec2/securityGroup:SecurityGroup": {
		terraform: "aws_security_group",
		renames:   []rename{{official: "ingress", bridged: "ingresses"}, {official: "egress", bridged: "egresses"}},
	},
	"aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule": {terraform: "aws_vpc_security_group_ingress_rule"},
	"aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule":   {terraform: "aws_vpc_security_group_egress_rule"},
	"aws:route53/record:Record": {
		terraform: "aws_route53_record",
		renames:   []rename{{official: "aliases", bridged: "alias", change: toSingle}},
		refused:   []string{"failoverRoutingPolicies", "geolocationRoutingPolicies", "latencyRoutingPolicies", "weightedRoutingPolicies"},
	},
	"aws:iam/role:Role":                                   {terraform: "aws_iam_role"},
	"aws:iam/rolePolicy:RolePolicy":                       {terraform: "aws_iam_role_policy"},
	"aws:iam/rolePolicyAttachment:RolePolicyAttachment":   {terraform: "aws_iam_role_policy_attachment"},
	"aws:iam/openIdConnectProvider:OpenIdConnectProvider": {terraform: "aws_iam_openid_connect_provider"},
	"aws:s3/bucketV2:BucketV2": {
		terraform: "aws_s3_bucket",
		refused:   []string{"loggings", "replicationConfigurations", "serverSideEncryptionConfigurations", "versionings", "websites"},
	},
	"aws:s3/bucketObjectv2:BucketObjectv2":                   {terraform: "aws_s3_object", refused: []string{"source"}},
	"aws:s3/bucketPolicy:BucketPolicy":                       {terraform: "aws_s3_bucket_policy"},
	"aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock": {terraform: "aws_s3_bucket_public_access_block"},
}

var functions = map[string]kind{
	"aws:ec2/getVpc:getVpc":                     {terraform: "aws_vpc"},
	"aws:ec2/getSubnet:getSubnet":               {terraform: "aws_subnet"},
	"aws:ec2/getSecurityGroup:getSecurityGroup": {terraform: "aws_security_group"},
	"aws:route53/getZone:getZone":               {terraform: "aws_route53_zone"},

	"aws:ec2/getSecurityGroups:getSecurityGroups":               {terraform: "aws_security_groups"},
	"aws:vpc/getSecurityGroupRules:getSecurityGroupRules":       {terraform: "aws_vpc_security_group_rules"},
	"aws:vpc/getSecurityGroupRule:getSecurityGroupRule":         {terraform: "aws_vpc_security_group_rule"},
	"aws:lb/getLoadBalancer:getLoadBalancer":                    {terraform: "aws_lb"},
	"aws:lb/getTargetGroup:getTargetGroup":                      {terraform: "aws_lb_target_group"},
	"aws:lb/getListener:getListener":                            {terraform: "aws_lb_listener"},
	"aws:route53/getRecords:getRecords":                         {terraform: "aws_route53_records"},
	"aws:iam/getRole:getRole":                                   {terraform: "aws_iam_role"},
	"aws:iam/getOpenIdConnectProvider:getOpenIdConnectProvider": {terraform: "aws_iam_openid_connect_provider"},
	"aws:resourcegroupstaggingapi/getResources:getResources":    {terraform: "aws_resourcegroupstaggingapi_resources"},
}

// configuration is the provider's own inputs.
var configuration = kind{renames: []rename{{official: "assumeRole", bridged: "assumeRoles", change: toList}}}

func terraformNames() []string {
	var names []string
	for _, kinds := range []map[string]kind{resources, functions} {
		for _, k := range kinds {
			names = append(names, k.terraform)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// title is "LbListener" for aws_lb_listener.
func (k kind) title() string {
	var title strings.Builder
	for _, word := range strings.Split(k.terraform, "_")[1:] {
		title.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return title.String()
}

func (k kind) resourceToken() string {
	title := k.title()
	return "aws:index/" + strings.ToLower(title[:1]) + title[1:] + ":" + title
}

func (k kind) functionToken() string { return "aws:index/get" + k.title() + ":get" + k.title() }

func notModelled(token string) error {
	return fmt.Errorf("the stand-in AWS plugin does not model %s", token)
}

// retype puts the bridge's token in a request's URN and type. The types of parents, and the name, stay.
func retype(urn, token *string) (kind, error) {
	const qualifiedType, name = 2, 3
	parts := strings.SplitN(*urn, "::", name+1)
	if len(parts) <= name {
		return kind{}, fmt.Errorf("%q is not a URN", *urn)
	}
	own := strings.LastIndex(parts[qualifiedType], "$") + 1
	k, ok := resources[parts[qualifiedType][own:]]
	if !ok {
		return kind{}, notModelled(parts[qualifiedType][own:])
	}
	*token = k.resourceToken()
	parts[qualifiedType] = parts[qualifiedType][:own] + *token
	*urn = strings.Join(parts, "::")
	return k, nil
}
