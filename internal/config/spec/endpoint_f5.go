package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

type f5Rules struct{ noSettings }

func (f5Rules) traits() EndpointTraits {
	return EndpointTraits{Type: EndpointF5, ipv4Only: true, checksOverTLS: true, hostRemedy: "give a free address for the virtual server"}
}

func (f5Rules) hasBlock(e Endpoint) bool { return e.F5 != nil }

func (f5Rules) withDefaults(e Endpoint, cluster string) Endpoint {
	e.F5 = new(orZero(e.F5).withDefaults(cluster))
	return e
}

func defaultTenant(cluster string) string { return "slipway-" + cluster }

func (f F5) withDefaults(cluster string) F5 {
	if server, err := bigIP.parse(f.Server); err == nil {
		f.Server = server
	}
	f.Tenant = cmp.Or(f.Tenant, defaultTenant(cluster))
	f.LoginProvider = cmp.Or(f.LoginProvider, "tmos")
	f.Timeout = cmp.Or(f.Timeout, Duration(5*time.Minute))
	return f
}

func (f5Rules) warnings(c Cluster) []string {
	if !c.Endpoint.F5.AllowUnverifiedSSL {
		return nil
	}
	return []string{"endpoint.f5.allowUnverifiedSsl: the BIG-IP's certificate is not checked, " +
		"so whoever is on the path can read the password; set endpoint.f5.ca instead"}
}

func (f5Rules) effects(e Endpoint) EndpointEffects {
	f := orZero(e.F5)
	return EndpointEffects{
		Fixed:       map[string]string{"endpoint.f5.tenant": f.Tenant},
		Credentials: map[string]Text{"endpoint.f5.password": f.Password},
	}
}

var bigIP = appliance{
	name: "BIG-IP", example: "bigip.example.test", credentials: "endpoint.f5.user and endpoint.f5.password", paths: []string{"mgmt", "tmui", "xui"},
}

var (
	// AS3 also allows dots. A comma would name several tenants in a URL.
	tenantName = regexp.MustCompile(`^[A-Za-z][\w-]{0,189}$`)
	syncGroup  = regexp.MustCompile(`^/Common/[\w.-]+$`)
	// declarationKeys stand beside the tenants in a declaration.
	declarationKeys = []string{"class", "constants", "controls", "id", "label", "remark", "schemaVersion", "scratch", "target", "updateMode"}
)

func (f5Rules) validate(k *checker, c Cluster) {
	const path = "endpoint.f5"
	f := c.Endpoint.F5
	if f.Server == "" {
		k.fail(path+".server", "is required", "give the BIG-IP's management address, such as "+bigIP.example)
	} else if _, err := bigIP.parse(f.Server); err != nil {
		k.failWith(path+".server", err)
	}
	if f.CA != "" {
		k.authority(path+".ca", string(f.CA))
	}
	if f.CA != "" && f.AllowUnverifiedSSL {
		k.fail(path+".allowUnverifiedSsl", "is true, so endpoint.f5.ca would not be used", "remove one of them")
	}
	switch {
	case f.Tenant == defaultTenant(c.Name): // It is as sound as the cluster's name.
	case strings.EqualFold(f.Tenant, "Common"):
		k.fail(path+".tenant", "Common is shared, and a declaration replaces all that its tenant holds", "remove it, or name a tenant for this cluster alone")
	case slices.Contains(declarationKeys, f.Tenant):
		k.fail(path+".tenant", quote(f.Tenant)+" is a word that AS3 reserves", "choose another name")
	case !tenantName.MatchString(f.Tenant):
		k.fail(path+".tenant", quote(f.Tenant)+" is not a tenant's name", "start with a letter, and use at most 190 letters, digits, - and _")
	}
	if f.SyncGroup != "" && !syncGroup.MatchString(f.SyncGroup) {
		k.fail(path+".syncGroup", quote(f.SyncGroup)+" is not a device group's path", "write it like /Common/failover")
	}
	k.duration(path+".timeout", f.Timeout, time.Second, time.Hour)
}
