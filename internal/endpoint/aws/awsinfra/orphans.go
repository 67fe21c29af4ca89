package awsinfra

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/lb"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/resourcegroupstaggingapi"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
)

// An orphan is a resource that AWS made for an update which was killed before it could record that. AWS refuses to make it
// again, so the next update imports it. A bucket's policy, public access block and objects, and a role's policies, need no
// import: making one again overwrites it.

// Recorded is what a stack's state had in AWS before this run. With the zero value no orphan is looked for.
type Recorded struct {
	// hasRun says that an earlier run got as far as AWS.
	hasRun bool
	// names has the logical names, by the last word of their type.
	names map[string][]string
}

// RecordedIn takes the URNs of a stack's resources.
func RecordedIn(urns iter.Seq[string]) Recorded {
	recorded := Recorded{names: map[string][]string{}}
	for text := range urns {
		urn := resource.URN(text)
		token := string(urn.Type())
		if strings.HasPrefix(token, "aws:") || token == "pulumi:providers:aws" {
			kind := string(urn.Type().Name())
			recorded.hasRun, recorded.names[kind] = true, append(recorded.names[kind], urn.Name())
		}
	}
	return recorded
}

// mayLack tells whether a resource could be an orphan.
func (r Recorded) mayLack(kind, name string) bool {
	return r.hasRun && !slices.Contains(r.names[kind], name)
}

// finder returns the ID under which to import what a key leads to, if that is the cluster's, and otherwise nothing. The plugin
// reports "not found" as any other error, so an error finds nothing either. Creation then fails on a resource that exists.
type finder func(key, clusterID string) (id string)

// importOrphan is the option for a resource of that kind and logical name.
func (s *scope) importOrphan(kind, name string, key pulumi.StringInput, find finder) pulumi.ResourceOption {
	if !s.recorded.mayLack(kind, name) {
		return pulumi.Composite()
	}
	return importID(pulumix.Apply2(key.ToStringOutput(), s.clusterID, find))
}

// importID creates the resource if the ID is empty.
func importID(id pulumix.Output[string]) pulumi.ResourceOption {
	return pulumi.Import(pulumix.Apply(id, func(id string) pulumi.ID { return pulumi.ID(id) }).Untyped().(pulumi.IDOutput))
}

func (s *scope) findSecurityGroup(name, clusterID string) string {
	found, err := ec2.GetSecurityGroups(s.ctx, &ec2.GetSecurityGroupsArgs{
		Filters: []ec2.GetSecurityGroupsFilter{{Name: "group-name", Values: []string{name}}},
		Tags:    map[string]string{clusterIDTag: clusterID},
	}, s.provider)
	if err != nil || len(found.Ids) != 1 {
		return ""
	}
	return found.Ids[0]
}

func (s *scope) findBalancer(name, clusterID string) string {
	found, err := lb.LookupLoadBalancer(s.ctx, &lb.LookupLoadBalancerArgs{Name: &name}, s.provider)
	if err != nil || found.Tags[clusterIDTag] != clusterID {
		return ""
	}
	return found.Arn
}

func (s *scope) findTargetGroup(name, clusterID string) string {
	found, err := lb.LookupTargetGroup(s.ctx, &lb.LookupTargetGroupArgs{Name: &name}, s.provider)
	if err != nil || found.Tags[clusterIDTag] != clusterID {
		return ""
	}
	return found.Arn
}

func (s *scope) findListener(port int) finder {
	return func(balancerARN, clusterID string) string {
		found, err := lb.LookupListener(s.ctx, &lb.LookupListenerArgs{LoadBalancerArn: &balancerARN, Port: &port}, s.provider)
		if err != nil || found.Tags[clusterIDTag] != clusterID {
			return ""
		}
		return found.Arn
	}
}

// findRecord knows a record, which has no tags, by the balancer that it points to.
func (s *scope) findRecord(zone, host string) finder {
	return func(balancerName, _ string) string {
		pattern := `(?i)^` + regexp.QuoteMeta(host) + `\.?$`
		found, err := route53.GetRecords(s.ctx, &route53.GetRecordsArgs{ZoneId: zone, NameRegex: &pattern}, s.provider)
		if err != nil {
			return ""
		}
		for _, record := range found.ResourceRecordSets {
			target := strings.TrimSuffix(record.AliasTarget.DnsName, ".")
			if record.Type == "A" && record.SetIdentifier == "" && strings.EqualFold(target, balancerName) {
				return zone + "_" + host + "_A"
			}
		}
		return ""
	}
}

// findBucket asks the tagging service, since the plugin's lookup of a bucket has no tags.
func (s *scope) findBucket(name, clusterID string) string {
	found, err := resourcegroupstaggingapi.GetResources(s.ctx, &resourcegroupstaggingapi.GetResourcesArgs{
		ResourceTypeFilters: []string{"s3"},
		TagFilters:          []resourcegroupstaggingapi.GetResourcesTagFilter{{Key: clusterIDTag, Values: []string{clusterID}}},
	}, s.provider)
	if err != nil {
		return ""
	}
	for _, tagged := range found.ResourceTagMappingLists {
		if strings.HasSuffix(tagged.ResourceArn, ":s3:::"+name) {
			return name
		}
	}
	return ""
}

func (s *scope) findIdentityProvider(url, clusterID string) string {
	found, err := iam.LookupOpenIdConnectProvider(s.ctx, &iam.LookupOpenIdConnectProviderArgs{Url: &url}, s.provider)
	if err != nil || found.Tags[clusterIDTag] != clusterID {
		return ""
	}
	return found.Arn
}

func (s *scope) findRole(name, clusterID string) string {
	found, err := iam.LookupRole(s.ctx, &iam.LookupRoleArgs{Name: name}, s.provider)
	if err != nil || found.Tags[clusterIDTag] != clusterID {
		return ""
	}
	return name
}
