package components_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// eachText visits every Text under a value. Where a pointer, list or map is empty it visits a zero in its place.
func eachText(value reflect.Value, path string, visit func(path, text string)) {
	switch kind := value.Kind(); {
	case value.Type() == reflect.TypeFor[components.Text]():
		visit(path, value.String())
	case kind == reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() {
				eachText(inner, path+"."+field.Name, visit)
			}
		}
	case kind == reflect.Pointer && !value.IsNil():
		eachText(value.Elem(), path, visit)
	case kind == reflect.Pointer, (kind == reflect.Slice || kind == reflect.Map) && value.Len() == 0:
		eachText(reflect.Zero(value.Type().Elem()), path, visit)
	case kind == reflect.Slice, kind == reflect.Map:
		for _, inner := range value.Seq2() {
			eachText(inner, path, visit)
		}
	}
}

func programWith(text components.Text) components.Program {
	return components.Program{Args: map[string]components.Text{"flag-" + string(text): text + "=value"}}
}

func extrasOf(owner components.Text) components.Extras {
	return components.Extras{
		Files:               []components.File{{Path: "/etc/" + string(owner), Content: owner + " file"}},
		PreKubeadmCommands:  []components.Text{owner + " before"},
		PostKubeadmCommands: []components.Text{owner + " after"},
		Kubelet:             programWith(owner + "-kubelet"),
	}
}

func TestEveryTextReachesResourcesOnlyAsASecret(t *testing.T) {
	id, err := keys()
	must.Succeed(t, err)
	own := spectest.Cluster(t, behindF5, spectest.Pool("general", func(p *components.WorkerPoolSpec) { p.Extras = extrasOf("pool") }),
		func(c *components.Spec) {
			cp := &c.ControlPlane
			c.Extras, cp.Extras, c.Endpoint.F5.CA = extrasOf("all"), extrasOf("control"), components.Text(id.Etcd.Certificate)
			cp.APIServer.Program, cp.ControllerManager.Program = programWith("server"), programWith("manager")
			cp.Scheduler.Program, cp.Etcd = programWith("scheduler"), programWith("etcd")
			c.Proxy = &components.Proxy{HTTP: "http://ada:plain@proxy.example.test", HTTPS: "http://ada:secure@proxy.example.test"}
			c.Registries = map[string]components.Registry{"images.example.test": {Username: "ada", Password: "the registry's"}}
			c.Backups = &components.Backups{URL: "s3://backups", Recipients: []string{spectest.Recipient}, AccessKey: "ada", SecretKey: "the bucket's"}
			c.VCenter.CA = components.Text(id.FrontProxy.Certificate)
			// Ignition is given a proxy that has no password.
			c.ControlPlane.Image = components.Image{Format: components.Ignition, Extension: &components.Extension{URL: "http://10.20.0.5/k.raw", SHA256: strings.Repeat("ab", 32)}}
		})
	var tried []string
	for _, test := range []struct {
		cluster components.Spec
		holders []string
	}{
		{own, []string{wire.ProviderType, wire.MachinePlanType}},
		{spectest.Cluster(t, hosted), []string{wire.ProviderType}},
		// A manifest is taken apart and a password is encoded, so their own tests follow them further.
		{spectest.Cluster(t, withAddons, withDriver, managedFrom(components.Management{Kubeconfig: managementKubeconfig})), nil},
	} {
		e := new(engine).up(t, test.cluster)
		documents := guestinfo(t, e)
		eachText(reflect.ValueOf(test.cluster), "Spec", func(path, text string) {
			if text == "" {
				return
			}
			tried = append(tried, path)
			holders := test.holders
			if text == managementKubeconfig {
				holders = []string{wire.ProviderType}
			}
			e.wantSecretIn(t, text, holders...)
			for key, document := range documents {
				if strings.Contains(document, text) {
					t.Errorf("%s holds %s", key, path)
				}
			}
		})
	}
	eachText(reflect.ValueOf(components.Spec{}), "Spec", func(path, _ string) {
		if !slices.Contains(tried, path) {
			t.Errorf("%s is a Text that this test does not set", path)
		}
	})
}

// Secrets are found by their keys, which a user may also choose as names.
func TestAPoolNamedLikeASecretSettingStillReachesTheLedger(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, spectest.Pool("files", func(p *components.WorkerPoolSpec) {
		p.Labels, p.Extras = map[string]string{"ca": "west"}, extrasOf("pool")
	})))
	e.wantSecretIn(t, "pool file", wire.ProviderType, wire.MachinePlanType)
	wantInputs(t, e.named(t, wire.NodeType, "c.files-0"), map[string]string{"name": "prod-files-0-g1", "labels.ca": "west"})
}
