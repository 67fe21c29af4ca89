package payload

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/firstboot"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/kubevip"
)

// node is a guest on which the real run.sh runs.
type node struct {
	*guesttest.Guest
	t *testing.T
}

func newNode(t *testing.T) node {
	t.Helper()
	n := node{guesttest.New(t), t}
	n.Fake("keepalived", "")
	n.Fake("ip", `echo "2: ens192    inet 10.20.0.20/24 scope global ens192"`)
	n.Fake("journalctl", "echo the kubelet is unwell")
	return n
}

func (n node) start(r packer) *guesttest.Process {
	n.t.Helper()
	own, _, _ := unpack(n.t, r)
	for name, f := range own {
		n.Write("work/"+name, string(f.data))
	}
	return n.Start("work/run")
}

func (n node) expectSuccess(p *guesttest.Process) {
	n.t.Helper()
	if output, err := p.Wait(); err != nil {
		n.t.Fatalf("%v\n%s", err, output)
	}
}

func (n node) expectFailure(p *guesttest.Process, want string) {
	n.t.Helper()
	if output, err := p.Wait(); err == nil || !strings.Contains(output, want) {
		n.t.Fatalf("want a failure with %q, got %v\n%s", want, err, output)
	}
}

// expectActions compares the calls that change which cluster or address the node has.
func (n node) expectActions(want ...string) {
	n.t.Helper()
	var got []string
	for _, call := range n.Calls("") {
		for _, action := range []string{
			"kubeadm init", "kubeadm join", "kubeadm reset", "systemctl restart keepalived", "etcdutl snapshot restore",
		} {
			if strings.HasPrefix(call, action) {
				got = append(got, strings.Fields(action)[1])
			}
		}
	}
	if !slices.Equal(got, want) {
		n.t.Errorf("got %q, want %q, among %q", got, want, n.Calls(""))
	}
}

func TestTheAgentRunsARealPayload(t *testing.T) {
	n, r := newNode(t), request(t, joiner, spec.EndpointKubeVIP)
	n.Kubeadm(`cat "$3" >"$GUEST/config"`)
	_, values, err := guest.Payload(archiveOf(t, r), envelopetest.SharedKey().Public)
	if err != nil {
		t.Fatal(err)
	}
	n.Set(values)
	n.Write("agent", firstboot.Agent)
	n.expectSuccess(n.Start("agent", "sealed"))
	n.expectActions("join")
	if !strings.Contains(n.Read("config"), "tlsBootstrapToken: "+r.Node.Token) || strings.Contains(n.Read("calls"), r.Node.Token) {
		t.Error("the token must reach kubeadm in its file, and on no command line")
	}
	// The agent's own umask would hide the directories from every other user.
	for name, want := range map[string]os.FileMode{"pki": 0o755, "pki/ca.crt": 0o644, "pki/ca.key": 0o600} {
		if info, err := os.Stat(n.Path("root/etc/kubernetes/" + name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: want the mode %o, got %v, %v", name, want, info, err)
		}
	}
}

// With admin.conf, the first kube-vip would wait for rights that init can only grant through its address.
func TestOnlyTheFirstControlPlanesKubeVIPIsSuperAdminAndOnlyDuringInit(t *testing.T) {
	const manifest = "root" + kubevip.ManifestFile
	for role, superDuring := range map[string]bool{initNode: true, joiner: false} {
		n := newNode(t)
		n.Kubeadm(`cat "$GUEST/` + manifest + `" >"$GUEST/during" || :`)
		n.expectSuccess(n.start(request(t, role, spec.EndpointKubeVIP)))
		if during := n.Read("during"); strings.Contains(during, "path: "+kubevip.SuperAdminKubeconfig) != superDuring ||
			!superDuring && during != "" {
			t.Errorf("while kubeadm runs, the %s has\n%s", role, during)
		}
		if after := n.Read(manifest); !strings.Contains(after, "path: "+kubevip.AdminKubeconfig) || strings.Contains(after, "super-admin") {
			t.Errorf("afterwards the %s has\n%s", role, after)
		}
	}
}

func TestKeepalivedStartsBeforeAnInitAndAfterAJoin(t *testing.T) {
	for role, want := range map[string][]string{initNode: {"restart", "init"}, joiner: {"join", "restart"}, worker: {"join"}} {
		n := newNode(t)
		n.expectSuccess(n.start(request(t, role, spec.EndpointKeepalived)))
		n.expectActions(want...)
		if got := n.Read("root/etc/keepalived/slipway-interface.conf"); (got == "interface ens192\n") != (role != worker) {
			t.Errorf("the %s has the interface file %q", role, got)
		}
	}
}

func TestAKeepalivedThatCannotBeInstalledStopsTheRunEarly(t *testing.T) {
	n := newNode(t)
	if err := os.Remove(n.Path("bin/keepalived")); err != nil {
		t.Fatal(err)
	}
	n.Fake("apt-get", "exit 100")
	n.expectFailure(n.start(request(t, initNode, spec.EndpointKeepalived)), "Add it to the template")
	n.expectActions()
}

func TestInitNeverRunsTwice(t *testing.T) {
	n, r := newNode(t), request(t, initNode, spec.EndpointExternal)
	n.Kubeadm("exit 1")
	n.expectFailure(n.start(r), "the kubelet is unwell")
	n.Kubeadm("")
	n.Write("root/var/lib/etcd/member/wal", "the cluster")
	for _, again := range []Request{r, request(t, joiner, spec.EndpointExternal)} {
		n.expectFailure(n.start(again), "never does so twice")
	}
	n.expectActions("init")
	if !n.Has("root/var/lib/etcd/member/wal") {
		t.Error("etcd's data is gone")
	}
}

func TestAFailedJoinIsResetOnlyByTheNextPayload(t *testing.T) {
	n, r := newNode(t), request(t, joiner, spec.EndpointKeepalived)
	n.Kubeadm("mkdir -p /var/lib/etcd/member; exit 1")
	n.expectFailure(n.start(r), "the kubelet is unwell")
	n.expectActions("join")

	n.Kubeadm(`case $1 in
reset) rm -r /etc/kubernetes/pki ;;
join) [ -e "$GUEST/root/etc/kubernetes/pki/ca.key" ] && [ ! -e "$GUEST/root/var/lib/etcd/member" ] ;;
esac`)
	n.expectSuccess(n.start(r))
	n.expectActions("join", "reset", "join", "restart")
}

func TestAnotherKubeadmVersionChangesNothing(t *testing.T) {
	n, r := newNode(t), request(t, joiner, spec.EndpointKubeVIP)
	r.Node.Pool.KubernetesVersion = spec.MustVersion("v1.35.0")
	n.expectFailure(n.start(r), "The template has kubeadm "+guesttest.Version+", not v1.35.0")
	if calls := n.Calls(""); len(calls) > 0 || n.Has("root/etc") {
		t.Errorf("it installed files, or called %q", calls)
	}
}

func TestAVendorsKubeadmPasses(t *testing.T) {
	const version = guesttest.Version + "+vmware.1"
	n, r := newNode(t), request(t, joiner, spec.EndpointKubeVIP)
	n.Fake("kubeadm", `[ "$1" != version ] || echo `+version)
	r.Node.Pool.KubernetesVersion = spec.MustVersion(version)
	n.expectSuccess(n.start(r))
	n.expectActions("join")
}

func TestBridgedTrafficIsFilteredNowAndAtEveryBootAlsoIfTheModuleIsBuiltIn(t *testing.T) {
	for trace, loads := range map[string][]string{
		"other": {"modprobe br_netfilter"}, "sys/module/br_netfilter/uevent": nil, "proc/sys/net/bridge/a": nil,
	} {
		n := newNode(t)
		n.Write("root/"+trace, "")
		n.expectSuccess(n.start(request(t, worker, spec.EndpointExternal, func(c *spec.Cluster) { c.CNI = spec.CNI{Type: spec.CNIFlannel} })))
		n.expectCalls(append(loads, "sysctl -q -p /etc/sysctl.d/99-slipway-bridge.conf", "kubeadm join"), "modprobe")
		if n.Read("root/etc/modules-load.d/slipway.conf") != "br_netfilter\n" ||
			!strings.Contains(n.Read("root/etc/sysctl.d/99-slipway-bridge.conf"), "net.bridge.bridge-nf-call-iptables = 1\n") {
			t.Errorf("with %s, the next boot lacks the module or its setting", trace)
		}
	}
}

func TestContainerd2ReadsTheMirrorsWhateverItsListOfDirectories(t *testing.T) {
	const ours = "/etc/containerd/certs.d"
	for list, want := range map[string]string{
		ours + ":/etc/docker/certs.d": `config_path = "` + ours + `"`,
		"/etc/own:" + ours:            "use_local_image_pull = true",
	} {
		n := restrictedNode(t, strings.NewReplacer("registry]\n      config_path = ''", "registry]\n      config_path = '"+list+"'",
			"images']\n", "images']\n    use_local_image_pull = false\n").Replace(runtime2))
		n.expectSuccess(n.start(request(t, worker, spec.EndpointExternal, mirrored)))
		if got := n.Read("root/etc/containerd/config.toml"); !strings.Contains(got, want) ||
			strings.Contains(got, "= true") == !strings.Contains(got, list) {
			t.Errorf("%s: got\n%s", list, got)
		}
	}
}
