package payload

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/firstboot"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/kubevip"
	"github.com/slipway/slipway/internal/testutil/must"
)

// expectCalls compares the calls that start with any of the wanted ones, or with one of also.
func (n node) expectCalls(want []string, also ...string) {
	n.t.Helper()
	prefixes := slices.Concat(want, also)
	calls := slices.DeleteFunc(n.Calls(""), func(call string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(call, prefix) })
	})
	if !slices.EqualFunc(calls, want, strings.HasPrefix) {
		n.t.Errorf("got %q, want %q", calls, want)
	}
}

func commands(pre, post []spec.Text) func(*spec.Cluster) {
	return func(c *spec.Cluster) { c.PreKubeadmCommands, c.PostKubeadmCommands = pre, post }
}

func TestFilesArriveByteForByteWithTheirModesBeforeAnyCommand(t *testing.T) {
	files := map[spec.File]os.FileMode{
		{Path: "/etc/secret", Content: "no line break at the end"}:                                            0o600,
		{Path: "/etc/empty", Mode: "444"}:                                                                     0o444,
		{Path: "/opt/new/tool", Content: "$(step expanded) `step` '\"\\n %s\r\nEOF\n\x00é\n\n", Mode: "0777"}: 0o777,
		{Path: "/etc/it's a $(name)/-é*", Content: " \t\n", Mode: "0640"}:                                     0o640,
		{Path: "/etc/" + strings.Repeat("long", 40), Content: "x"}:                                            0o600,
	}
	n := newNode(t)
	n.Fake("step", "")
	n.expectSuccess(n.start(request(t, worker, spec.EndpointExternal, commands([]spec.Text{
		"step $(cat etc/secret)",
	}, nil), func(c *spec.Cluster) {
		c.Files = slices.Collect(maps.Keys(files))
	})))
	for f, mode := range files {
		info, err := os.Stat(n.Path("root" + f.Path))
		must.Succeed(t, err)
		if got := n.Read("root" + f.Path); got != string(f.Content) || info.Mode() != mode {
			t.Errorf("%s has the mode %o and holds %q", f.Path, info.Mode(), got)
		}
	}
	n.expectCalls([]string{"step no line break at the end"}, "step")
}

func TestCommandsRunInOrderAroundKubeadm(t *testing.T) {
	for role, verb := range map[string]string{initNode: "init", joiner: "join", worker: "join"} {
		var pre []spec.Text
		var want []string
		// With more than ten, an order by name could differ.
		for i := range 12 {
			pre, want = append(pre, spec.Text(fmt.Sprintf("step pre %d.", i))), append(want, fmt.Sprintf("step pre %d.", i))
		}
		n := newNode(t)
		n.Fake("step", "")
		n.expectSuccess(n.start(request(t, role, spec.EndpointKubeVIP,
			commands(pre, []spec.Text{"step post a\nmode=x n=7; cd etc; exit 0\nstep unreached", "step post b"}))))
		n.expectCalls(append(want, "kubeadm "+verb, "step post a", "step post b"), "step", "kubeadm")
	}
}

func TestAFailingCommandFailsTheRunAndIsNamed(t *testing.T) {
	failing := []spec.Text{"step one", "(exit 7)\nstep unreached", "step skipped"}
	for role, verb := range map[string]string{initNode: "init", worker: "join"} {
		for stage, test := range map[string]struct {
			pre, post []spec.Text
			calls     []string
		}{
			"pre":  {failing, []spec.Text{"step after"}, []string{"step one"}},
			"post": {nil, failing, []string{"kubeadm " + verb, "step one"}},
		} {
			n := newNode(t)
			n.Fake("step", "")
			n.expectFailure(n.start(request(t, role, spec.EndpointExternal, commands(test.pre, test.post))),
				stage+"KubeadmCommands[1] ended with status 7")
			// The kubelet's journal would push the reason out of sight.
			n.expectCalls(test.calls, "step", "kubeadm", "journalctl --unit kubelet --lines")
		}
	}
}

func TestNoPostCommandRunsAfterKubeadmFails(t *testing.T) {
	for role, verb := range map[string]string{initNode: "init", worker: "join"} {
		n := newNode(t)
		n.Fake("step", "")
		n.Kubeadm("exit 1")
		n.expectFailure(n.start(request(t, role, spec.EndpointExternal, commands(nil, []spec.Text{"step after"}))), "the kubelet is unwell")
		n.expectCalls([]string{"kubeadm " + verb}, "step")
	}
}

func TestWhatCommandsPrintStaysOnTheNode(t *testing.T) {
	n := newNode(t)
	r := request(t, worker, spec.EndpointExternal, commands([]spec.Text{"echo hunter2; echo hunter2 >&2"}, []spec.Text{"set -x; hunter2"}))
	id, values, err := guest.Payload(archiveOf(t, r), envelopetest.SharedKey().Public)
	must.Succeed(t, err)
	n.Set(values)
	n.Write("agent", firstboot.Agent)
	n.Start("agent", "sealed")
	log := n.Await(func(r guest.Report) bool { return r.ID == id && r.State == guest.Failed }).Log
	if strings.Contains(log+n.Read("state/log"), "hunter2") || !strings.Contains(log, "postKubeadmCommands[0] ended with status 127") {
		t.Errorf("vCenter is told\n%s", log)
	}
	if kept := n.Read("state/commands.log"); strings.Count(kept, "hunter2") != 4 {
		t.Errorf("the node keeps\n%s", kept)
	}
}

func withLVS(c *spec.Cluster) { c.Endpoint.KubeVIP = &spec.KubeVIP{LVS: true} }

func TestAControlPlaneLoadsLVSsModulesNowAndAtEveryBoot(t *testing.T) {
	const load = "modprobe xt_ipvs"
	for role, want := range map[string][]string{initNode: {load, "kubeadm init"}, joiner: {load, "kubeadm join"}, worker: {"kubeadm join"}} {
		n := newNode(t)
		n.expectSuccess(n.start(request(t, role, spec.EndpointKubeVIP, withLVS)))
		n.expectCalls(want, load)
		if got := n.Read("root/etc/modules-load.d/slipway.conf"); (got == kubevip.LVSModules) != (role != worker) {
			t.Errorf("at boot the %s loads %q", role, got)
		}
	}
}

func TestAKernelWithoutLVSStopsTheRunEarly(t *testing.T) {
	n := newNode(t)
	n.Fake("modprobe", `[ "$1" != ip_vs_rr ]`)
	n.expectFailure(n.start(request(t, initNode, spec.EndpointKubeVIP, withLVS)), "lacks the module ip_vs_rr")
	n.expectActions()
}

func TestOnlyAControlPlaneGetsTheFlagsOfItsPods(t *testing.T) {
	for _, role := range []string{initNode, joiner, worker} {
		own, before, _ := unpack(t, request(t, role, spec.EndpointExternal, func(c *spec.Cluster) {
			c.ControlPlane.Etcd.Args = map[string]spec.Text{"quota-backend-bytes": "4294967296"}
		}))
		patch, installed := before["etc/slipway/patches/etcd+strategic.yaml"]
		if installed != (role != worker) || installed && (patch.mode != 0o600 || !strings.Contains(string(patch.data), "=4294967296")) {
			t.Errorf("the %s has the patch %q with the mode %o", role, patch.data, patch.mode)
		}
		if config := string(own["kubeadm.yaml"].data); !strings.Contains(config, "patches:") || strings.Contains(config, "4294967296") {
			t.Errorf("the %s has the configuration\n%s", role, config)
		}
	}
}
