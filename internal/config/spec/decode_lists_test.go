package spec

import (
	"reflect"
	"slices"
	"testing"
)

func TestListsAsPeopleWriteThem(t *testing.T) {
	for clean, forms := range map[string][]string{
		"network: {dns: [10.20.0.2, 10.20.0.3]}": {
			"network: {dns: 10.20.0.2 10.20.0.3}", "network: {dns: '10.20.0.2; 10.20.0.3;'}", "network: {dns: ['10.20.0.2,10.20.0.3']}",
			"network: {dns: '[10.20.0.2, 10.20.0.3]'}", `network: {dns: "['10.20.0.2', '10.20.0.3']"}`, `network: {dns: "10.20.0.2\n10.20.0.3\n"}`,
		},
		"network: {addresses: [10.20.0.20-10.20.0.29, 10.20.0.40]}": {"network: {addresses: ['10.20.0.20 - 10.20.0.29, 10.20.0.40']}"},
		"network: {searchDomains: [a.test, b.test]}":                {"network: {searchDomains: .a.test b.test}"},
		pool("roles: [a, b]"):                                       {pool("roles: '[a, b]'")},
		serverArgs("authorization-mode: 'Node,RBAC'"):               {serverArgs("authorization-mode: [Node, RBAC]"), serverArgs(`authorization-mode: '["Node", "RBAC"]'`)},
		serverArgs(`tls-sni-cert-key: "a,b\nc,d"`):                  {serverArgs("tls-sni-cert-key: ['a,b', null, 'c,d']")},
	} {
		want := mustLoad(t, clean)
		checkRoundTrip(t, want)
		for _, form := range forms {
			if got := mustLoad(t, form); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %s", form, marshal(t, got))
			}
		}
	}
	expectAdvice(t, []adviceCase{
		{"network: {dns: [10.20.0.2, '10.20.0.3 nonsense']}", "network.dns[1]", "nonsense", ""},
		{"placement: {datastore: [a, b]}", "placement.datastore", "is a list", "keep one value"},
		{serverArgs("enable-admission-plugins: '[A, hunter2]'"), serverField + "enable-admission-plugins", "list in quotes", "remove the quotes"},
		{serverArgs(`audit-log-format: "a\nhunter2"`), serverField + "audit-log-format", "not a single line", "as a list"},
		{serverArgs(`tls-sni-cert-key: "hunter2\n"`), serverField + "tls-sni-cert-key", "not a single line", "as a list"},
		{serverArgs("tls-sni-cert-key: [{a: hunter2}]"), serverField + "tls-sni-cert-key[0]", "is a mapping", "quotes"},
	})
	expectAccepted(t, serverArgs("bind-address: '[::]'"))
}

func TestEachValueOfARepeatedFlagIsKeptOutOfLogs(t *testing.T) {
	c := mustLoad(t, serverArgs("oidc-required-claim: [a=hunter2, b=hunter3]"))
	if got, want := c.PrivateArguments(c.Pools()[0]), []Argument{{"oidc-required-claim", "a=hunter2"}, {"oidc-required-claim", "b=hunter3"}}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	expect(t, Inspect(with(t, serverArgs("authorization-mode: [Node, '[secret]']"))).Problems)
}
