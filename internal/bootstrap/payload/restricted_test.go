package payload

import (
	"net/netip"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/coreos/go-systemd/v22/unit"
	"golang.org/x/net/http/httpproxy"

	"github.com/slipway/slipway/internal/bootstrap/containerd"
	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	// proxyURL is as awkward as validation allows.
	proxyURL = `http://ada:hunter2$(step)';step&@proxy".example.test:3128`

	// The parts that matter of what containerd 1 and 2 print as their configuration.
	runtime1 = `imports = ["/etc/containerd/config.toml"]
version = 2
[plugins]
  [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "old.example.test/pause:3.8"
    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = ""
      [plugins."io.containerd.grpc.v1.cri".registry.mirrors]
  [plugins."io.containerd.transfer.v1.local"]
    config_path = ""
`
	runtime2 = `version = 3
[plugins]
  [plugins.'io.containerd.cri.v1.images']
    [plugins.'io.containerd.cri.v1.images'.pinned_images]
      sandbox = 'old.example.test/pause:3.8'
    [plugins.'io.containerd.cri.v1.images'.registry]
      config_path = ''
  [plugins.'io.containerd.transfer.v1.local']
    config_path = ''
`
	oldMirror = `[plugins."io.containerd.grpc.v1.cri".registry.mirrors."images.example.test"]` + "\n"
)

func proxied(c *spec.Cluster) {
	c.Proxy = &spec.Proxy{HTTP: proxyURL, NoProxy: []string{".corp.example.test"}}
}

func mirrored(c *spec.Cluster) {
	c.Registries = map[string]spec.Registry{
		"images.example.test": {Mirror: "https://mirror.example.test", Username: "ada", Password: "hunter2"},
	}
}

// restrictedNode has a containerd with that configuration.
func restrictedNode(t *testing.T, configuration string) node {
	t.Helper()
	n := newNode(t)
	n.Write("configuration", configuration)
	n.Fake("containerd", `cat "$GUEST/configuration"`)
	n.Fake("step", "")
	return n
}

// environment returns the variables that a user's command sees.
func environment(t *testing.T, r Request) map[string]string {
	t.Helper()
	names := strings.Fields("http_proxy HTTP_PROXY https_proxy HTTPS_PROXY no_proxy NO_PROXY")
	n := restrictedNode(t, runtime1)
	script := "#!/bin/sh\n"
	for _, name := range names {
		script += `printf %s "$` + name + `" >"$GUEST/` + name + `"` + "\n"
	}
	n.Write("bin/keep", script)
	r.Node.Pool.PreKubeadmCommands = []spec.Text{"keep"}
	n.expectSuccess(n.start(r))
	n.expectCalls(nil, "step")
	variables := map[string]string{}
	for _, name := range names {
		variables[name] = n.Read(name)
	}
	return variables
}

func TestAProxysURLStaysText(t *testing.T) {
	// Validation refuses the second, and the quoting must not depend on that.
	for _, text := range []string{proxyURL, strings.Join(spectest.Awkward, "") + `\`} {
		r := request(t, worker, spec.EndpointExternal, proxied)
		r.Cluster.Proxy.HTTPS = spec.Text(text)
		got := environment(t, r)
		if got["http_proxy"] != proxyURL || got["HTTP_PROXY"] != proxyURL || got["https_proxy"] != text || got["HTTPS_PROXY"] != text {
			t.Errorf("got %q", got)
		}
	}
}

func TestTheClustersOwnRangesAndNamesAreReachedDirectly(t *testing.T) {
	got := environment(t, request(t, worker, spec.EndpointExternal, proxied, func(c *spec.Cluster) {
		c.Endpoint.Host, c.Endpoint.ExtraNames = "api.example.test", []string{"192.0.2.1"}
	}, spectest.Pool("edge", func(p *spec.WorkerPool) {
		p.Network = spec.Network{Name: "edge", DHCP: true, Subnet: netip.MustParsePrefix("10.30.0.0/24")}
	})))
	choose := (&httpproxy.Config{HTTPSProxy: got["HTTPS_PROXY"], NoProxy: got["NO_PROXY"]}).ProxyFunc()
	for host, direct := range map[string]bool{
		"10.244.3.4": true, "10.96.0.1": true, "10.20.0.21:10250": true, "10.30.0.9": true, "api.example.test:6443": true, "192.0.2.1": true,
		"web.default.svc": true, "web.default.svc.cluster.local": true, "git.corp.example.test": true,
		"images.example.test": false, "10.21.0.1": false,
	} {
		if proxy, err := choose(&url.URL{Scheme: "https", Host: host}); err != nil || (proxy == nil) != direct {
			t.Errorf("%s goes through %v, %v", host, proxy, err)
		}
	}
}

// kubeadm copies its own proxy into the static pods.
func TestPackagesUseTheProxyAndKubeadmDoesNot(t *testing.T) {
	n := restrictedNode(t, runtime1)
	must.Succeed(t, os.Remove(n.Path("bin/keepalived")))
	n.Fake("apt-get", `[ -n "$https_proxy" ]`)
	n.Kubeadm(`[ -z "$http_proxy$https_proxy$HTTP_PROXY$HTTPS_PROXY" ]`)
	n.expectSuccess(n.start(request(t, initNode, spec.EndpointKeepalived, proxied)))
	n.expectCalls([]string{"systemctl daemon-reload", "systemctl restart containerd", "apt-get -qq update", "apt-get -qq -o", "kubeadm init"})
}

func TestOnlyRootReadsThePasswordsThatContainerdIsGiven(t *testing.T) {
	authority := spectest.Authority(t)
	_, before, _ := unpack(t, request(t, worker, spec.EndpointExternal, proxied, mirrored, func(c *spec.Cluster) {
		c.Registries["own.example.test"] = spec.Registry{CA: authority}
	}))
	options, err := unit.DeserializeOptions(strings.NewReader(string(before[runtimeDropInFile[1:]].data)))
	must.Succeed(t, err)
	if got := options[0]; got.Name != "EnvironmentFile" ||
		!strings.Contains(string(before[strings.TrimPrefix(got.Value, "-/")].data), "hunter2") {
		t.Errorf("containerd's unit has %v", got)
	}
	for _, name := range []string{proxyFile, containerd.HostsFile("images.example.test")} {
		if got := before[name[1:]]; got.mode != 0o600 {
			t.Errorf("%s has the mode %o", name, got.mode)
		}
	}
	if got := string(before[containerd.AuthorityFile("own.example.test")[1:]].data); got != authority {
		t.Errorf("the registry's authority is %q", got)
	}
}

func TestContainerdKeepsItsConfigurationButForMirrorsAndPause(t *testing.T) {
	const old, moved = "old.example.test/pause:3.8", "inside.example.test/k8s/pause:3.10"
	repository := func(c *spec.Cluster) { c.ImageRepository = "inside.example.test/k8s" }
	for name, test := range map[string]struct {
		configuration    string
		edit             func(*spec.Cluster)
		pause, directory string
	}{
		"1, mirrors":      {runtime1, mirrored, old, containerd.Directory},
		"2, mirrors":      {runtime2, mirrored, old, containerd.Directory},
		"1, a repository": {runtime1, repository, moved, containerd.Directory},
		"2, a repository": {runtime2, repository, moved, containerd.Directory},
		"old mirrors":     {runtime1 + oldMirror, proxied, old, ""},
	} {
		n := restrictedNode(t, test.configuration)
		n.Kubeadm(`[ "$1" != config ] || printf '%s\n' "$5/etcd:3" "$5/pause:3.10"`)
		n.expectSuccess(n.start(request(t, worker, spec.EndpointExternal, test.edit)))
		type path struct {
			Path string `toml:"config_path"`
		}
		var got struct {
			Imports []string
			Plugins map[string]struct {
				path
				Pause    string            `toml:"sandbox_image"`
				Pinned   map[string]string `toml:"pinned_images"`
				Registry path
			}
		}
		_, err := toml.Decode(n.Read("root/etc/containerd/config.toml"), &got)
		must.Succeed(t, err)
		one, two := got.Plugins["io.containerd.grpc.v1.cri"], got.Plugins["io.containerd.cri.v1.images"]
		if one.Pause+two.Pinned["sandbox"] != test.pause || one.Registry.Path+two.Registry.Path != test.directory ||
			got.Plugins["io.containerd.transfer.v1.local"].Path != "" || len(got.Imports) > 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestMirrorsThatContainerdWouldNotReadStopTheRunEarly(t *testing.T) {
	for configuration, want := range map[string]string{
		runtime1 + oldMirror: "registry.mirrors",
		strings.Replace(runtime1, `config_path = ""`, `config_path = "/etc/other"`, 1): "config_path",
	} {
		n := restrictedNode(t, configuration)
		n.expectFailure(n.start(request(t, worker, spec.EndpointExternal, mirrored)), want)
		n.expectActions()
	}
}

func TestWithoutSuchSettingsContainerdIsLeftAlone(t *testing.T) {
	n := restrictedNode(t, runtime1)
	n.expectSuccess(n.start(request(t, worker, spec.EndpointExternal)))
	n.expectCalls([]string{"kubeadm join"}, "containerd", "systemctl restart", "update-ca")
}

func TestAuthoritiesEnterEachFamilysStoreBeforeContainerdStarts(t *testing.T) {
	authorities := []string{spectest.Authority(t), spectest.Authority(t)}
	for file, programs := range map[string][]string{
		"/etc/pki/ca-trust/source/anchors/slipway-authority-1.crt": {"update-ca-trust"},
		"/usr/local/share/ca-certificates/slipway-authority-1.crt": {"update-ca-certificates", "apt-get"},
		"/etc/ssl/certs/slipway-authority-1.pem":                   {"update-ca-certificates"},
	} {
		n := restrictedNode(t, runtime1)
		for _, program := range programs {
			n.Fake(program, "")
		}
		n.expectSuccess(n.start(request(t, worker, spec.EndpointExternal, func(c *spec.Cluster) { c.TrustedCAs = authorities })))
		n.expectCalls([]string{programs[0], "systemctl restart containerd", "kubeadm join"})
		if got := n.Read("root" + file); got != authorities[1] {
			t.Errorf("%s holds %q", file, got)
		}
	}
}

func TestOnlyAControlPlaneGetsTheAuditPolicyAndTheIssuersAuthority(t *testing.T) {
	for _, role := range []string{initNode, joiner, worker} {
		_, before, _ := unpack(t, request(t, role, spec.EndpointExternal, func(c *spec.Cluster) {
			c.ControlPlane.Audit = &spec.Audit{}
			c.ControlPlane.OIDC = &spec.OIDC{Issuer: "https://login.example.test", ClientID: "kubernetes", CA: spectest.Authority(t)}
		}))
		for name, part := range map[string]string{kubeadm.AuditPolicyFile: "kind: Policy", kubeadm.OIDCAuthorityFile: "BEGIN CERTIFICATE"} {
			if got := string(before[name[1:]].data); strings.Contains(got, part) != (role != worker) {
				t.Errorf("the %s has %q in %s", role, got, name)
			}
		}
	}
}

// Each is a file of its own, and a registry's password grows on its way.
func TestTheMostCredentialsThatAreAcceptedFitASealedInit(t *testing.T) {
	for name, add := range map[string]func(c *spec.Cluster, i int){
		"authorities": func(c *spec.Cluster, _ int) { c.TrustedCAs = append(c.TrustedCAs, spectest.Authority(t)) },
		"passwords": func(c *spec.Cluster, i int) {
			c.Registries[strings.Repeat("r", i+1)+".test"] = spec.Registry{Username: "ada", Password: noise(i, 1000)}
		},
	} {
		r := request(t, initNode, spec.EndpointKeepalived, proxied, mirrored)
		var accepted []byte
		for i := 0; ; i++ {
			if _, err := r.Cluster.Prepare(); err != nil {
				must.Fail(t, err, "guestinfo has room")
				break
			}
			accepted = archiveOf(t, r)
			add(&r.Cluster, i)
		}
		if _, _, err := guest.Payload(accepted, envelopetest.SharedKey().Public); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
