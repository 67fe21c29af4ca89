package payload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/firstboot"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	hang = `while sleep 1; do :; done`
	// outlast is a kubeadm that succeeds once the watch has looked at containerd a dozen times.
	outlast = `until [ "$(grep -c 'NRestarts --value containerd' "$GUEST/calls")" -gt 12 ]; do sleep 1; done`

	unresolved = `failed to pull and unpack image \"images.example.test/a:1\": failed to resolve reference \"images.example.test/a:1\": failed to do request: ` +
		`Head \"https://images.example.test/v2/a/manifests/1\": dial tcp: lookup images.example.test on 127.0.0.53:53: server misbehaving`
	failedPull = `time="2026-01-05T10:00:00Z" level=error msg="PullImage \"images.example.test/a:1\" failed" error="` + unresolved + `"` + "\n"
)

// watchedNode is a control plane on which everything answers, and whose journals and counts of restarts are files.
func watchedNode(t *testing.T) node {
	t.Helper()
	n := newNode(t)
	n.Fake("curl", "")
	n.Fake("journalctl", `cat "$GUEST/journal-$2"`)
	n.Fake("systemctl", `[ "$1" != show ] || cat "$GUEST/restarts-$5"`)
	n.Write("root/var/lib/kubelet/config.yaml", "")
	n.Write("root/etc/kubernetes/manifests/etcd.yaml", "    - --listen-metrics-urls=http://127.0.0.1:2381\n")
	n.Kubeadm(hang)
	return n
}

// ran writes the log of one run of a static pod, as the runtime does.
func (n node) ran(pod string, run int, lines ...string) {
	var log strings.Builder
	for _, line := range lines {
		log.WriteString("2026-01-05T10:00:00.1Z stderr F " + line + "\n")
	}
	n.Write(fmt.Sprintf("root/var/log/pods/kube-system_%s-prod-cp-0-g1_0af3/%s/%d.log", pod, pod, run), log.String())
}

func (n node) crashed(pod string, times int, lines ...string) {
	n.ran(pod, times-1, lines...)
	n.ran(pod, times, "starting")
}

func (n node) kubeletComplains(times int, line string) {
	n.Write("journal-kubelet", strings.Repeat(line+"\n", times))
}

func syncError(pod, kind, text string) string {
	return `E0105 10:00:00.1 812 pod_workers.go:1338] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"` + pod + `\" with ` + kind + `: \"` + text +
		`\"" pod="kube-system/` + pod + `-prod-cp-0-g1" podUID="0af3"`
}

// failure runs a payload under the real agent, and returns what the provider would be told.
func (n node) failure(r Request) guest.Report {
	n.t.Helper()
	id, values, err := guest.Payload(archiveOf(n.t, r), envelopetest.SharedKey().Public)
	must.Succeed(n.t, err)
	n.Set(values)
	n.Write("agent", firstboot.Agent)
	n.Start("agent", "sealed")
	return n.Await(func(r guest.Report) bool { return r.ID == id && r.State == guest.Failed })
}

func TestAKubeadmThatWaitsInVainIsStoppedWithTheCause(t *testing.T) {
	for cause, test := range map[string]struct {
		arrange func(node)
		words   string
		passing bool
	}{
		"kube-apiserver refuses one of its flags": {func(n node) {
			n.Fake("curl", "exit 7")
			n.ran("kube-apiserver", 0, "Error: unknown flag: --cloud-provider")
		}, "unknown flag: --cloud-provider", false},
		"etcd refuses one of its flags": {func(n node) {
			n.ran("etcd", 1, append([]string{"flag provided but not defined: -enable-v2"}, make([]string, 200)...)...)
		}, "not defined: -enable-v2", false},
		"etcd keeps crashing": {func(n node) {
			n.crashed("etcd", 10, append([]string{"panic: the disk is odd"}, make([]string, 200)...)...)
			n.crashed("kube-apiserver", 3, "no etcd")
		}, "panic: the disk is odd", false},
		"kube-apiserver keeps crashing": {func(n node) { n.crashed("kube-apiserver", 3, "no such policy") }, "  no such policy", false},
		"kube-vip keeps crashing":       {func(n node) { n.crashed("kube-vip", 3, "no such interface") }, "no such interface", false},
		"the kubelet cannot start kube-scheduler": {func(n node) {
			n.Write("root/etc/kubernetes/manifests/kube-scheduler.yaml", "")
			n.kubeletComplains(3,
				`E0105 nestedpendingoperations.go:348] Operation for "{volumeName:a}" failed. No retries permitted until noon (durationBeforeRetry 1s). `+
					`Error: MountVolume.SetUp failed for volume "extra-0" (UniqueName: "a") pod "kube-scheduler-prod-cp-0-g1" (UID: "0af3") : /etc/a is not a directory`)
		}, `  MountVolume.SetUp failed for volume "extra-0" pod "kube-scheduler-prod-cp-0-g1" : /etc/a is not a directory`, false},
		"the name images.example.test does not resolve on the node; check network.dns": {func(n node) {
			n.Write("root/etc/kubernetes/manifests/kube-vip.yaml", "")
			n.kubeletComplains(3, syncError("kube-vip", "ErrImagePull", unresolved))
		}, "server misbehaving", true},
		"an image cannot be pulled": {func(n node) {
			n.Kubeadm("rm /var/lib/kubelet/config.yaml; " + hang)
			n.Write("journal-containerd",
				strings.Repeat(strings.Replace(failedPull, ": lookup images.example.test on 127.0.0.53:53: server misbehaving",
					" 192.0.2.1:443: i/o timeout", 1), 5))
		}, "192.0.2.1:443: i/o timeout", true},
		"kubelet keeps crashing": {func(n node) {
			n.Kubeadm(`echo 3 >"$GUEST/restarts-kubelet"; ` + hang)
			n.kubeletComplains(1, "cgroup v1 is not supported")
		}, "cgroup v1 is not supported", false},
		"containerd does not run": {func(n node) {
			n.Kubeadm("exit 1")
			n.Fake("systemctl", `[ "$1" != is-active ]`)
			n.Write("journal-containerd", "failed to load TOML\n")
		}, "failed to load TOML", false},
	} {
		t.Run(cause, func(t *testing.T) {
			n := watchedNode(t)
			test.arrange(n)
			if got := n.failure(request(t, initNode, spec.EndpointExternal)); got.Cause != cause || got.Permanent == test.passing ||
				!strings.Contains(got.Log, test.words) {
				t.Errorf("got the cause %q, lasting: %t, and\n%s", got.Cause, got.Permanent, got.Log)
			}
		})
	}
}

func TestTheOrdinaryTroublesOfAStartAreNoFailure(t *testing.T) {
	for name, arrange := range map[string]func(node){
		"crashes before etcd and the API answer": func(n node) {
			n.Fake("curl", `[ "$(grep -c '^curl' "$GUEST/calls")" -gt 2 ]`)
			n.crashed("kube-apiserver", 5, "context deadline exceeded")
			n.crashed("kube-vip", 5, "connection refused")
		},
		"a few crashes, and lost leases": func(n node) {
			n.crashed("etcd", 2, "member count is unequal")
			n.crashed("kube-scheduler", 4, `"Leaderelection lost"`)
			n.crashed("kube-vip", 4, "lost leadership, restarting kube-vip")
		},
		"a kubelet that crashed before kubeadm, and pulls for other pods": func(n node) {
			n.Write("restarts-kubelet", "40\n")
			n.Write("journal-containerd", strings.Repeat(failedPull, 9))
			n.kubeletComplains(9, syncError("agent", "ErrImagePull", unresolved))
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := watchedNode(t)
			n.Kubeadm(outlast)
			arrange(n)
			n.expectSuccess(n.start(request(t, initNode, spec.EndpointExternal)))
		})
	}
}

func TestASecondAttemptDoesNotInheritTheFirstsCrashes(t *testing.T) {
	n := watchedNode(t)
	n.crashed("etcd", 3, "earlier")
	n.Write("state/tried", "")
	n.Kubeadm(`[ "$1" != join ] || ` + outlast)
	n.expectSuccess(n.start(request(t, joiner, spec.EndpointExternal)))
}

func TestAComponentsLinesHoldNoSecret(t *testing.T) {
	const password = `hun"ter2 & $1`
	n := watchedNode(t)
	// The block starts above the lines that are shown, and its slashes hide it from a search for long words.
	block := strings.Split("-----BEGIN PRIVATE KEY-----\n"+strings.Repeat("c2VjcmV0/c2VjcmV0/c2VjcmV0\n", 20)+"-----END PRIVATE KEY-----",
		"\n")
	n.crashed("kube-apiserver", 3,
		append(block, "bad "+password, fmt.Sprintf("bad %q", password),
			"at https://ada:swordfish@example.test with abcdef.0123456789abcdef")...)
	log := n.failure(request(t, initNode, spec.EndpointExternal, func(c *spec.Cluster) {
		c.ControlPlane.APIServer.Args = map[string]spec.Text{"key": password, "v": "2"}
	})).Log
	const want = "kube-apiserver:\n  [removed]\n  bad [value of --key]\n  bad \"[value of --key]\"\n  at https://[removed]@example.test with [removed]"
	if !strings.HasSuffix(log, want) {
		t.Errorf("vCenter is told\n%s", log)
	}
}

func TestAnEndpointsNameIsAwaitedAndThenNamed(t *testing.T) {
	named := func(c *spec.Cluster) { c.Endpoint.Host = "api.example.test" }
	n := newNode(t)
	n.Fake("getent", `[ "$(grep -c '^getent' "$GUEST/calls")" -gt 2 ]`)
	n.expectSuccess(n.start(request(t, initNode, spec.EndpointExternal, named)))
	const lookUp = "getent ahosts api.example.test"
	n.expectCalls([]string{lookUp, lookUp, lookUp, "kubeadm init"})

	n = newNode(t)
	n.Fake("getent", "exit 2")
	n.Fake("date", `echo $(($(grep -c '^date' "$GUEST/calls") * 40))`)
	n.expectFailure(n.start(request(t, initNode, spec.EndpointExternal, named)), "api.example.test does not resolve")
	n.expectActions()
}
