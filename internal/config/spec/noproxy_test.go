package spec

import (
	"strings"
	"testing"
)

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
