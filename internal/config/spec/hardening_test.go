package spec

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestHardeningMistakes(t *testing.T) {
	const login = "issuer: 'https://login.test', clientId: a"
	audit := func(s string) string { return "controlPlane: {audit: {" + s + "}}" }
	oidc := func(s string) string {
		return overlay("controlPlane: {oidc: {"+login+"}}", "controlPlane: {oidc: {"+s+"}}")
	}
	flag := func(patch, name string) string {
		return overlay(patch, "controlPlane: {apiServer: {args: {"+name+": a}}}")
	}
	const a, o, args = "controlPlane.audit.", "controlPlane.oidc.", "controlPlane.apiServer.args."
	cases := []mistakeCase{
		{audit("maxAge: 3651"), a + "maxAge", "out of range"},
		{audit("maxBackups: -1"), a + "maxBackups", "out of range"},
		{audit("maxSize: 11Gi"), a + "maxSize", "out of range"},
		{audit("policy: {omitStages: [Panic]}"), a + "policy", "no list of rules"},
		{audit("policy: {Rules: [{level: None}]}"), a + "policy", "no list of rules"},
		{audit("policy: {rules: [{level: None}, {level: metadata}]}"), a + "policy.rules[1].level", "not a choice"},
		{audit("policy: {rules: [{verbs: [get]}]}"), a + "policy.rules[0].level", "is required"},
		{flag(audit(""), "audit-log-maxage"), args + "audit-log-maxage", "conflicts with controlPlane.audit"},
		{oidc("issuer: null"), o + "issuer", "is required"},
		{oidc("issuer: 'http://login.test'"), o + "issuer", "not a plain https URL"},
		{oidc("issuer: 'https://a:hunter2@login.test'"), o + "issuer", "not a plain https URL"},
		{oidc("clientId: null"), o + "clientId", "is required"},
		{oidc(`groupsClaim: "a\nb"`), o + "groupsClaim", "not a single line"},
		{oidc("ca: hunter2"), o + "ca", "not a PEM certificate"},
		{flag(oidc(""), "authentication-config"), args + "authentication-config", "conflicts with controlPlane.oidc"},
		{flag(oidc(""), "oidc-groups-prefix"), args + "oidc-groups-prefix", "conflicts with controlPlane.oidc"},
		{overlay(hosted("stack: a"), audit("maxAge: 9999")), a + "maxAge", "does not apply"},
	}
	for _, prefix := range []string{"-", "system:", "system:a", "system", "s", "kubeadm:", "kube"} {
		cases = append(cases, mistakeCase{oidc("prefix: '" + prefix + "'"), o + "prefix", "own groups"})
	}
	expectEach(t, cases)
	expectAccepted(t, flag(audit("policy: {rules: [{level: Request}]}"), "audit-webhook-config-file"), flag(oidc("prefix: 'sso:'"), "oidc-required-claim"))
}

func manifestOf(documents ...string) string {
	return "manifest: " + strconv.Quote(strings.Join(documents, "\n---\n"))
}

func TestAddonMistakes(t *testing.T) {
	const object, chart = "{apiVersion: a.test/v1, kind: Thing, metadata: {name: one}}", "chart: {name: ./a}"
	addon := func(s string) string { return "addons: {a: {" + s + "}}" }
	const a = "addons.a"
	long := strings.Repeat("a", 54)
	expectEach(t, []mistakeCase{
		{"addons: {" + long + ": {" + chart + "}}", child("addons", long), "too long"},
		{addon(""), a, "neither"},
		{addon(chart + ", " + manifestOf(object)), a, "both"},
		{addon("chart: {version: v1}"), a + ".chart.name", "is required"},
		{addon("chart: {name: a, repository: 'oci://a:hunter2@a.test'}"), a + ".chart.repository", "not an http or https URL"},
		{addon("chart: {name: ./a, repository: 'https://a.test'}"), a + ".chart.repository", "does not apply"},
		{addon(manifestOf("./hunter2.yaml")), a + ".manifest", "document 1 is not a mapping"},
		{addon(manifestOf("kind: A\napiVersion: v1\nmetadata: {name: a}", "data: [hunter2")), a + ".manifest", "document 2 is not a mapping"},
		{addon(manifestOf("apiVersion: v1\nkind: List\nitems: [hunter2]")), a + ".manifest", "document 1 lacks"},
		{addon(manifestOf("# nothing")), a + ".manifest", "no object"},
		{"addons: {a: {" + manifestOf(object) + "}, b: {" + manifestOf(strings.Replace(object, "v1", "v2", 1)) + "}}", "addons.b.manifest", "of addons.a.manifest"},
		{addon(chart + ", after: [b]"), a + ".after[0]", "not an add-on"},
		{addon(chart + ", after: [a]"), a + ".after", "wait for each other"},
		{"addons: {a: {" + chart + ", after: [b]}, b: {" + chart + ", after: [a]}}", a + ".after", "wait for each other"},
	})
}

func TestAddonsFollowWhatTheyWaitFor(t *testing.T) {
	c := mustLoad(t, "addons: {a: {chart: {name: x}, after: [b, c]}, b: {chart: {name: x}, after: [d]}, c: {chart: {name: x, namespace: own}}, d: {chart: {name: x}}}")
	if got := c.AddonOrder(); !slices.Equal(got, []string{"c", "d", "b", "a"}) {
		t.Errorf("got %q", got)
	}
	if a, own := c.Addons["a"].Chart.Namespace, c.Addons["c"].Chart.Namespace; a != "a" || own != "own" {
		t.Errorf("got the namespaces %q and %q", a, own)
	}
}

func TestAManifestIsYAMLOrJSON(t *testing.T) {
	const json = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "b"}}`
	for text, count := range map[string]int{json: 1, json + json: 2, json + "\n---\n" + json: 2, "---\n# a\n---\n" + json + "\n---\n": 1} {
		got, err := Addon{Manifest: Text(text)}.Objects()
		if err != nil || len(got) != count || Identify(got[0]) != "ConfigMap/b/a" {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}
