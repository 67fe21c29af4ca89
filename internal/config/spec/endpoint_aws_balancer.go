package spec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// AWS allows a balancer 5 security groups and 50 listeners. One of each is Slipway's.
const (
	maxSecurityGroups = 4
	maxListeners      = 49
	maxHealthPath     = 1024
)

var (
	balancerName    = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,30}[A-Za-z0-9])?$`)
	ruleDescription = regexp.MustCompile(`^[\w .:/()#,@\[\]+=&;{}!$*-]{0,255}$`)
	healthPath      = regexp.MustCompile(`^/[\w.~/?&=%:@!$'()*+,;-]*$`)
)

func (k *checker) externalBalancer(c Cluster, a AWS) {
	const path = awsField + ".external"
	b := *a.External
	if len(b.Subnets) == 0 {
		k.fail(path+".subnets", "is required", "list public subnets of the VPC, one in each zone, or set endpoint.aws.private to true")
	}
	k.balancer(c, path, b)
	if b.Name != "" && strings.EqualFold(b.Name, a.Internal.Name) {
		k.fail(path+".name", "is also the internal balancer's name", "give each its own")
	}
	if a.DeployFrom == SideExternal && len(b.Ingress)+len(b.SecurityGroups) == 0 && k.sound(path+".ingress", path+".securityGroups", awsField+".deployFrom") {
		k.fail(path+".ingress", "is required: nothing is open by default, so nobody, Slipway included, could reach the API",
			"add a rule with the address that Pulumi runs from, or securityGroups, or set endpoint.aws.deployFrom to internal")
	}
}

func (k *checker) balancer(c Cluster, path string, b LoadBalancer) {
	if strings.HasPrefix(strings.ToLower(b.Name), "internal-") {
		k.fail(path+".name", "starts with internal-, which AWS reserves", "choose another name, or remove it for a generated one")
	} else if b.Name != "" && !balancerName.MatchString(b.Name) {
		k.fail(path+".name", quote(b.Name)+" is not a name that AWS accepts", "use at most 32 letters, digits and inner hyphens")
	}
	if len(b.Subnets) == 0 {
		k.fail(path+".subnets", "is required", "list subnets of the VPC, one in each zone")
	}
	k.awsIDs(path+".subnets", "subnet", b.Subnets, map[string]bool{})
	k.awsIDs(path+".securityGroups", "sg", b.SecurityGroups, map[string]bool{})
	k.atMost(path+".securityGroups", len(b.SecurityGroups), maxSecurityGroups, "merge some; AWS allows 5, and one is Slipway's")
	k.ingress(path+".ingress", b.Ingress)

	k.atMost(path+".listeners", len(b.Listeners), maxListeners, "remove some; AWS allows 50, and one is the API's")
	ports := map[string]bool{}
	for i, l := range b.Listeners {
		field := k.entry(path+".listeners", i)
		k.listener(c, field, l)
		k.unique(field+".port", strconv.Itoa(l.Port), ports)
	}
}

// ingress refuses a source that comes twice, as AWS does.
func (k *checker) ingress(list string, rules []IngressRule) {
	seen := map[string]bool{}
	for i, rule := range rules {
		path := k.entry(list, i)
		switch ranges, groups := len(rule.CIDRs) > 0, len(rule.SecurityGroups) > 0; {
		case ranges && groups:
			k.conflict(path, "has both cidrs and securityGroups", "split it into two rules")
		case !ranges && !groups && k.sound(path+".cidrs", path+".securityGroups"):
			k.conflict(path, "has neither cidrs nor securityGroups", "say whom it admits, such as cidrs: [192.0.2.0/24]")
		}
		if !ruleDescription.MatchString(rule.Description) {
			k.fail(path+".description", "is not a description that AWS accepts", "use at most 255 letters a to z, digits, spaces and ._-:/()#,@[]+=&;{}!$*")
		}
		for j, cidr := range rule.CIDRs {
			field := k.entry(path+".cidrs", j)
			if err := ipv4.checkPrefix(cidr); err != nil {
				k.failWith(field, err)
			}
			k.unique(field, cidr.String(), seen)
		}
		k.awsIDs(path+".securityGroups", "sg", rule.SecurityGroups, seen)
	}
}

func (k *checker) listener(c Cluster, path string, l Listener) {
	if l.Port == 0 {
		k.fail(path+".port", "is required", "give the port to listen on, such as 443")
	} else if l.Port == c.Endpoint.Port && k.sound("endpoint.port") {
		k.fail(path+".port", fmt.Sprintf("%d is the API's port", l.Port), "use another, or change endpoint.port")
	}
	k.port(path+".port", l.Port)
	if l.TargetPort != l.Port {
		k.port(path+".targetPort", l.TargetPort)
	}
	if l.HealthPort != 0 {
		k.port(path+".healthPort", l.HealthPort)
	}
	if l.HealthPath != "" && (!healthPath.MatchString(l.HealthPath) || len(l.HealthPath) > maxHealthPath) {
		k.fail(path+".healthPath", "is not the path of a URL", "start with / and use at most 1024 characters without spaces, such as /healthz")
	}
	if _, ok := c.Pool(l.Pool); !ok && !k.within("workerPools") {
		remedy := "name one of workerPools, or remove it for the control plane"
		if near := Nearest(l.Pool, slices.Collect(maps.Keys(c.WorkerPools))); len(near) > 0 {
			remedy = "did you mean " + near[0] + "?"
		}
		k.fail(path+".pool", quote(l.Pool)+" is not a pool", remedy)
	}
	k.ingress(path+".ingress", l.Ingress)
}
