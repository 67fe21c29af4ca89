//go:build linux

package cloud

import "strings"

const zonesPath = "/2013-04-01/hostedzone"

// holdings is the part of moto's state that traffic depends on.
type holdings struct {
	Balancers []balancer    `xml:"DescribeLoadBalancersResult>LoadBalancers>member"`
	Listeners []listener    `xml:"DescribeListenersResult>Listeners>member"`
	Groups    []targetGroup `xml:"DescribeTargetGroupsResult>TargetGroups>member"`
	Rules     []rule        `xml:"securityGroupRuleSet>item"`
	Records   []record      `xml:"ResourceRecordSets>ResourceRecordSet"`
}

type balancer struct {
	LoadBalancerArn, LoadBalancerName, DNSName, Scheme, CanonicalHostedZoneId string

	Subnets        []string `xml:"AvailabilityZones>member>SubnetId"`
	SecurityGroups []string `xml:"SecurityGroups>member"`
}

type listener struct {
	ListenerArn, LoadBalancerArn, Protocol string

	Port      uint16
	Group     string `xml:"DefaultActions>member>TargetGroupArn"`
	Forwarded string `xml:"DefaultActions>member>ForwardConfig>TargetGroups>member>TargetGroupArn"`
}

type targetGroup struct {
	TargetGroupArn, TargetGroupName, TargetType           string
	HealthCheckProtocol, HealthCheckPort, HealthCheckPath string
	HealthCheckIntervalSeconds, HealthCheckTimeoutSeconds int
	HealthyThresholdCount, UnhealthyThresholdCount        int

	Port       uint16
	attributes map[string]string
}

type rule struct {
	ID       string    `xml:"securityGroupRuleId"`
	Group    string    `xml:"groupId"`
	Egress   bool      `xml:"isEgress"`
	Protocol string    `xml:"ipProtocol"`
	From     int       `xml:"fromPort"`
	To       int       `xml:"toPort"`
	CIDR     string    `xml:"cidrIpv4"`
	Tags     []ec2Pair `xml:"tagSet>item"`
}

type record struct {
	Name, Type string

	Alias     string `xml:"AliasTarget>DNSName"`
	AliasZone string `xml:"AliasTarget>HostedZoneId"`
	zone      string
}

// pair is a tag or an attribute, and ec2Pair the same as EC2 spells it.
type (
	pair    struct{ Key, Value string }
	ec2Pair struct {
		Key   string `xml:"key"`
		Value string `xml:"value"`
	}
)

func toMap[P pair | ec2Pair](pairs []P) map[string]string {
	values := map[string]string{}
	for _, p := range pairs {
		values[pair(p).Key] = pair(p).Value
	}
	return values
}

// hostName is a DNS name in the form that compares.
func hostName(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func (h *holdings) readBalancers(m moto) error {
	found, err := query[holdings](m, elb, "DescribeLoadBalancers", "PageSize", "400")
	if err != nil {
		return err
	}
	var listeners []listener
	for _, b := range found.Balancers {
		own, err := query[holdings](m, elb, "DescribeListeners", "LoadBalancerArn", b.LoadBalancerArn)
		if err != nil {
			return err
		}
		listeners = append(listeners, own.Listeners...)
	}
	h.Balancers, h.Listeners = found.Balancers, listeners
	return h.readGroups(m)
}

func (h *holdings) readGroups(m moto) error {
	found, err := query[holdings](m, elb, "DescribeTargetGroups")
	if err != nil {
		return err
	}
	for i, g := range found.Groups {
		attributes, err := query[struct {
			List []pair `xml:"DescribeTargetGroupAttributesResult>Attributes>member"`
		}](m, elb, "DescribeTargetGroupAttributes", "TargetGroupArn", g.TargetGroupArn)
		if err != nil {
			return err
		}
		found.Groups[i].attributes = toMap(attributes.List)
	}
	h.Groups = found.Groups
	return nil
}

func (h *holdings) readRules(m moto) error {
	found, err := query[holdings](m, ec2, "DescribeSecurityGroupRules")
	if err == nil {
		h.Rules = found.Rules
	}
	return err
}

func (h *holdings) readRecords(m moto) error {
	zones, err := get[struct {
		IDs []string `xml:"HostedZones>HostedZone>Id"`
	}](m, route53, zonesPath)
	if err != nil {
		return err
	}
	var records []record
	for _, zone := range zones.IDs {
		zone = strings.TrimPrefix(zone, "/hostedzone/")
		found, err := get[holdings](m, route53, zonesPath+"/"+zone+"/rrset")
		if err != nil {
			return err
		}
		for _, r := range found.Records {
			r.zone = zone
			records = append(records, r)
		}
	}
	h.Records = records
	return nil
}
