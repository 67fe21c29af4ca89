package spec

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"testing"
)

//go:embed testdata/authority.pem
var authorityPEM string

// expectAccepted loads each patch.
func expectAccepted(t *testing.T, patches ...string) {
	t.Helper()
	for _, patch := range patches {
		if _, err := Load(with(t, patch)); err != nil {
			t.Errorf("%s: %v", patch, err)
		}
	}
}

func TestRestrictedMistakes(t *testing.T) {
	registry := func(s string) string { return "registries: {images: {" + s + "}}" }
	const images, noURL = "registries.images", "not an http or https URL"
	cutShort := strconv.Quote(authorityPEM + authorityPEM[:200])
	expectEach(t, []mistakeCase{
		{"proxy: {}", "proxy.http", "is required"},
		{"proxy: {http: 'proxy.test:3128'}", "proxy.http", noURL},
		{"proxy: {https: 'socks5://a:hunter2@proxy.test'}", "proxy.https", noURL},
		{"proxy: {http: 'http://a:hunter2%@proxy.test'}", "proxy.http", noURL},
		{"proxy: {http: 'http://a:1/hunter2@proxy.test'}", "proxy.http", "more than a scheme"},
		{"proxy: {http: 'http://a:1#hunter2@proxy.test'}", "proxy.http", "more than a scheme"},
		{"proxy: {http: 'http://proxy.test', noProxy: [a.test, 10.0.0.0/33]}", "proxy.noProxy[1]", "not a host"},
		{"proxy: {http: 'http://proxy.test', noProxy: [a.test/8]}", "proxy.noProxy[0]", "not a host"},
		{"trustedCAs: [/etc/ca.pem]", "trustedCAs[0]", "not a PEM certificate"},
		{"trustedCAs: ['BEGIN PRIVATE KEY hunter2']", "trustedCAs[0]", "private key"},
		{"trustedCAs: [" + cutShort + "]", "trustedCAs[0]", "damaged"},
		{"imageRepository: 'https://images.test/k8s'", "imageRepository", "not a registry's host and path"},
		{"imageRepository: 'images.test/k8s:v1'", "imageRepository", "not a registry's host and path"},
		{"registries: {a/b: {mirror: 'https://a.test'}}", child("registries", "a/b"), "not a registry's host"},
		{registry(""), images, "no setting"},
		{registry("mirror: a.test"), images + ".mirror", noURL},
		{registry("mirror: 'https://a:hunter2@a.test'"), images + ".mirror", "has credentials"},
		{registry("mirror: 'http://a.test', username: a, password: hunter2"), images + ".mirror", "not https"},
		{registry("password: hunter2"), images, "only one of"},
		{registry("username: a"), images, "only one of"},
		{registry("username: 'a:hunter2', password: b"), images + ".username", "colon"},
		{registry("ca: hunter2"), images + ".ca", "not a PEM certificate"},
	})
	expectAccepted(t,
		"proxy: {https: 'http://a:b%2Fc@proxy.test:3128/', noProxy: [.a.test, '*.b.test', 'c.test:8443', 10.0.0.0/8, 192.0.2.1]}",
		"trustedCAs: ["+strconv.Quote("# Root\n"+authorityPEM+"# Next\n"+authorityPEM)+"]",
		"imageRepository: 'images.test:5000/a/b-c', registries: {'images.test:5000': {mirror: 'http://10.0.0.1/v2/a'}}")
}

func TestTrustMistakes(t *testing.T) {
	ca, thumbprint := "ca: "+strconv.Quote(authorityPEM), "thumbprint: "+strings.Repeat("ab", 32)
	expectEach(t, []mistakeCase{
		{"vcenter: {thumbprint: 'ab:cd'}", "vcenter.thumbprint", "neither"},
		{"vcenter: {ca: hunter2}", "vcenter.ca", "PEM certificate"},
		{"vcenter: {ca: PRIVATE KEY hunter2}", "vcenter.ca", "private key"},
		{"vcenter: {" + ca + ", " + thumbprint + "}", "vcenter.thumbprint", "so is vcenter.ca"},
	})
	expectAccepted(t, "vcenter: {"+ca+"}", "vcenter: {"+thumbprint+"}")
	for text, size := range map[string]int{
		strings.Repeat("AB:", 31) + "AB\n": 32, strings.Repeat("ab ", 20): 20, strings.Repeat("ab", 16): 0, strings.Repeat("xy", 20): 0,
	} {
		if got := (Trust{Thumbprint: text}).Digest(); string(got) != strings.Repeat("\xab", size) {
			t.Errorf("%q gave %x", text, got)
		}
	}
}

// `slipway validate` cannot read these, and must not take them for mistakes.
func TestEncryptedRestrictedSettingsAreNoMistake(t *testing.T) {
	got := Inspect(with(t, `proxy: {http: '[secret]'}, trustedCAs: ['[secret]'], vcenter: {ca: '[secret]'},
		registries: {images: {username: a, password: '[secret]'}}, addons: {a: {manifest: '[secret]'}, b: {chart: '[secret]'}},
		controlPlane: {audit: {policy: '[secret]'}, oidc: {issuer: '[secret]', clientId: '[secret]'}}, `+flatcarImage))
	expect(t, got.Problems)
	if len(got.Secrets) != 9 {
		t.Errorf("got the secrets %q", got.Secrets)
	}
}

// These go into files that have no quoting, or into paths, so nothing awkward may pass.
func TestAwkwardNamesAreRefused(t *testing.T) {
	for _, patch := range []string{
		"name: %", "workerPools: {%: {}}", pool("labels: {%: a}"), pool("labels: {a: %}"), pool("roles: [%]"), pool("taints: [{key: %, effect: NoSchedule}]"),
		"network: {ntp: [%]}", "network: {searchDomains: [%]}", "endpoint: {type: external, host: %}", "endpoint: {extraNames: [%]}",
		"proxy: {http: 'http://proxy.test', noProxy: [%]}", "imageRepository: %", "registries: {%: {mirror: 'https://a.test'}}",
		"kubelet: {args: {%: a}}", "addons: {%: {chart: {name: a, namespace: a}}}", "addons: {a: {chart: {name: a, namespace: %}}}",
	} {
		expectAccepted(t, strings.ReplaceAll(patch, "%", "ab"))
		for _, text := range []string{"a'b", `a"b`, `a\b`, "a b", "a\nb", "a\rb", "a$(b)", "a`b`", "a;b", "a%b", "a#b"} {
			// A list of hosts takes some of them for two.
			c, err := Load(with(t, strings.ReplaceAll(patch, "%", strconv.Quote(text))))
			hosts := slices.Concat(c.Network.NTP, c.Network.SearchDomains, c.Endpoint.ExtraNames, orZero(c.Proxy).NoProxy)
			if err == nil && !slices.Equal(hosts, []string{"a", "b"}) {
				t.Errorf("%s takes %q", patch, text)
			}
		}
	}
}

func TestNoURLHasALineBreak(t *testing.T) {
	for _, text := range []string{"https://a.test\nb", "https://a.test/\nb", "https://a.test#\nb"} {
		for _, patch := range []string{
			"proxy: {http: %}", "registries: {images: {mirror: %}}", "controlPlane: {oidc: {issuer: %, clientId: a}}", "cni: {cilium: {repository: %}}",
			"image: {template: null, ova: %}", "image: {format: ignition, extension: {url: %, sha256: " + checksum + "}}",
		} {
			if _, err := Load(with(t, strings.ReplaceAll(patch, "%", strconv.Quote(text)))); err == nil {
				t.Errorf("%s takes %q", patch, text)
			}
		}
	}
}

func TestNoProxyAsPeopleWriteIt(t *testing.T) {
	proxy := func(list string) string { return "proxy: {http: 'http://proxy.test', noProxy: " + list + "}" }
	own := len(mustLoad(t, proxy("[]")).NoProxy())
	for list, want := range map[string]string{
		"'localhost,127.0.0.1,::1'":                   "::1",
		"'[::1],[fd00::7]:443, fd00::/8'":             "::1 [fd00::7]:443 fd00::/8",
		"'*.a.test;.b.test c.test.|d.test:8443'":      ".a.test .b.test c.test d.test:8443",
		"['10.*', '172.16.*.*', '192.168.7.*']":       "10.0.0.0/8 172.16.0.0/16 192.168.7.0/24",
		`'[.a.test, "*.a.test", 192.0.2.1, 1a.test]'`: ".a.test 192.0.2.1 1a.test",
	} {
		if got := strings.Join(mustLoad(t, proxy(list)).NoProxy()[own:], " "); got != want {
			t.Errorf("%s: got %q, want %q", list, got, want)
		}
	}
	const first = "proxy.noProxy[0]"
	expectAdvice(t, []adviceCase{
		{proxy("'*'"), first, "nothing would use the proxy", "remove it"},
		{proxy("'<local>'"), first, "only Windows", "list the hosts"},
		{proxy("'https://git.test/a'"), first, "is a URL", "write git.test"},
		{proxy("'https://a:hunter2@git.test'"), first, "is a URL", "just the address"},
		{proxy("10.0.0.1-10.0.0.9"), first, "taken for a name", "CIDR"},
		{proxy("'192.168.'"), first, "taken for a name", "CIDR"},
		{proxy("'git*.test'"), first, "wildcard", ".example.test"},
	})
}
