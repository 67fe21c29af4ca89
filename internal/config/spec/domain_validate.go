package spec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// domains checks what each failure domain states itself.
func (k *checker) domains(c Cluster) {
	const list = "failureDomains"
	k.atMost(list, len(c.FailureDomains), MaxDomains, "merge domains")
	// ZonePools know their domain by its place in the decoded list.
	if positions := k.positions[list]; len(positions) > 0 && positions[len(positions)-1] >= len(positions) {
		k.fail(list, "has an entry that is blank or cannot be read", "remove it, since the order decides where machines go")
	}
	seen := map[string]bool{}
	for _, d := range c.domainsOf(Machines{}) {
		if d.Name == "" {
			k.fail(d.Field+".name", "is required", "name the domain, such as rack-a; it becomes its nodes' zone")
		}
		k.labelValue(d.Field+".name", d.Name)
		k.unique(d.Field+".name", d.Name, seen)
		k.labelValue(d.Field+".region", d.Region)
		k.inheritable(d.Field, d.Placement, Image{}, d.Network)
		if !d.Network.over(c.Network).DHCP && k.sound("network.addresses", "network.subnet", d.Field+".network.dhcp") {
			k.ownSubnet(d.Field+".network", "domain", d.Network, c.Network)
		}
	}
}

// poolDomains checks a pool's choice of domains, and that its nodes' labels will tell the truth.
func (k *checker) poolDomains(c Cluster, p Pool) {
	var names []string
	for _, d := range c.FailureDomains {
		names = append(names, d.Name)
	}
	seen := map[string]bool{}
	for i, name := range p.FailureDomains {
		field := k.entry(p.Field+".failureDomains", i)
		k.unique(field, name, seen)
		switch {
		case slices.Contains(names, name):
		case !k.sound("failureDomains"):
			k.giveUp(field)
		case len(names) == 0:
			k.fail(field, quote(name)+" is not a failure domain, since the cluster has none", "describe it in the cluster's failureDomains")
		default:
			k.fail(field, quote(name)+" is not one of the cluster's failureDomains", "use one of "+strings.Join(names, ", "))
		}
	}
	for _, part := range p.parts {
		for _, setting := range []string{"placement.datacenter", "placement.cluster"} {
			if c.blockOf(part, setting) == p.Field && states(reflect.ValueOf(part.Domain.FailureDomain), setting) {
				k.fail(p.Field+"."+setting, "would take the machines out of the failure domain "+quote(part.Domain.Name),
					"remove it, and choose where they go with "+p.Field+".failureDomains")
			}
		}
		for _, label := range []struct{ key, value string }{{corev1.LabelTopologyZone, part.Domain.Name}, {corev1.LabelTopologyRegion, part.Domain.Region}} {
			if _, stated := p.Labels[label.key]; stated && label.value != "" {
				k.fail(child(p.Field+".labels", label.key), "is set from failureDomains", "remove the label")
			}
		}
	}
	if p.IsControlPlane() {
		k.separateBlocks(c, p)
	}
}

// separateBlocks lets each of the control plane's addresses be told to belong to one block.
func (k *checker) separateBlocks(c Cluster, p Pool) {
	groups := p.byAddresses()
	for i, group := range groups {
		for _, other := range groups[:i] {
			if group.Network.Usable().Overlaps(other.Network.Usable()) && k.networkSound(group, "addresses", "subnet") && k.networkSound(other, "addresses", "subnet") {
				k.conflict(c.addressList(group), fmt.Sprintf("the control plane's addresses in the failure domains %s and %s overlap in part", other.Domain.Name, group.Domain.Name),
					"give both domains the same addresses, or separate ones")
			}
		}
	}
}

// oneSegment checks that every machine which may hold the endpoint's address can announce it.
func (k *checker) oneSegment(c Cluster, holder Pool) {
	parts := holder.inUse()
	first := parts[0]
	for _, part := range parts[1:] {
		a, b := first.Network, part.Network
		if !b.isElsewhere(a) || !k.networkSound(first, "name", "subnet") || !k.networkSound(part, "name", "subnet") {
			continue
		}
		where := quote(a.Name) + " and " + quote(b.Name)
		if a.Subnet.IsValid() && b.Subnet.IsValid() {
			where = a.Subnet.String() + " and " + b.Subnet.String()
		}
		remedy := "list only domains that share a subnet, or use an endpoint.type that reaches across subnets, such as haproxy, f5 or external"
		if holder.Balancer {
			remedy = "list only domains that share a subnet; one will do"
		}
		k.fail(holder.Field+".failureDomains", fmt.Sprintf("%s and %s are on different networks, %s, and %s moves its address within one",
			first.Domain.Name, part.Domain.Name, where, c.Endpoint.Type), remedy)
	}
}

// quorumWarning names a domain whose loss would stop a control plane that is spread.
func quorumWarning(p Pool) []string {
	if first := p.At(0); p.IsControlPlane() && len(p.inUse()) > 1 && 2*len(first.Slots()) > *p.Replicas {
		return []string{fmt.Sprintf("controlPlane.failureDomains: %s has %d of the %d control planes, so losing it stops etcd; use three domains",
			first.Domain.Name, len(first.Slots()), *p.Replicas)}
	}
	return nil
}
