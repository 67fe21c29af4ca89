package operations

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func joinedVMs(names ...string) (vms []machine.VM) {
	for _, text := range names {
		name, _ := machine.ParseName("prod", text)
		vms = append(vms, machine.VM{Name: name, PoweredOn: true, Status: machine.Status{Phase: machine.Joined, Channel: "channel"}})
	}
	return vms
}

func TestANodeIsFoundByItsNameOrItsSlot(t *testing.T) {
	vms := joinedVMs("prod-cp-0-g1", "prod-general-1-g1", "prod-general-1-g2", "prod-general-10-g1")
	for node, want := range map[string]string{
		"prod-cp-0-g1": "prod-cp-0-g1", "prod-cp-0": "prod-cp-0-g1", "cp-0": "prod-cp-0-g1", "general-1-g2": "prod-general-1-g2",
		"general-1": `"general-1" could be prod-general-1-g1 or prod-general-1-g2; name one in full`,
		"cp-1":      `there is no machine "cp-1"; there are prod-cp-0-g1, prod-general-1-g1, prod-general-1-g2, prod-general-10-g1`,
	} {
		vm, err := findVM(vms, node)
		got := vm.Name.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s", node, got)
		}
	}
}

func TestABundleOfAThousandNodesAsksFew(t *testing.T) {
	names, nodes := []string{"prod-cp-0-g1"}, map[string]kube.Inspection{}
	for i := range 1000 {
		names = append(names, fmt.Sprintf("prod-general-%d-g1", i))
		nodes[names[i+1]] = kube.Inspection{Node: machine.Node{Ready: i < 500}}
	}
	vms := joinedVMs(names...)
	vms[3].Status.Phase = machine.Failed
	chosen := func(nodes map[string]kube.Inspection) (names []string) {
		list, err := chooseForBundle(spec.Cluster{}, vms, nodes, []string{"general-7"})
		must.Succeed(t, err)
		for _, vm := range list {
			names = append(names, vm.Name.String())
		}
		return names
	}
	always := []string{"prod-cp-0-g1", "prod-general-2-g1", "prod-general-7-g1"}
	if got := chosen(nil); !slices.Equal(got, always) {
		t.Errorf("without the API, got %q", got)
	}
	if got := chosen(nodes); !slices.Equal(got, slices.Concat(always, names[501:510])) {
		t.Errorf("got %q", got)
	}
}

func TestALogLosesItsSecretsAndKeepsItsIDs(t *testing.T) {
	secrets := redactor{arguments: []string{"Flag-Value-9"}}
	secrets.hide(spec.Cluster{Extras: spec.Extras{Files: []spec.File{{Content: "user: somebody\n  pass: Blue-7\n"}}}}, spec.VCenter{})
	redact := secrets.forLogs()
	pemLine, id := strings.Repeat("MIIE/b+9", 8), strings.Repeat("0a1b2c3d", 8)
	containerLine := `StartContainer for "` + id + `" of pause@sha256:` + id
	for _, c := range [][2]string{
		{"T1 user: somebody\nT2 pass: Blue-7", "T1 [secret]\nT2 [secret]"},
		{"bad --flag=Flag-Value-9", "bad --flag=[secret]"},
		{"token abcdef.0123456789abcdef is used", "token [secret] is used"},
		{`"eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.c2ln-_"`, `"[secret]"`},
		{"key c2VjcmV0c2VjcmV0c2Vj/mV0c2VjcmV0c2VjcmV0c2U=", "key [secret]"},
		{"GET https://me:p@ss@proxy.test/a?X-Amz-Signature=0f&b=1", "GET https://[secret]proxy.test/a?X-Amz-Signature=[secret]&b=1"},
		{"Authorization: Basic bWU6cGFzc3dvcmQxMg==", "Authorization: Basic [secret]"},
		{"T1 -----BEGIN PRIVATE KEY-----\nT2 " + pemLine + "\nT3 -----END PRIVATE KEY-----\nT4 next", "T1 [secret]\nT4 next"},
		{"T2 " + pemLine + "\nT3 bGFzdA==\nT4 -----END PRIVATE KEY-----", "T2 [secret]\nT3 [secret]"},
		{containerLine, containerLine},
	} {
		if got := string(redact(c[0])); got != c[1] {
			t.Errorf("got  %q\nwant %q", got, c[1])
		}
	}
}
