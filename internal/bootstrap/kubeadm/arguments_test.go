package kubeadm

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

const newIssuer, oldIssuer = "https://new.example.test/prod/", "https://old.example.test"

func flags(args map[string]spec.Text) spec.Program { return spec.Program{Args: args} }

func parseInit(t *testing.T, cluster spec.Cluster) (own initConfiguration, shared clusterConfiguration) {
	t.Helper()
	documents := bytes.Split(render(t, Init, cluster, "cp"), []byte("\n---\n"))
	if len(documents) != 3 {
		t.Fatalf("got the documents %q", documents)
	}
	must.Succeed(t, yaml.UnmarshalStrict(documents[0], &own))
	must.Succeed(t, yaml.UnmarshalStrict(documents[2], &shared))
	return own, shared
}

func TestConfigurationsWithArgumentsMountsAndIssuers(t *testing.T) {
	cluster := spectest.Cluster(t, func(c *spec.Cluster) {
		cp := &c.ControlPlane
		c.Kubelet = flags(map[string]spec.Text{"max-pods": "200", "v": "2"})
		cp.APIServer = spec.Component{
			Program: flags(map[string]spec.Text{"audit-policy-file": "/etc/audit/policy.yaml", "audit-log-path": "/var/log/audit/api.log"}),
			Mounts:  []spec.Mount{{Path: "/etc/audit"}, {Path: "/var/log/audit", Writable: true}},
		}
		cp.ControllerManager.Program = flags(map[string]spec.Text{"profiling": "false"})
		cp.Scheduler.Mounts = []spec.Mount{{Path: "/etc/scheduler"}}
		cp.Etcd = flags(map[string]spec.Text{"quota-backend-bytes": "8589934592"})
		cp.EtcdImageTag = "3.6.11-0"
		c.ServiceAccounts = spec.ServiceAccounts{Issuer: newIssuer, AlsoAccept: []string{oldIssuer}}
	}, spectest.Pool("general", func(p *spec.WorkerPool) { p.Kubelet = flags(map[string]spec.Text{"max-pods": "50"}) }))
	golden.Check(t, "init-arguments.yaml", render(t, Init, cluster, "cp"))
	golden.Check(t, "join-control-plane-arguments.yaml", render(t, Join, cluster, "cp"))
	golden.Check(t, "join-worker-arguments.yaml", render(t, Join, cluster, "general"))
	patches, err := PodPatches(cluster)
	must.Succeed(t, err)
	var all bytes.Buffer
	for _, path := range slices.Sorted(maps.Keys(patches)) {
		fmt.Fprintf(&all, "--- # %s\n%s", path, patches[path])
	}
	golden.Check(t, "patches.yaml", all.Bytes())
}

// expanded is what a container gets from the kubelet, which has a variable of the name reboot.
func expanded(written []argument) (arguments []argument) {
	for _, a := range written {
		arguments = append(arguments, argument{a.Name, strings.NewReplacer("$$", "$", "$(reboot)", "expanded").Replace(a.Value)})
	}
	return arguments
}

func TestAValueStaysText(t *testing.T) {
	for _, value := range []string{
		"", "true", "no", "0644", "1e3", "1.10", "null", "~", " padded ", `it's "quoted" \n`, "$(reboot) `reboot` ${HOME}", "a: b #c",
		"{{ x }}", "pa$$word$", "*a", "<a>&é",
		"one\ntwo\n", "x\n---\nkind: KubeletConfiguration\n",
	} {
		// Validation refuses some of these, and rendering must not depend on that.
		cluster := withFlags(t, map[string]spec.Text{"flag": spec.Text(value), "bind-address": spec.Text(value)})
		cluster.Kubelet = cluster.ControlPlane.Etcd
		own, _ := parseInit(t, cluster)
		lists, pods := [][]argument{own.NodeRegistration.KubeletExtraArgs}, started(t, cluster)
		for _, program := range staticPods {
			lists = append(lists, expanded(pods[program]))
		}
		for _, got := range lists {
			if !slices.Contains(got, argument{"flag", value}) || !slices.Contains(got, argument{"bind-address", value}) {
				t.Errorf("%q came back as %q", value, got)
			}
		}
	}
}

func TestTheDefaultsNeedNoPatch(t *testing.T) {
	if patches, err := PodPatches(spectest.Cluster(t)); len(patches) > 0 || err != nil {
		t.Errorf("got %s, %v", patches, err)
	}
}

func TestAnIssuerThatIsOnlyAcceptedDoesNotSign(t *testing.T) {
	cluster := spectest.Cluster(t, func(c *spec.Cluster) { c.ServiceAccounts.AlsoAccept = []string{oldIssuer} })
	// kubeadm's own flag for the default issuer comes before all of these.
	want := []argument{
		{"encryption-provider-config", EncryptionFile}, {"api-audiences", spec.DefaultIssuer}, {"service-account-issuer", oldIssuer},
	}
	if got := started(t, cluster)[apiServerProgram]; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestStatedAudiencesAreTheOnlyOnes(t *testing.T) {
	pods := started(t, spectest.Cluster(t, func(c *spec.Cluster) {
		c.ServiceAccounts.Issuer, c.ControlPlane.APIServer.Program = newIssuer, flags(map[string]spec.Text{"api-audiences": "vault"})
	}))
	got := slices.DeleteFunc(pods[apiServerProgram], func(a argument) bool { return a.Name != "api-audiences" })
	if !slices.Equal(got, []argument{{"api-audiences", "vault"}}) {
		t.Errorf("got %q", got)
	}
}
