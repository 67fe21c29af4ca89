//go:build linux

package cloud

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// guard refuses what AWS refuses and moto allows, and what the data path would only pretend to do.
func (h *holdings) guard(c call) error {
	switch c.action {
	case "CreateLoadBalancer":
		if c.form.Get("Type") != "network" {
			return notModelled("load balancers of the type " + cmp.Or(c.form.Get("Type"), "application"))
		}
	case "CreateListener", "ModifyListener":
		return h.guardListener(c.form)
	case "ModifyTargetGroupAttributes":
		for name := range c.form {
			attribute, value := c.form.Get(name), c.form.Get(strings.TrimSuffix(name, "Key")+"Value")
			if value == "true" && slices.Contains([]string{"preserve_client_ip.enabled", "proxy_protocol_v2.enabled", "stickiness.enabled"}, attribute) {
				return notModelled(attribute)
			}
		}
	case "DeleteSecurityGroup":
		id := c.form.Get("GroupId")
		if slices.ContainsFunc(h.Balancers, func(b balancer) bool { return slices.Contains(b.SecurityGroups, id) }) {
			return refuse("DependencyViolation", "resource %s has a dependent object", id)
		}
	}
	return nil
}

func (h *holdings) guardListener(form url.Values) error {
	if protocol := form.Get("Protocol"); protocol != "" && protocol != "TCP" {
		return notModelled(protocol + " listeners")
	}
	const action = "DefaultActions.member.1."
	group := cmp.Or(form.Get(action+"TargetGroupArn"), form.Get(action+"ForwardConfig.TargetGroups.member.1.TargetGroupArn"))
	own, owner := form.Get("ListenerArn"), form.Get("LoadBalancerArn")
	if i := slices.IndexFunc(h.Listeners, func(l listener) bool { return l.ListenerArn == own }); i >= 0 {
		owner = h.Listeners[i].LoadBalancerArn
	}
	for _, l := range h.Listeners {
		switch {
		case l.ListenerArn == own:
		case l.LoadBalancerArn == owner && fmt.Sprint(l.Port) == form.Get("Port"):
			return refuse("DuplicateListener", "A listener already exists on this port for this load balancer")
		case l.LoadBalancerArn != owner && l.group() == group:
			return refuse("TargetGroupAssociationLimit", "The following target groups cannot be associated with more than one load balancer: %s", group)
		}
	}
	return nil
}

func notModelled(what string) error {
	return refuse("ValidationError", "the lab does not model %s", what)
}
