package firstboot

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/coreos/go-systemd/v22/unit"
	ignition "github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/vincent-petithory/dataurl"

	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

const earlyNetworkKey = "guestinfo.afterburn.initrd.network-kargs"

func flatcar(t *testing.T) Machine {
	t.Helper()
	m := static(t)
	m.Image = spec.Image{Format: spec.Ignition, Extension: &spec.Extension{SHA256: strings.Repeat("AB", 32)}}
	m.KubernetesVersion = spec.MustVersion("v1.34.3")
	return m
}

// ignited reads a machine's guestinfo as Ignition does.
func ignited(t *testing.T, m Machine) types.Config {
	t.Helper()
	const key = "guestinfo.ignition.config.data"
	keys, err := m.Guestinfo()
	must.Succeed(t, err)
	if _, both := keys["guestinfo.userdata"]; both || keys[key+".encoding"] != "gzip+base64" {
		t.Fatalf("got %q", keys)
	}
	unzipper, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(keys[key])))
	must.Succeed(t, err)
	document, err := io.ReadAll(unzipper)
	must.Succeed(t, err)
	config, _, err := ignition.Parse(document)
	must.Succeed(t, err)
	return config
}

func fileAt(t *testing.T, config types.Config, path string) types.File {
	t.Helper()
	i := slices.IndexFunc(config.Storage.Files, func(f types.File) bool { return f.Path == path })
	if i < 0 {
		t.Fatalf("there is no file %q", path)
	}
	return config.Storage.Files[i]
}

func textOf(t *testing.T, resource types.Resource) string {
	t.Helper()
	decoded, err := dataurl.DecodeString(*resource.Source)
	must.Succeed(t, err)
	return string(decoded.Data)
}

func textAt(t *testing.T, config types.Config, path string) string {
	t.Helper()
	return textOf(t, fileAt(t, config, path).Contents)
}

func TestIgnition(t *testing.T) {
	defer func(agent, unit, probe string) { Agent, agentUnit, probeScript = agent, unit, probe }(Agent, agentUnit, probeScript)
	probeScript = "the probe\n"
	Agent, agentUnit = "the agent\n", "[Install]\nWantedBy=multi-user.target\n"
	full := flatcar(t)
	full.Additions, full.SSHAuthorizedKeys = additions(), awkwardKeys[:2]
	for name, m := range map[string]Machine{
		"extension": full,
		"dhcp":      {Name: "prod-general-0-g1", Network: spec.Network{DHCP: true}, Delivery: spec.DeliveryPlain},
	} {
		var text bytes.Buffer
		must.Succeed(t, json.Indent(&text, append(render(t, m.Ignition), '\n'), "", "  "))
		golden.Check(t, "ignition-"+name+".json", text.Bytes())
	}
}

func TestFlatcarStartsTheAgentAndNeverRebootsItself(t *testing.T) {
	config := ignited(t, flatcar(t))
	states := map[string]string{}
	for _, u := range config.Systemd.Units {
		switch {
		case u.Mask != nil && *u.Mask:
			states[u.Name] = "masked"
		case u.Enabled != nil && *u.Enabled:
			states[u.Name] = "enabled"
		}
	}
	if states["locksmithd.service"] != "masked" || states[unitName] != "enabled" || textAt(t, config, "/etc/slipway/agent") != Agent {
		t.Errorf("got the units %v", states)
	}
	if got := strings.Fields(textAt(t, config, "/etc/flatcar/update.conf")); !slices.Contains(got, "REBOOT_STRATEGY=off") ||
		!slices.Contains(got, "SERVER=disabled") {
		t.Errorf("got %q", got)
	}
}

func TestTheExtensionIsCheckedAndLinked(t *testing.T) {
	for url, want := range map[string]string{
		"":                                   "https://extensions.flatcar.org/extensions/kubernetes-v1.34.3-x86-64.raw",
		"http://files.example.test/$(a)'b'c": "http://files.example.test/$(a)'b'c",
	} {
		m := flatcar(t)
		m.Image.Extension.URL = url
		config := ignited(t, m)
		link := config.Storage.Links[0]
		got := fileAt(t, config, *link.Target).Contents
		if link.Path != "/etc/extensions/kubernetes.raw" || *got.Source != want ||
			*got.Verification.Hash != "sha256-"+strings.Repeat("ab", 32) {
			t.Errorf("%s leads to %s with the hash %s", link.Path, *got.Source, *got.Verification.Hash)
		}
	}
}

// The extension is fetched before any file is in effect, perhaps where there is no DHCP.
func TestAStaticMachineHasItsAddressFromEarlyBoot(t *testing.T) {
	const address = "ip=10.20.0.20::10.20.0.1:255.255.255.0:prod-cp-0-g1:e*:off"
	servers := []netip.Addr{netip.MustParseAddr("10.20.0.2"), netip.MustParseAddr("10.20.0.3"), netip.MustParseAddr("10.20.0.4")}
	for want, edit := range map[string]func(*Machine){
		address:                          func(m *Machine) { m.Network.DNS = nil },
		address + ":10.20.0.2:10.20.0.3": func(m *Machine) { m.Network.DNS = servers },
		"":                               func(m *Machine) { m.Network, m.Address = spec.Network{DHCP: true}, netip.Addr{} },
	} {
		m := flatcar(t)
		edit(&m)
		if keys, err := m.Guestinfo(); err != nil || keys[earlyNetworkKey] != want {
			t.Errorf("got %q, %v; want %q", keys[earlyNetworkKey], err, want)
		}
	}
}

func TestNetworkdReadsTheNetwork(t *testing.T) {
	m := flatcar(t)
	m.Network.MTU, m.Network.SearchDomains, m.Network.NTP = 9000, []string{"a.test", "b.test"}, []string{"time.test", "10.20.0.5"}
	m.Network.Routes = []spec.Route{{To: netip.MustParsePrefix("172.16.0.0/12"), Via: netip.MustParseAddr("10.20.0.6")}}
	leased := flatcar(t)
	leased.Network, leased.Address = spec.Network{DHCP: true, DNS: m.Network.DNS}, netip.Addr{}
	for _, test := range []struct {
		machine      Machine
		want, absent string
	}{
		{m,
			"Link.MTUBytes=9000|Network.Address=10.20.0.20/24|Network.Gateway=10.20.0.1|Network.DNS=10.20.0.2|Network.Domains=a.test|Network.Domains=b.test|" +
				"Route.Destination=172.16.0.0/12|Route.Gateway=10.20.0.6|Time.NTP=time.test 10.20.0.5", "Network.DHCP=ipv4"},
		{
			leased, "Network.DHCP=ipv4|DHCPv4.ClientIdentifier=mac|DHCPv4.UseHostname=false|DHCPv4.UseDNS=false|Network.DNS=10.20.0.2",
			"Network.Gateway",
		},
	} {
		var got []string
		for _, file := range ignited(t, test.machine).Storage.Files {
			if strings.HasPrefix(file.Path, "/etc/systemd/") {
				options, err := unit.DeserializeOptions(strings.NewReader(textOf(t, file.Contents)))
				must.Succeed(t, err)
				for _, option := range options {
					got = append(got, option.Section+"."+option.Name+"="+option.Value)
				}
			}
		}
		for want := range strings.SplitSeq(test.want, "|") {
			if !slices.Contains(got, want) || strings.Contains(strings.Join(got, "|"), test.absent) {
				t.Errorf("want %s and no %s in %q", want, test.absent, got)
			}
		}
	}
}

func TestIgnitionGetsTheAuthoritiesAndOnlyAProxyThatIsNoSecret(t *testing.T) {
	const open, secret = "http://proxy.example.test:3128", "http://ada:hunter2@proxy.example.test"
	authority := spectest.Authority(t)
	for _, test := range []struct {
		proxy *spec.Proxy
		want  string
	}{
		{nil, `{}`},
		{&spec.Proxy{HTTP: open}, `{"httpProxy":"` + open + `","httpsProxy":"` + open + `","noProxy":[".svc"]}`},
		{&spec.Proxy{HTTPS: open}, `{"httpsProxy":"` + open + `","noProxy":[".svc"]}`},
		{&spec.Proxy{HTTP: secret}, `{}`},
		{&spec.Proxy{HTTP: open, HTTPS: secret}, `{}`},
	} {
		m := flatcar(t)
		m.Proxy, m.NoProxy, m.TrustedCAs = test.proxy, []string{".svc"}, []string{authority + "\n", "# Root\n" + authority + "# End"}
		settings := ignited(t, m).Ignition
		if got, err := json.Marshal(settings.Proxy); err != nil || string(got) != test.want {
			t.Errorf("got %s, %v; want %s", got, err, test.want)
		}
		if got := settings.Security.TLS.CertificateAuthorities; len(got) != 1 || textOf(t, got[0]) != authority {
			t.Errorf("got the authorities %v", got)
		}
	}
}

func TestUnderIgnitionFilesAndKeysComeBackByteForByte(t *testing.T) {
	m := flatcar(t)
	m.SSHAuthorizedKeys = slices.Concat(awkwardKeys, awkwardKeys)
	m.Files = []File{{Path: "/etc/flatcar/update.conf", Content: []byte("the later file wins\x00\xff"), Mode: 0o400}}
	for _, text := range spectest.Awkward {
		m.Files = append(m.Files, File{Path: "/opt/" + text, Content: []byte(text), Mode: 0o400})
	}
	config := ignited(t, m)
	for _, want := range m.Files {
		if got := fileAt(t, config, want.Path); textOf(t, got.Contents) != string(want.Content) || *got.Mode != 0o400 {
			t.Errorf("%q holds %q with the mode %o", want.Path, textOf(t, got.Contents), *got.Mode)
		}
	}
	if got := config.Passwd.Users[0].SSHAuthorizedKeys; !slices.EqualFunc(got, awkwardKeys, func(a types.SSHAuthorizedKey, b string) bool {
		return string(a) == b
	}) {
		t.Errorf("got the keys %q", got)
	}
}

func TestUnderIgnitionCommandsRunOnceAndTheirWordsStayText(t *testing.T) {
	words := append([]string{"", "*", "~", "{a,b}", ")"}, spectest.Awkward...)
	m := flatcar(t)
	m.Commands = [][]string{{"A=b", "step"}, {"exit"}, {"step; step"}, append([]string{"keep"}, words...)}
	g := guesttest.New(t)
	g.Fake("step", "")
	g.Write("bin/keep", "#!/bin/sh\n"+`printf '%s\0' "$@" >"$GUEST/words"`)
	g.Write("root"+commandsFile, textAt(t, ignited(t, m), commandsFile))
	output, err := g.Start("root" + commandsFile).Wait()
	if got := g.Read("words"); err != nil || got != strings.Join(words, "\x00")+"\x00" {
		t.Errorf("got %q, %v\n%s", got, err, output)
	}
	if g.Has("calls") || g.Has("root"+commandsFile) {
		t.Errorf("a word was run, or the script is left; the calls are %q", g.Read("calls"))
	}
}

func TestCheckCountsWhatIgnitionCarriesBesideTheAdditions(t *testing.T) {
	content := make([]byte, maxValue/2)
	_, err := rand.Read(content)
	must.Succeed(t, err)
	m := flatcar(t)
	m.Files = []File{{Path: "/opt/blob", Content: content}}
	must.Succeed(t, m.Check())
	for range 80 {
		m.TrustedCAs = append(m.TrustedCAs, spectest.Authority(t))
	}
	must.Fail(t, m.Check(), "guestinfo carries")
	m.Image = spec.Image{}
	must.Succeed(t, m.Check())
}
