package components_test

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
)

const (
	namespaceType  = "kubernetes:core/v1:Namespace"
	definitionType = "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition"
	thingType      = "kubernetes:example.test/v1:Thing"

	// The objects that hold others come last, which must not matter.
	addonManifest = `
apiVersion: example.test/v1
kind: Thing
metadata: {name: one, namespace: shop}
spec: {text: "it's $(step)\nnext", replicas: 3, selector: {}, hosts: [], unset: null}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: shop}
stringData: {password: hunter2}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.test}
`
)

func withAddons(c *components.Spec) {
	c.Addons = map[string]components.Addon{
		"base":    {Manifest: addonManifest},
		"ingress": {Chart: &components.Chart{Name: "proxy", Repository: "https://charts.example.test", Version: "4.2.0", Values: components.Values{"key": "chart-value"}}, After: []string{"base"}},
		"metrics": {Chart: &components.Chart{Name: "./metrics"}},
	}
}

func TestAddonsWaitForEveryNodeAndForWhatTheyName(t *testing.T) {
	for _, cluster := range []components.Spec{spectest.Cluster(t, withAddons), spectest.Cluster(t, hosted, withAddons)} {
		e := new(engine).up(t, cluster)
		thing, ingress, metrics := e.some(t, thingType)[0], e.named(t, releaseType, "c.ingress"), e.named(t, releaseType, "c.metrics")
		e.wantWaits(t, e.some(t, namespaceType)[0], wire.NodeType, e.names(wire.NodeType)...)
		e.wantWaits(t, metrics, wire.NodeType, e.names(wire.NodeType)...)
		e.wantWaits(t, thing, namespaceType, "c.Namespace//shop")
		e.wantWaits(t, thing, definitionType, e.some(t, definitionType)[0].Name)
		e.wantWaits(t, ingress, thingType, thing.Name)
		e.wantWaits(t, metrics, thingType)
		if waits := e.waitsFor(e.some(t, guardType)[0], releaseType); !slices.Contains(waits, "c.ingress") {
			t.Errorf("the guard waits for %v", waits)
		}
	}
}

func TestAddonsArriveAsStatedAndOutliveADestroy(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, withAddons))
	// The add-on's name is not in an object's, so it may move to another.
	thing, release := e.named(t, thingType, "c.Thing.example.test/shop/one"), e.named(t, releaseType, "c.ingress")
	wantInputs(t, thing, map[string]string{"spec.text": "it's $(step)\nnext", "spec.replicas": "3", "spec.selector": "map[]", "spec.hosts": "[]", "metadata.namespace": "shop"})
	wantInputs(t, release, map[string]string{
		"name": "ingress", "namespace": "ingress", "chart": "proxy", "version": "4.2.0", "repositoryOpts.repo": "https://charts.example.test", "values.key": "chart-value",
	})
	if !thing.RegisterRPC.GetRetainOnDelete() || release.RegisterRPC.GetDeletedWith() != urnOf(e.some(t, wire.IdentityType)[0]) {
		t.Error("a destroy would need the cluster to answer")
	}
	e.wantSecretIn(t, "hunter2", secretType, wire.FoundationType)
}

func TestAllOfAnAddonButItsIdentityIsSecret(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, withAddons))
	e.wantSecretIn(t, "$(step)", thingType)
	e.wantSecretIn(t, "chart-value", releaseType, wire.MachinePlanType)
	if inputs := e.some(t, thingType)[0].Inputs; !inputs["kind"].IsString() || !inputs["metadata"].ObjectValue()["name"].IsString() {
		t.Errorf("got %v", inputs)
	}
}
