package spec

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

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

func (k *checker) f5(f F5, cluster string) {
	const path = "endpoint.f5"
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
	case f.Tenant == defaultTenant(cluster): // It is as sound as the cluster's name.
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
