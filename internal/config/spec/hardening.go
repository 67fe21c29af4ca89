package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Audit makes each API server write an audit log on its node. What is left out is chosen when a node is made,
// so that a new default replaces no machine.
type Audit struct {
	// Policy is an audit policy's rules and omitStages. It defaults to one that records who did what, and no content.
	Policy Values `json:"policy,omitempty" change:"rolls"`
	// MaxAge is how many days a rotated log is kept, 3650 at most. It defaults to 30.
	MaxAge int `json:"maxAge,omitempty" change:"rolls"`
	// MaxBackups is how many rotated logs are kept, 1000 at most. It defaults to 10.
	MaxBackups int `json:"maxBackups,omitempty" change:"rolls"`
	// MaxSize is the size at which a log is rotated, in whole Mi, 10Gi at most. It defaults to 100Mi.
	MaxSize Size `json:"maxSize,omitzero" change:"rolls"`
}

// OIDC lets people sign in with an identity provider's ID tokens.
type OIDC struct {
	// Issuer is the identity provider's https URL, as its tokens have it. The API servers must reach it without a proxy.
	Issuer string `json:"issuer" change:"rolls"`
	// ClientID is the audience that a token must have.
	ClientID string `json:"clientId" change:"rolls"`
	// UsernameClaim holds the user's name. It defaults to sub.
	UsernameClaim string `json:"usernameClaim,omitempty" change:"rolls"`
	// GroupsClaim holds the user's groups. Without it, a user is in none of the provider's.
	GroupsClaim string `json:"groupsClaim,omitempty" change:"rolls"`
	// Prefix goes before each user's and group's name, so that no token can claim one of Kubernetes' own. It cannot start
	// with system: or kubeadm:, or be the start of either.
	Prefix string `json:"prefix,omitempty" change:"rolls"`
	// CA is the PEM certificate of the issuer's authority, in place of the system's.
	CA string `json:"ca,omitempty" change:"rolls"`
}

var auditLevels = []string{"None", "Metadata", "Request", "RequestResponse"}

func (k *checker) hardening(cp ControlPlane) {
	if cp.Audit != nil {
		k.audit(*cp.Audit)
		k.excludes(cp.APIServer, "controlPlane.audit", "audit-policy-file", "audit-log-path", "audit-log-max")
	}
	if cp.OIDC != nil {
		k.oidc(*cp.OIDC)
		k.excludes(cp.APIServer, "controlPlane.oidc", "oidc-issuer-url", "oidc-client-id", "oidc-username-", "oidc-groups-", "oidc-ca-file", "authentication-config")
	}
}

// excludes refuses the flags, by the start of their names, that a block sets itself or cannot stand beside.
func (k *checker) excludes(server Component, block string, flags ...string) {
	for _, name := range slices.Sorted(maps.Keys(server.Args)) {
		if slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(name, flag) }) {
			k.refuse(child("controlPlane.apiServer.args", name), "conflicts with "+block, "keep one of them")
		}
	}
}

func (k *checker) audit(a Audit) {
	const path = "controlPlane.audit"
	k.between(path+".maxAge", a.MaxAge, 0, 3650)
	k.between(path+".maxBackups", a.MaxBackups, 0, 1000)
	if a.MaxSize != 0 {
		k.size(path+".maxSize", a.MaxSize, MiB, 10*GiB, MiB)
	}
	if len(a.Policy) == 0 {
		return
	}
	var policy struct{ Rules []struct{ Level string } }
	data, err := json.Marshal(a.Policy)
	if err != nil || json.Unmarshal(data, &policy) != nil || len(policy.Rules) == 0 || a.Policy["rules"] == nil {
		k.fail(path+".policy", "has no list of rules", "list them under rules, each with a level")
		return
	}
	for i, rule := range policy.Rules {
		checkChoice(k, fmt.Sprintf("%s.policy.rules[%d].level", path, i), rule.Level, auditLevels)
	}
}

func (k *checker) oidc(o OIDC) {
	const path = "controlPlane.oidc"
	if o.Issuer == "" {
		k.fail(path+".issuer", "is required", "give the identity provider's URL, as the iss of its tokens has it")
	} else if u, ok := k.webURL(path+".issuer", o.Issuer); ok && (u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "") {
		k.fail(path+".issuer", "is not a plain https URL, as the API server needs", "write it with no credentials, query or fragment")
	}
	if o.ClientID == "" {
		k.fail(path+".clientId", "is required", "give the ID under which the identity provider knows the cluster")
	}
	// A token could supply the rest of a prefix that is only the start of one of these.
	reaches := func(reserved string) bool {
		return strings.HasPrefix(o.Prefix, reserved) || strings.HasPrefix(reserved, o.Prefix)
	}
	if o.Prefix == "-" || reaches("system:") || reaches("kubeadm:") {
		k.fail(path+".prefix", "would let a token claim one of Kubernetes' own groups", "use another, such as oidc:")
	}
	for _, setting := range [][2]string{{"clientId", o.ClientID}, {"usernameClaim", o.UsernameClaim}, {"groupsClaim", o.GroupsClaim}, {"prefix", o.Prefix}} {
		if strings.ContainsAny(setting[1], "\r\n\x00") {
			k.fail(path+"."+setting[0], "is not a single line", "write it on one line")
		}
	}
	if o.CA != "" {
		k.authority(path+".ca", o.CA)
	}
}
