package awsinfra

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/vpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/spec"
)

// orphanedRules has the IDs of a security group's rules that state lacks, by their logical names.
type orphanedRules struct {
	ids pulumix.Output[map[string]string]
}

func (r orphanedRules) importOf(name string) pulumi.ResourceOption {
	return importID(pulumix.Apply(r.ids, func(ids map[string]string) string { return ids[name] }))
}

// findRules takes a group's logical name, and the ingress that the settings ask of it.
func (s *endpointScope) findRules(side spec.Side, name string, group *ec2.SecurityGroup, wanted openings) orphanedRules {
	if !s.recorded.hasRun {
		return orphanedRules{pulumix.Val(map[string]string{})}
	}
	recorded := slices.Concat(s.recorded.names["SecurityGroupIngressRule"], s.recorded.names["SecurityGroupEgressRule"])
	recorded = slices.DeleteFunc(recorded, func(rule string) bool { return !strings.HasPrefix(rule, name+"-") })
	return orphanedRules{pulumix.Apply2Err(group.ID().ToStringOutput(), s.clusterID, func(groupID, clusterID string) (map[string]string, error) {
		ids := map[string]string{}
		var problems spec.Problems
		for _, rule := range s.rulesBeyond(len(recorded), groupID, clusterID) {
			o := openingOf(rule)
			ruleName := ingressRuleName(name, o)
			if rule.IsEgress {
				ruleName = egressRuleName(name, o)
			}
			if slices.Contains(recorded, ruleName) {
				continue
			}
			ids[ruleName] = rule.SecurityGroupRuleId
			// A program cannot delete what state lacks, and the update must not end as if the port were closed.
			if _, isWanted := wanted[o]; !isWanted && !rule.IsEgress {
				problems.Add(balancerField(side)+".ingress",
					fmt.Sprintf("a killed update has opened port %d to %s, which the settings do not allow", o.port, o.peer()),
					fmt.Sprintf("run `aws ec2 revoke-security-group-ingress --group-id %s --security-group-rule-ids %s`",
						groupID, rule.SecurityGroupRuleId))
			}
		}
		return ids, problems.Err()
	})}
}

// rulesBeyond returns all of the cluster's rules in a group if there are more than count. Each takes a request to read.
func (s *scope) rulesBeyond(count int, groupID, clusterID string) (rules []*vpc.GetSecurityGroupRuleResult) {
	found, err := vpc.GetSecurityGroupRules(s.ctx, &vpc.GetSecurityGroupRulesArgs{
		Filters: []vpc.GetSecurityGroupRulesFilter{{Name: "group-id", Values: []string{groupID}}},
		Tags:    map[string]string{clusterIDTag: clusterID},
	}, s.provider)
	if err != nil || len(found.Ids) <= count {
		return nil
	}
	for _, id := range found.Ids {
		rule, err := vpc.GetSecurityGroupRule(s.ctx, &vpc.GetSecurityGroupRuleArgs{SecurityGroupRuleId: &id}, s.provider)
		if err == nil && rule.SecurityGroupId == groupID && rule.Tags[clusterIDTag] == clusterID {
			rules = append(rules, rule)
		}
	}
	return rules
}

func openingOf(rule *vpc.GetSecurityGroupRuleResult) opening {
	// A rule for a group has no range.
	cidr, _ := netip.ParsePrefix(rule.CidrIpv4)
	return opening{port: rule.FromPort, cidr: cidr, group: rule.ReferencedSecurityGroupId}
}
