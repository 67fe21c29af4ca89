//go:build linux

package cloud

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Resource is something that the account holds.
type Resource struct {
	Kind string            `json:"kind"`
	ID   string            `json:"id"`
	Name string            `json:"name"`
	Tags map[string]string `json:"tags"`
}

// listings has the results of the calls that an inventory makes.
type listings struct {
	SecurityGroups []struct {
		ID   string    `xml:"groupId"`
		Name string    `xml:"groupName"`
		Tags []ec2Pair `xml:"tagSet>item"`
	} `xml:"securityGroupInfo>item"`
	Roles     []struct{ Arn, RoleName string } `xml:"ListRolesResult>Roles>member"`
	Providers []string                         `xml:"ListOpenIDConnectProvidersResult>OpenIDConnectProviderList>member>Arn"`
	Buckets   []string                         `xml:"Buckets>Bucket>Name"`
	Objects   []string                         `xml:"Contents>Key"`

	BalancerTags []pair `xml:"DescribeTagsResult>TagDescriptions>member>Tags>member"`
	RoleTags     []pair `xml:"ListRoleTagsResult>Tags>member"`
	ProviderTags []pair `xml:"GetOpenIDConnectProviderResult>Tags>member"`
	S3Tags       []pair `xml:"TagSet>Tag"`
}

// inventory collects resources until its first error.
type inventory struct {
	moto      moto
	resources []Resource
	err       error
}

// Resources lists everything beyond the seed.
func (c *Cloud) Resources() ([]Resource, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	in := inventory{moto: c.moto, resources: []Resource{}, err: c.follow(elb, ec2, route53)}
	in.addBalancing(c)
	in.addNetwork(c.held)
	in.addIdentities()
	in.addStorage()
	return slices.DeleteFunc(in.resources, func(r Resource) bool {
		return slices.ContainsFunc(c.seed, func(seeded Resource) bool { return seeded.ID == r.ID })
	}), in.err
}

func (in *inventory) add(kind, id, name string, tags map[string]string) {
	if tags == nil {
		tags = map[string]string{}
	}
	in.resources = append(in.resources, Resource{kind, awsARNs.Replace(id), name, tags})
}

func (in *inventory) query(service, action string, pairs ...string) (result listings) {
	if in.err == nil {
		result, in.err = query[listings](in.moto, service, action, pairs...)
	}
	return result
}

func (in *inventory) getS3(path, parameters string) (result listings) {
	if in.err == nil {
		result, in.err = get[listings](in.moto, s3, (&url.URL{Path: "/" + path, RawQuery: parameters}).RequestURI())
		if in.err != nil && strings.Contains(in.err.Error(), "NoSuchTagSet") {
			in.err = nil
		}
	}
	return result
}

func (in *inventory) addBalancing(c *Cloud) {
	add := func(kind, arn, name string) {
		in.add(kind, arn, name, toMap(in.query(elb, "DescribeTags", "ResourceArns.member.1", arn).BalancerTags))
	}
	for _, b := range c.held.Balancers {
		add("loadBalancer", b.LoadBalancerArn, b.LoadBalancerName)
		for _, l := range c.held.Listeners {
			if l.LoadBalancerArn == b.LoadBalancerArn {
				add("listener", l.ListenerArn, fmt.Sprintf("%s:%d", b.LoadBalancerName, l.Port))
			}
		}
	}
	for _, g := range c.held.Groups {
		add("targetGroup", g.TargetGroupArn, g.TargetGroupName)
		for _, t := range c.plane.Health(g.TargetGroupArn) {
			in.add("target", fmt.Sprintf("%s/%s", g.TargetGroupArn, t.Address), fmt.Sprintf("%s %s %s", g.TargetGroupName, t.Address, t.State), nil)
		}
	}
}

func (in *inventory) addNetwork(h holdings) {
	for _, g := range in.query(ec2, "DescribeSecurityGroups").SecurityGroups {
		in.add("securityGroup", g.ID, g.Name, toMap(g.Tags))
	}
	for _, r := range h.Rules {
		direction := "ingress"
		if r.Egress {
			direction = "egress"
		}
		in.add("securityGroupRule", r.ID, fmt.Sprintf("%s %s %s %d-%d %s", r.Group, direction, r.Protocol, r.From, r.To, r.CIDR), toMap(r.Tags))
	}
	for _, r := range h.Records {
		in.add("record", r.zone+"_"+hostName(r.Name)+"_"+r.Type, hostName(r.Name), nil)
	}
}

func (in *inventory) addIdentities() {
	for _, role := range in.query(iam, "ListRoles").Roles {
		in.add("role", role.Arn, role.RoleName, toMap(in.query(iam, "ListRoleTags", "RoleName", role.RoleName).RoleTags))
	}
	for _, arn := range in.query(iam, "ListOpenIDConnectProviders").Providers {
		_, issuer, _ := strings.Cut(arn, "/")
		in.add("oidcProvider", arn, issuer, toMap(in.query(iam, "GetOpenIDConnectProvider", "OpenIDConnectProviderArn", arn).ProviderTags))
	}
}

func (in *inventory) addStorage() {
	for _, bucket := range in.getS3("", "").Buckets {
		in.add("bucket", bucket, bucket, toMap(in.getS3(bucket, "tagging").S3Tags))
		for _, key := range in.getS3(bucket, "list-type=2").Objects {
			in.add("object", bucket+"/"+key, key, toMap(in.getS3(bucket+"/"+key, "tagging").S3Tags))
		}
	}
}
