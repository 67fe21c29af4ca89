package spec

import (
	"strings"
	"testing"
)

func onAWS(settings string) string {
	return overlay(`endpoint: {type: aws, host: '', aws: {vpc: vpc-0123abcd, internal: {subnets: [subnet-0123abcd]},
		external: {subnets: [subnet-0123456789abcdef0], ingress: [{cidrs: [192.0.2.0/24]}]}}}`, "endpoint: {aws: {"+settings+"}}")
}

func TestAWSMistakes(t *testing.T) {
	const a, in, ex = "endpoint.aws.", "endpoint.aws.internal.", "endpoint.aws.external."
	rule := func(s string) string { return onAWS("internal: {ingress: [{" + s + "}]}") }
	listener := func(s string) string { return onAWS("internal: {listeners: [{" + s + "}]}") }
	public := pool("network: {subnet: 198.51.100.0/24, dhcp: true}")
	expectEach(t, []mistakeCase{
		{overlay(onAWS(""), "endpoint: {host: 10.20.0.10}"), "endpoint.host", "AWS names the balancers"},
		{onAWS("type: ELB"), a + "type", "only EC2 instances"},
		{onAWS("type: application"), a + "type", "ends TLS"},
		{onAWS("type: gateway"), a + "type", "not a choice"},
		{onAWS("vpc: null"), a + "vpc", "is required"},
		{onAWS("vpc: subnet-0123abcd"), a + "vpc", "not an ID"},
		{onAWS("private: true"), a + "external", "private is true"},
		{onAWS("private: maybe, external: null"), a + "private", "neither true nor false"},
		{onAWS("private: true, external: null, deployFrom: external"), a + "deployFrom", "leaves that balancer out"},
		{onAWS("deployFrom: home"), a + "deployFrom", "not a choice"},
		{onAWS("internal: null"), in + "subnets", "is required"},
		{onAWS("external: {subnets: []}"), ex + "subnets", "is required"},
		{onAWS("internal: {subnets: [subnet-1]}"), in + "subnets[0]", "not an ID"},
		{onAWS("internal: {subnets: [subnet-0123abcd, subnet-0123abcd]}"), in + "subnets[1]", "twice"},
		{onAWS("internal: {name: internal-api}"), in + "name", "reserves"},
		{onAWS("internal: {name: " + strings.Repeat("a", 33) + "}"), in + "name", "not a name"},
		{onAWS("internal: {name: api}, external: {name: API}"), ex + "name", "also the internal"},
		{onAWS("internal: {preserveClientIP: true}"), in + "preserveClientIP", "reaches itself"},
		{onAWS("internal: {securityGroups: [default]}"), in + "securityGroups[0]", "not an ID"},
		{onAWS("internal: {securityGroups: [" + repeat(5, "sg-%08d") + "]}"), in + "securityGroups", "limit is 4"},
		{onAWS("external: {ingress: null}"), ex + "ingress", "nobody, Slipway included"},
		{rule(""), in + "ingress[0]", "neither"},
		{rule("cidrs: [10.0.0.0/8], securityGroups: [sg-0123abcd]"), in + "ingress[0]", "both"},
		{rule("cidrs: ['::/0']"), in + "ingress[0].cidrs[0]", "IPv6"},
		{rule("cidrs: [10.0.0.0/8]}, {cidrs: [10.0.0.0/8]"), in + "ingress[1].cidrs[0]", "twice"},
		{rule(`cidrs: [10.0.0.0/8], description: "Bo's"`), in + "ingress[0].description", "not a description"},
		{listener(""), in + "listeners[0].port", "is required"},
		{listener("port: 70000"), in + "listeners[0].port", "out of range"},
		{listener("port: 6443"), in + "listeners[0].port", "the API's port"},
		{listener("port: 80}, {port: 80"), in + "listeners[1].port", "twice"},
		{listener("port: 80, targetPort: -1"), in + "listeners[0].targetPort", "out of range"},
		{listener("port: 80, healthPort: 70000"), in + "listeners[0].healthPort", "out of range"},
		{listener("port: 80, healthPath: healthz"), in + "listeners[0].healthPath", "not the path"},
		{listener("port: 80, pool: genral"), in + "listeners[0].pool", "not a pool"},
		{listener("port: 80, ingress: [{}]"), in + "listeners[0].ingress[0]", "neither"},
		{onAWS("internal: {listeners: [" + repeat(50, "{port: 1%02d}") + "]}"), in + "listeners", "limit is 49"},
		{onAWS("healthCheck: {interval: 1s}"), a + "healthCheck.interval", "out of range"},
		{onAWS("healthCheck: {interval: 7.5s}"), a + "healthCheck.interval", "whole number of seconds"},
		{onAWS("healthCheck: {timeout: 1s}"), a + "healthCheck.timeout", "out of range"},
		{onAWS("healthCheck: {timeout: 11s}"), a + "healthCheck.timeout", "longer than the interval"},
		{onAWS("healthCheck: {healthyThreshold: 1}"), a + "healthCheck.healthyThreshold", "out of range"},
		{onAWS("healthCheck: {unhealthyThreshold: 11}"), a + "healthCheck.unhealthyThreshold", "out of range"},
		{onAWS("deregistrationDelay: 61m"), a + "deregistrationDelay", "out of range"},
		{onAWS("dns: {apiZone: Z123}"), a + "dns.domain", "is required"},
		{onAWS("dns: {domain: a_b.test, apiZone: Z123}"), a + "dns.domain", "not a DNS name"},
		{onAWS("dns: {domain: example.test}"), a + "dns", "no hosted zone"},
		{onAWS("dns: {domain: example.test, internalZone: /hostedzone/Z123}"), a + "dns.internalZone", "not a hosted zone's ID"},
		{onAWS("tags: {'AWS:a': b}"), a + `tags["AWS:a"]`, "AWS reserves"},
		{onAWS("tags: {Name: b}"), a + "tags.Name", "Slipway sets"},
		{onAWS("tags: {'slipway:a': b}"), a + `tags["slipway:a"]`, "Slipway sets"},
		{onAWS("tags: {'a*': b}"), a + `tags["a*"]`, "not a key"},
		{onAWS("tags: {a: " + strings.Repeat("b", 257) + "}"), a + "tags.a", "not a value"},
		{onAWS("tags: {" + repeat(46, "t%d: a") + "}"), a + "tags", "limit is 45"},
		{onAWS("") + ", network: {subnet: null, addresses: null, leasesReserved: true}", "network.subnet", "rules are made from it"},
		{onAWS("") + ", " + pool("network: {name: lab, dhcp: true}"), general + ".network.subnet", "rules are made from it"},
		{listener("port: 80, pool: general") + ", " + public, general + ".network.subnet", "not a range that"},
	})
	mustLoad(t, onAWS("")+", "+public)
}

func TestIAMMistakes(t *testing.T) {
	const r = "iam.roles.r."
	roles := func(s string) string { return "iam: {bucket: oidc, roles: {" + s + "}}" }
	role := func(s string) string { return roles("r: {serviceAccounts: [a/b], " + s + "}") }
	long := strings.Repeat("r", 60)
	expectEach(t, []mistakeCase{
		{"iam: {}", "iam.bucket", "is required"},
		{"iam: {bucket: a.b.c}", "iam.bucket", "holds a dot"},
		{"iam: {bucket: Oidc}", "iam.bucket", "not a name"},
		{"iam: {bucket: a-s3alias}", "iam.bucket", "reserves"},
		{"iam: {bucket: oidc, tags: {Name: a}}", "iam.tags.Name", "Slipway sets"},
		{roles("a b: {serviceAccounts: [a/b]}"), `iam.roles["a b"]`, "not a name"},
		{roles(long + ": {serviceAccounts: [a/b]}"), "iam.roles." + long, "65 characters"},
		{roles("R: {serviceAccounts: [a/b]}, r: {serviceAccounts: [a/b]}"), "iam.roles.r", "only in case"},
		{roles("r: null"), r + "serviceAccounts", "is required"},
		{roles("r: {serviceAccounts: ['a/*']}"), r + "serviceAccounts[0]", "wildcard"},
		{roles("r: {serviceAccounts: [a]}"), r + "serviceAccounts[0]", "not a service account"},
		{role("policies: [ReadOnlyAccess]"), r + "policies[0]", "not a managed policy"},
		{role("permissionsBoundary: a"), r + "permissionsBoundary", "not a managed policy"},
		{role("policy: {}"), r + "policy", "no Statement"},
		{role("policy: {Statement: []}"), r + "policy", "no Statement"},
		{role("policy: {Version: 2012-10-17, Statement: [{Effect: Allow}]}"), r + "policy.Version", "not a version"},
		{"iam: {bucket: oidc}, serviceAccounts: {issuer: 'https://a.test'}", "serviceAccounts.issuer", "iam brings"},
		{"serviceAccounts: {issuer: 'http://a.test'}", "serviceAccounts.issuer", "not an https URL"},
		{"serviceAccounts: {issuer: 'https://me:hunter2@a.test'}", "serviceAccounts.issuer", "password"},
		{"serviceAccounts: {alsoAccept: ['https://a.test?b']}", "serviceAccounts.alsoAccept[0]", "a query"},
	})
}
