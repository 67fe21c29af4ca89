package schema

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

func generatedPackage(t *testing.T) (pschema.PackageSpec, []byte) {
	t.Helper()
	m, err := Load("../spec")
	must.Succeed(t, err)
	data, err := m.Pulumi()
	must.Succeed(t, err)
	var pkg pschema.PackageSpec
	must.Succeed(t, json.Unmarshal(data, &pkg))
	return pkg, data
}

func TestThePulumiSchemaIsCurrent(t *testing.T) {
	_, data := generatedPackage(t)
	golden.CheckFile(t, "../../plugin/schema.json", data)
}

func TestPulumiBindsTheSchemaWithNoDiagnostic(t *testing.T) {
	pkg, _ := generatedPackage(t)
	_, diagnostics, err := pschema.BindSpec(pkg, pschema.NewNullLoader(), pschema.ValidationOptions{})
	must.Succeed(t, err)
	for _, diagnostic := range diagnostics {
		t.Error(diagnostic)
	}
}

func TestTheClusterComponentTakesTheKeysOfAStackFile(t *testing.T) {
	pkg, _ := generatedPackage(t)
	got := slices.Sorted(maps.Keys(pkg.Resources[typeToken("Cluster")].InputProperties))
	// Only a file can extend another.
	want := slices.DeleteFunc(spec.Keys(), func(key string) bool { return key == spec.ExtendsKey || key == spec.OmitKey })
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestThePulumiSchemaSaysWhatIsPlainAndWhatIsSecret(t *testing.T) {
	pkg, _ := generatedPackage(t)
	for path, want := range map[string]struct{ plain, secret bool }{
		"Cluster.name":               {plain: true},
		"Cluster.registries":         {plain: true},
		"Cluster.kubernetesVersion":  {},
		"Cluster.preKubeadmCommands": {secret: true},
		"WorkerPool.replicas":        {plain: true},
		"WorkerPool.kubeconfig":      {secret: true},
		"Placement.folder":           {},
		"Endpoint.type":              {plain: true},
		"File.content":               {secret: true},
	} {
		owner, name, _ := strings.Cut(path, ".")
		got, found := pkg.Resources[typeToken(owner)].InputProperties[name]
		if !found {
			got, found = pkg.Types[typeToken(owner)].Properties[name]
		}
		if !found || got.Plain != want.plain || got.Secret != want.secret {
			t.Errorf("%s: found %t, plain %t, secret %t; want %+v", path, found, got.Plain, got.Secret, want)
		}
	}
}

func TestEachPropertyIsAnIdentifier(t *testing.T) {
	pkg, _ := generatedPackage(t)
	var names []string
	for _, of := range pkg.Types {
		names = slices.AppendSeq(names, maps.Keys(of.Properties))
	}
	for _, component := range pkg.Resources {
		names = slices.AppendSeq(names, maps.Keys(component.InputProperties))
	}
	for _, name := range names {
		if strings.ContainsAny(name, "-./ ") {
			t.Errorf("no SDK can have the property %q; rename it in withoutHyphen and in package plugin", name)
		}
	}
}

func TestAnAddedPoolIsOfferedNoKeyThatItWouldRefuse(t *testing.T) {
	pkg, _ := generatedPackage(t)
	offered := pkg.Types[typeToken("NodeSettings")].Properties
	if _, found := offered["registries"]; !found {
		t.Error("registries is not offered")
	}
	for _, name := range spec.NotForAddedPool {
		if _, found := offered[name]; found {
			t.Errorf("%s is offered", name)
		}
	}
}
