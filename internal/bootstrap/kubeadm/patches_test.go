package kubeadm

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

var staticPods = []string{apiServerProgram, controllerManagerProgram, schedulerProgram, etcdProgram}

// started returns the flags that each static pod has beside kubeadm's own: those of the configuration, then those of its patch.
func started(t *testing.T, cluster spec.Cluster) map[string][]argument {
	t.Helper()
	own, shared := parseInit(t, cluster)
	all := map[string][]argument{
		apiServerProgram: shared.APIServer.ExtraArgs, controllerManagerProgram: shared.ControllerManager.ExtraArgs,
		schedulerProgram: shared.Scheduler.ExtraArgs, etcdProgram: shared.Etcd.Local.ExtraArgs,
	}
	files, err := PodPatches(cluster)
	must.Succeed(t, err)
	for _, program := range staticPods {
		if own.Patches == nil {
			break
		}
		var patch podPatch
		must.Succeed(t, yaml.UnmarshalStrict(files[own.Patches.Directory+"/"+program+"+strategic.yaml"], &patch))
		for _, container := range patch.Spec.Containers {
			for _, word := range container.Args {
				name, value, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
				all[container.Name] = append(all[container.Name], argument{name, value})
			}
		}
	}
	return all
}

func withFlags(t *testing.T, args map[string]spec.Text) spec.Cluster {
	cluster, program := spectest.Cluster(t), flags(args)
	cp := &cluster.ControlPlane
	cp.APIServer.Program, cp.ControllerManager.Program, cp.Scheduler.Program, cp.Etcd = program, program, program, program
	return cluster
}

func TestWhatEveryNodeCanReadHasNoFlagThatKubeadmDoesNotNeed(t *testing.T) {
	cluster := withFlags(t, map[string]spec.Text{"flag": "hunter2"})
	cluster.ControlPlane.OIDC = &spec.OIDC{Issuer: "https://hunter2.example.test", ClientID: "hunter2"}
	// With a certificate of its own, the kubelet needs no patch.
	cluster.Kubelet = flags(map[string]spec.Text{"rotate-server-certificates": "true"})
	shared, err := ClusterConfiguration(cluster)
	must.Succeed(t, err)
	for _, uploaded := range [][]byte{shared, render(t, Init, cluster, "cp")} {
		if bytes.Contains(uploaded, []byte("hunter2")) {
			t.Errorf("kubeadm uploads\n%s", uploaded)
		}
	}
	all := started(t, cluster)
	for _, program := range staticPods {
		if !slices.Contains(all[program], argument{"flag", "hunter2"}) {
			t.Errorf("%s starts with %q", program, all[program])
		}
	}
	for pool, want := range map[string]bool{"cp": true, "general": false} {
		if got := bytes.Contains(render(t, Join, cluster, pool), []byte(patchDirectory)); got != want {
			t.Errorf("a join of the pool %s applies patches: %t", pool, got)
		}
	}
}

// In a patch, a list would add to kubeadm's, and kubeadm would go on probing the old address.
func TestAFlagThatKubeadmSetsOrReadsIsGivenToKubeadm(t *testing.T) {
	for _, flag := range []string{"authorization-mode", "kubelet-preferred-address-types", "bind-address", "listen-metrics-urls"} {
		cluster := withFlags(t, map[string]spec.Text{flag: "a"})
		_, shared := parseInit(t, cluster)
		if !slices.Contains(shared.APIServer.ExtraArgs, argument{flag, "a"}) || len(podArguments(cluster)) > 0 {
			t.Errorf("%s: kubeadm has %q, and the patches %q", flag, shared.APIServer.ExtraArgs, podArguments(cluster))
		}
	}
}

const storedByTheFirstRelease = `apiServer:
  extraArgs:
  - {name: encryption-provider-config, value: /etc/kubernetes/pki/encryption.yaml}
  - {name: oidc-client-id, value: hunter2}
controllerManager: {extraArgs: [{name: flag, value: hunter2}]}
scheduler: {extraArgs: [{name: flag, value: hunter2}]}
etcd: {local: {dataDir: /var/lib/etcd, extraArgs: [{name: flag, value: hunter2}, {name: snapshot-count, value: "500"}]}}
`

func TestAStoredConfigurationLosesItsPrivateFlagsAndNothingElse(t *testing.T) {
	cleaned, err := RemovePrivateFlags([]byte(storedByTheFirstRelease))
	must.Succeed(t, err)
	for text, want := range map[string]bool{"hunter2": false, EncryptionFile: true, `value: "500"`: true, "dataDir: /var/lib/etcd": true} {
		if bytes.Contains(cleaned, []byte(text)) != want {
			t.Errorf("%s should be there: %t, in\n%s", text, want, cleaned)
		}
	}
	current, err := ClusterConfiguration(withFlags(t, map[string]spec.Text{"flag": "a", "bind-address": "::"}))
	must.Succeed(t, err)
	if again, err := RemovePrivateFlags(current); again != nil || err != nil {
		t.Errorf("today's configuration would be rewritten as %s, %v", again, err)
	}
}

func FuzzRemovePrivateFlags(f *testing.F) {
	for _, seed := range []string{
		storedByTheFirstRelease, "", "etcd: 1", "scheduler: {extraArgs: [1, null]}", "apiServer: {extraArgs: null}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		cleaned, err := RemovePrivateFlags(stored)
		if err != nil {
			return
		}
		if again, _ := RemovePrivateFlags(cleaned); again != nil {
			t.Errorf("%q still had a flag to remove", cleaned)
		}
	})
}
