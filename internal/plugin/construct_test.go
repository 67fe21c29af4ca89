package plugin

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

type block = map[string]any

const (
	folderURN = "urn:pulumi:test::demo::vsphere:index/folder:Folder::nodes"
	canary    = "Canary-7Qx9"
)

var unknown = resource.Computed{Element: resource.NewProperty("")}

func secret(value any) *resource.Secret {
	return &resource.Secret{Element: resource.NewPropertyValue(value)}
}

// fromFolder is an output of another resource.
func fromFolder(value any) resource.Output {
	return resource.Output{Element: resource.NewPropertyValue(value), Known: true, Dependencies: []resource.URN{folderURN}}
}

func placement(folder any) block {
	return block{"datacenter": "dc1", "cluster": "rack1", "datastore": "ds1", "folder": folder}
}

func nodeInputs(more block) block {
	inputs := block{
		"kubernetesVersion": "v1.34.3", "placement": placement("kubernetes"), "image": block{"template": "ubuntu"},
		"network": block{
			"name": "apps", "subnet": "10.20.0.0/24", "gateway": "10.20.0.1", "dns": []any{"10.20.0.2"}, "addresses": []any{"10.20.0.20-10.20.0.49"},
		},
	}
	maps.Copy(inputs, more)
	return inputs
}

func clusterInputs(more block) block {
	inputs := nodeInputs(block{"name": "prod", "endpoint": block{"host": "10.20.0.10"}, "controlPlane": block{"replicas": 1}})
	maps.Copy(inputs, more)
	return inputs
}

func poolInputs(more block) block {
	inputs := nodeInputs(block{"name": "team", "kubeconfig": secret(canary), "replicas": 2})
	maps.Copy(inputs, more)
	return inputs
}

func preview(t *testing.T, kind string, inputs block) (*monitor, resource.PropertyMap) {
	t.Helper()
	m := &monitor{}
	outputs, err := m.construct(t, request(t, kind, inputs))
	must.Succeed(t, err)
	return m, outputs
}

func wantValue(t *testing.T, got resource.PropertyValue, want any) {
	t.Helper()
	if !got.DeepEquals(resource.NewPropertyValue(want)) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEachComponentReturnsTheOutputsOfItsSchema(t *testing.T) {
	var pkg pschema.PackageSpec
	must.Succeed(t, json.Unmarshal(schemaText, &pkg))
	inputs := map[string]block{wire.ClusterType: clusterInputs(nil), wire.WorkerPoolType: poolInputs(nil)}
	if len(pkg.Resources) != len(constructors) {
		t.Errorf("the schema has %d components, and the plugin %d", len(pkg.Resources), len(constructors))
	}
	for kind, described := range pkg.Resources {
		_, outputs := preview(t, kind, inputs[kind])
		got, want := slices.Sorted(maps.Keys(outputs.Mappable())), slices.Sorted(maps.Keys(described.Properties))
		if !slices.Equal(got, want) {
			t.Errorf("%s returns %v, want %v", kind, got, want)
		}
	}
}

func TestAnUnknownValueHidesNothingBesideIt(t *testing.T) {
	m, outputs := preview(t, wire.ClusterType, clusterInputs(block{"placement": placement(unknown)}))
	wantValue(t, m.input(t, wire.MachinePlanType, "cluster", "placement", "datastore"), "ds1")
	wantValue(t, m.input(t, wire.MachinePlanType, "pending", "unknown"), []any{"placement.folder"})
	wantValue(t, outputs["kubernetesVersion"], "v1.34.3")
}

func TestTheSettingsOfKubeVIPArriveUnderTheStackFilesKey(t *testing.T) {
	const image = "mirror.example.test/kube-vip:v1.0.1"
	m, _ := preview(t, wire.ClusterType, clusterInputs(block{"endpoint": block{"host": "10.20.0.10", "kubeVip": block{"image": image}}}))
	wantValue(t, m.input(t, wire.MachinePlanType, "cluster", "endpoint", "kube-vip", "image"), image)
}

func TestAnUnknownVersionIsReturnedAsOne(t *testing.T) {
	_, outputs := preview(t, wire.ClusterType, clusterInputs(block{"kubernetesVersion": unknown}))
	if version := outputs["kubernetesVersion"]; !version.IsComputed() {
		t.Errorf("got %v", version)
	}
}

func TestTheChecksOfWhatComesFromAnotherResourceMayWait(t *testing.T) {
	m, _ := preview(t, wire.ClusterType, clusterInputs(block{"placement": placement(fromFolder("new")), "image": fromFolder(block{"template": "t"})}))
	wantValue(t, m.input(t, wire.MachinePlanType, "cluster", "placement", "folder"), "new")
	wantValue(t, m.input(t, wire.MachinePlanType, "pending", "fromOutputs"), []any{"image.template", "placement.folder"})
}

func TestAComponentDependsOnItsInputsAndKeepsItsOptions(t *testing.T) {
	const earlier = "urn:pulumi:test::demo::other:index:Thing::first"
	for kind, inputs := range map[string]func(block) block{wire.ClusterType: clusterInputs, wire.WorkerPoolType: poolInputs} {
		m, req := &monitor{}, request(t, kind, inputs(block{"placement": placement(fromFolder("new"))}))
		req.InputDependencies = map[string]*pulumirpc.ConstructRequest_PropertyDependencies{"placement": {Urns: []string{folderURN}}}
		req.Dependencies, req.Protect = []string{earlier}, new(true)
		req.Aliases = []*pulumirpc.Alias{{Alias: &pulumirpc.Alias_Spec_{Spec: &pulumirpc.Alias_Spec{Parent: &pulumirpc.Alias_Spec_NoParent{NoParent: true}}}}}
		_, err := m.construct(t, req)
		must.Succeed(t, err)
		got := m.find(kind)
		if !slices.Equal(slices.Sorted(slices.Values(got.GetDependencies())), []string{earlier, folderURN}) || !got.GetProtect() || len(got.GetAliases()) != 1 {
			t.Errorf("%s was declared as %v", kind, got)
		}
	}
}

func TestTheCallersVSphereProviderIsUsed(t *testing.T) {
	urn := urnOf("pulumi:providers:vsphere", "east")
	m := &monitor{stored: map[string]block{urn: {"vsphereServer": "east.example.test", "user": "svc", "password": canary}}}
	req := request(t, wire.ClusterType, clusterInputs(nil))
	req.Providers = map[string]string{"vsphere": urn + "::an-id"}
	_, err := m.construct(t, req)
	must.Succeed(t, err)
	wantValue(t, m.input(t, wire.ProviderType, "vcenter", "server"), secret("east.example.test"))
	if own := m.find("pulumi:providers:vsphere"); own != nil {
		t.Errorf("the cluster has declared the provider %s beside it", own.GetName())
	}
}

func TestAPoolTakesItsOwnSettingsAndTheClusters(t *testing.T) {
	m, _ := preview(t, wire.WorkerPoolType, poolInputs(block{"pool": "batch", "cluster": block{"imageRepository": "mirror.example.test/k8s"}}))
	wantValue(t, m.input(t, wire.MachinePlanType, "cluster", "name"), "team")
	wantValue(t, m.input(t, wire.MachinePlanType, "cluster", "workerPools", "batch", "replicas"), 2)
	wantValue(t, m.input(t, wire.MachinePlanType, "cluster", "imageRepository"), "mirror.example.test/k8s")
	wantValue(t, m.input(t, wire.ProviderType, "external", "kubeconfig"), secret(canary))
}

func hostedInputs(kubeconfig any) block {
	return nodeInputs(block{
		"name": "hosted", "controlPlane": block{"external": block{"kubeconfig": kubeconfig}}, "workerPools": block{"general": block{"replicas": 1}},
	})
}

func TestAPreviewGoesOnWithoutTheKubeconfig(t *testing.T) {
	for kind, inputs := range map[string]block{
		wire.WorkerPoolType: poolInputs(block{"kubeconfig": secret(unknown)}), wire.ClusterType: hostedInputs(secret(unknown)),
	} {
		m, _ := preview(t, kind, inputs)
		wantValue(t, m.input(t, wire.MachinePlanType, "pending", "unknown", 0), spec.KubeconfigField)
	}
}

// inTheClear is a value's JSON without its secrets.
func inTheClear(t *testing.T, values resource.PropertyMap) string {
	t.Helper()
	text, err := json.Marshal(values.MapRepl(nil, func(value resource.PropertyValue) (any, bool) { return nil, value.IsSecret() }))
	must.Succeed(t, err)
	return string(text)
}

func TestNoSecretInputIsPassedOnInTheClear(t *testing.T) {
	secrets := block{
		"preKubeadmCommands": secret([]any{"echo " + canary}),
		"files":              []any{block{"path": "/etc/token", "content": secret(canary)}},
		"registries":         secret(block{"docker.io": block{"username": "robot", "password": canary}}),
	}
	for name, c := range map[string]struct {
		kind   string
		inputs block
	}{
		"cluster": {wire.ClusterType, clusterInputs(secrets)},
		"hosted":  {wire.ClusterType, hostedInputs(canary)},
		"pool":    {wire.WorkerPoolType, poolInputs(block{"cluster": secrets, "kubeconfig": canary})},
	} {
		m, outputs := preview(t, c.kind, c.inputs)
		text, arrived := inTheClear(t, outputs), false
		for _, declared := range m.declared {
			inputs, err := plugin.UnmarshalProperties(declared.GetObject(), lossless)
			must.Succeed(t, err)
			text += inTheClear(t, inputs)
			arrived = arrived || strings.Contains(declared.GetObject().String(), canary)
		}
		if !arrived || strings.Contains(text, canary) {
			t.Errorf("%s: the secret has arrived: %t; in the clear there is %s", name, arrived, text)
		}
	}
}

func TestMistakesAreRefusedByFieldAndShowNoSecret(t *testing.T) {
	file, err := asset.FromText(canary)
	must.Succeed(t, err)
	for _, c := range []struct {
		kind   string
		inputs block
		want   []string
	}{
		{wire.ClusterType, clusterInputs(block{"controlPlane": block{"replicas": 2, "cpu": 4}}), []string{"controlPlane.cpu", "fix:"}},
		{wire.ClusterType, clusterInputs(block{"controlPlane": block{"replicas": unknown}}), []string{"controlPlane.replicas: is not known in this preview"}},
		{wire.ClusterType, clusterInputs(block{"network": unknown}), []string{"network: is not known in this preview"}},
		{wire.ClusterType, clusterInputs(block{"placement": placement(secret(canary))}), []string{"placement.folder: is given a secret"}},
		{wire.ClusterType, clusterInputs(block{"controlPlane": secret(block{"memory": canary})}), []string{"controlPlane.memory: is given a secret"}},
		{wire.ClusterType, clusterInputs(block{"proxy": block{"https": secret("ht tp://" + canary)}}), []string{"proxy.https"}},
		{wire.ClusterType, clusterInputs(block{"files": []any{block{"path": "/a", "content": file}}}), []string{"files[0].content: is a resource, an asset"}},
		{wire.ClusterType, block{}, []string{"name", "kubernetesVersion"}},
		{wire.WorkerPoolType, poolInputs(block{"name": secret(canary), "cluster": unknown}), []string{"name: is a secret", "cluster: is not known"}},
		{wire.WorkerPoolType, poolInputs(block{"cluster": block{"cni": block{"type": "none"}}}), []string{"cluster.cni"}},
		{wire.WorkerPoolType, poolInputs(block{"kubeconfig": secret(block{"token": canary})}), []string{"kubeconfig: is not text"}},
		{wire.WorkerPoolType, poolInputs(block{"name": nil}), []string{"name: is required"}},
		{wire.WorkerPoolType, poolInputs(block{"kubeconfig": nil}), []string{"kubeconfig: has no value"}},
		{"slipway:index:Other", block{}, []string{"has no component slipway:index:Other"}},
	} {
		t.Run(c.want[0], func(t *testing.T) {
			m := &monitor{}
			_, err := m.construct(t, request(t, c.kind, c.inputs))
			must.Fail(t, err, c.want...)
			if strings.Contains(err.Error(), canary) || m.find(wire.ProviderType) != nil {
				t.Errorf("a secret is shown, or a provider was declared: %v", err)
			}
		})
	}
}

func TestAFailureInsideEndsTheConstruction(t *testing.T) {
	for kind, inputs := range map[string]block{wire.ClusterType: clusterInputs(nil), wire.WorkerPoolType: poolInputs(nil)} {
		for _, failing := range []string{kind, wire.ProviderType, wire.IdentityType, wire.MachinePlanType} {
			req := request(t, kind, inputs)
			req.DryRun = false
			_, err := (&monitor{failing: failing}).construct(t, req)
			must.Fail(t, err, "the resource has failed")
		}
	}
}
