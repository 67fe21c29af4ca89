package kubeadm

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
)

// given renders a cluster in which one program has flags, and returns the values of one of them.
func given(t *testing.T, program string, args map[string]spec.Text, flag string) (values []string) {
	t.Helper()
	cluster := spectest.Cluster(t)
	cp := &cluster.ControlPlane
	*map[string]*spec.Program{
		apiServerProgram: &cp.APIServer.Program, controllerManagerProgram: &cp.ControllerManager.Program, etcdProgram: &cp.Etcd,
		kubeletProgram: &cluster.Kubelet,
	}[program] = flags(args)
	own, _ := parseInit(t, cluster)
	for _, a := range slices.Concat(started(t, cluster)[program], own.NodeRegistration.KubeletExtraArgs) {
		if a.Name == flag {
			values = append(values, a.Value)
		}
	}
	return values
}

func TestAListAddsToItsDefault(t *testing.T) {
	for _, tc := range []struct{ program, flag, stated, want string }{
		{apiServerProgram, admissionFlag, "PodNodeSelector", "NodeRestriction,PodNodeSelector"},
		{apiServerProgram, admissionFlag, "PodNodeSelector, NodeRestriction", "PodNodeSelector,NodeRestriction"},
		{apiServerProgram, admissionFlag, "", "NodeRestriction"},
		{apiServerProgram, "authorization-mode", "Node, Webhook, RBAC", "Node,Webhook,RBAC"},
		{apiServerProgram, "requestheader-allowed-names", "", "front-proxy-client"},
		{apiServerProgram, "requestheader-group-headers", "X-Groups", "X-Remote-Group,X-Groups"},
		{apiServerProgram, "feature-gates", "A=true", "A=true"},
		{
			controllerManagerProgram, "controllers", "-ttl-after-finished-controller",
			"*,bootstrapsigner,tokencleaner,-ttl-after-finished-controller",
		},
		{controllerManagerProgram, "controllers", "*,-token-cleaner-controller", "bootstrapsigner,*,-token-cleaner-controller"},
		{etcdProgram, "feature-gates", "CompactHashCheck=true", "InitialCorruptCheck=true,CompactHashCheck=true"},
		{etcdProgram, "feature-gates", "InitialCorruptCheck=false", "InitialCorruptCheck=false"},
		{
			kubeletProgram, "eviction-hard", "memory.available<1Gi,imagefs.available<0%",
			"nodefs.available<10%,nodefs.inodesFree<5%,imagefs.inodesFree<5%,memory.available<1Gi,imagefs.available<0%",
		},
		{kubeletProgram, "eviction-hard", "", ""},
	} {
		if got := given(t, tc.program, map[string]spec.Text{tc.flag: spec.Text(tc.stated)}, tc.flag); !slices.Equal(got, []string{tc.want}) {
			t.Errorf("%s --%s=%s: got %q, want %q", tc.program, tc.flag, tc.stated, got, tc.want)
		}
	}
}

func TestNodeRestrictionGoesOnlyByName(t *testing.T) {
	args := map[string]spec.Text{"disable-admission-plugins": "NodeRestriction"}
	if got := given(t, apiServerProgram, args, admissionFlag); !slices.Equal(got, []string{""}) {
		t.Errorf("kubeadm's list must be emptied, got %q", got)
	}
	args[admissionFlag] = "PodNodeSelector"
	if got := given(t, apiServerProgram, args, admissionFlag); !slices.Equal(got, []string{"PodNodeSelector"}) {
		t.Errorf("got %q", got)
	}
}

func TestAFlagIsGivenOnceForEachLine(t *testing.T) {
	const flag = "tls-sni-cert-key"
	if got := given(t, apiServerProgram, map[string]spec.Text{
		flag: "b.crt,b.key\na.crt,a.key",
	}, flag); !slices.Equal(got, []string{"b.crt,b.key", "a.crt,a.key"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatTheFirstReleaseDroppedIsFound(t *testing.T) {
	cluster := spectest.Cluster(t)
	command := []string{"kube-apiserver", "--" + admissionFlag + "=hunter2", "--requestheader-allowed-names=front-proxy-client"}
	for list, want := range map[spec.Text]bool{"hunter2": true, "hunter2,NodeRestriction": false} {
		cluster.ControlPlane.APIServer.Program = flags(map[string]spec.Text{admissionFlag: list})
		if AddsDefaults(cluster) != want {
			t.Errorf("%s: want %v", list, want)
		}
	}
	if got := strings.Join(LostDefaults(cluster, apiServerProgram, command), ";"); got != "NodeRestriction in kube-apiserver's --"+admissionFlag {
		t.Errorf("got %q", got)
	}
	cluster.ControlPlane.APIServer.Args["disable-admission-plugins"] = "NodeRestriction"
	if got := LostDefaults(cluster, apiServerProgram, command); len(got) > 0 {
		t.Errorf("got %q for what the user has turned off", got)
	}
}
