package spec

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	awsField    = "endpoint.aws"
	networkType = "network"
)

func (awsRules) validatePools(k *checker, c Cluster, pools []Pool) {
	a := c.Endpoint.AWS
	k.balancerType(a.Type)
	if a.VPC == "" {
		k.fail(awsField+".vpc", "is required", "give the ID of the VPC that is connected to the nodes' network")
	}
	k.awsID(awsField+".vpc", "vpc", a.VPC)
	checkChoice(k, awsField+".deployFrom", a.DeployFrom, sides)
	if a.Private && a.DeployFrom == SideExternal {
		k.fail(awsField+".deployFrom", "is external, but endpoint.aws.private leaves that balancer out", "remove one of them")
	}
	if a.Private && a.External != nil {
		k.refuse(awsField+".external", "does not apply, because endpoint.aws.private is true", "remove one of them")
	}
	if a.Internal.PreserveClientIP {
		k.fail(awsField+".internal.preserveClientIP", "cannot be true, because a control plane reaches itself through this balancer, and AWS then drops the connection", "remove it")
	}
	k.balancer(c, awsField+".internal", a.Internal)
	if !a.Private && k.sound(awsField+".private") {
		k.externalBalancer(c, *a)
	}
	k.healthCheck(a.HealthCheck)
	k.seconds(awsField+".deregistrationDelay", a.DeregistrationDelay, time.Second, time.Hour)
	if a.DNS != nil {
		k.dns(*a.DNS)
	}
	k.tags(awsField+".tags", a.Tags)
	for _, p := range pools {
		for _, part := range k.knownParts(p) {
			k.awsSubnet(c, part)
		}
	}
}

func (k *checker) balancerType(name string) {
	const field, remedy = awsField + ".type", "use network, or remove it"
	switch fold(name) {
	case "", networkType:
	case "classic", "elb", "clb":
		k.fail(field, "a Classic Load Balancer takes only EC2 instances as targets, and the nodes are VMs in vSphere", remedy)
	case "application", "alb":
		k.fail(field, "an Application Load Balancer ends TLS itself, so client certificates would never reach the API server", remedy)
	default:
		k.fail(field, quote(name)+" is not a choice", remedy)
	}
}

var awsIDDigits = regexp.MustCompile(`^([0-9a-f]{8}|[0-9a-f]{17})$`)

func (k *checker) awsID(field, kind, id string) {
	if digits, ok := strings.CutPrefix(id, kind+"-"); !ok || !awsIDDigits.MatchString(digits) {
		k.fail(field, quote(id)+" is not an ID of the right kind", "copy the ID from AWS: "+kind+"- and 8 or 17 hexadecimal digits")
	}
}

// awsIDs checks a list's IDs, and that none is among those seen.
func (k *checker) awsIDs(list, kind string, ids []string, seen map[string]bool) {
	for i, id := range ids {
		k.awsID(k.entry(list, i), kind, id)
		k.unique(k.entry(list, i), id, seen)
	}
}

func (k *checker) healthCheck(h HealthCheck) {
	const path = awsField + ".healthCheck"
	k.seconds(path+".interval", h.Interval, 5*time.Second, 300*time.Second)
	// The default timeout follows a short interval, and would repeat its mistake.
	if h.Timeout != h.Interval || k.sound(path+".interval") {
		k.seconds(path+".timeout", h.Timeout, 2*time.Second, 120*time.Second)
	}
	if h.Timeout > h.Interval && k.sound(path+".interval") {
		k.fail(path+".timeout", fmt.Sprintf("%s is longer than the interval of %s", h.Timeout, h.Interval), "shorten it, or lengthen the interval")
	}
	k.between(path+".healthyThreshold", h.HealthyThreshold, 2, 10)
	k.between(path+".unhealthyThreshold", h.UnhealthyThreshold, 2, 10)
}

func (k *checker) seconds(field string, d Duration, least, most time.Duration) {
	k.duration(field, d, least, most)
	if d.Std()%time.Second != 0 {
		k.fail(field, d.String()+" is not a whole number of seconds, which AWS needs", "use "+Duration(d.Std().Round(time.Second)).String())
	}
}

var zoneID = regexp.MustCompile(`^[A-Z0-9]{2,32}$`)

func (k *checker) dns(d DNS) {
	const path = awsField + ".dns"
	if d.Domain == "" {
		k.fail(path+".domain", "is required", "give what api and api-int go in front of, such as prod.example.test")
	} else if !isDomain("api-int."+d.Domain) || numericHost.MatchString(d.Domain) {
		k.fail(path+".domain", "is not a DNS name", "use only letters, digits, hyphens and dots, such as prod.example.test")
	}
	if d.APIZone == "" && d.InternalZone == "" && k.sound(path+".apiZone", path+".internalZone") {
		k.conflict(path, "names no hosted zone, so there would be no record", "set apiZone, internalZone or both")
	}
	k.zone(path+".apiZone", d.APIZone)
	k.zone(path+".internalZone", d.InternalZone)
}

func isDomain(name string) bool {
	return len(validation.IsDNS1123Subdomain(name)) == 0 &&
		!slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return len(label) > validation.DNS1123LabelMaxLength })
}

func (k *checker) zone(field, id string) {
	if id != "" && !zoneID.MatchString(id) {
		k.fail(field, quote(id)+" is not a hosted zone's ID", "copy the ID from Route 53 without /hostedzone/, such as Z0123456789ABCDEFGHIJ")
	}
}

// targetRanges hold the only addresses outside its VPC that a balancer forwards to.
var targetRanges = []Prefix{
	netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"),
	netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("192.168.0.0/16"),
}

func (k *checker) awsSubnet(c Cluster, p Pool) {
	subnet := p.Network.Subnet
	if !k.networkSound(p, "subnet") {
		return
	}
	if !subnet.IsValid() {
		block := ""
		if c.own(p).Network.isElsewhere(c.beneath(p)) {
			block = p.Field
		} else if p.Domain.Network.Name != "" {
			block = p.Domain.Field
		}
		k.fail(under(block, "network.subnet"), "is required with the endpoint type aws, whose security group rules are made from it",
			"give the nodes' subnet, also under DHCP, such as 10.20.0.0/24")
		return
	}
	isPrivate := slices.ContainsFunc(targetRanges, func(r Prefix) bool { return r.Contains(subnet.Addr()) && r.Bits() <= subnet.Bits() })
	if !isPrivate && c.Endpoint.AWS.targets(p) {
		k.conflict(c.FieldOf(p, "network.subnet"), subnet.String()+" is not a range that a Network Load Balancer forwards to",
			"use a subnet of 10.0.0.0/8, 100.64.0.0/10, 172.16.0.0/12 or 192.168.0.0/16")
	}
}

// targets tells whether a balancer forwards to a pool's nodes.
func (a *AWS) targets(p Pool) bool {
	return p.IsControlPlane() || slices.ContainsFunc(a.Sides(), func(side Side) bool {
		return slices.ContainsFunc(a.Balancer(side).Listeners, func(l Listener) bool { return l.Pool == p.Name })
	})
}
