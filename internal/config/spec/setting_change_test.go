package spec

import (
	"reflect"
	"slices"
	"testing"
)

// Package components tests that each does what it declares.
func TestEverySettingDeclaresWhatAChangeDoes(t *testing.T) {
	var visit func(block reflect.Type)
	visit = func(block reflect.Type) {
		for block.Kind() != reflect.Struct {
			block = block.Elem()
		}
		for field := range block.Fields() {
			switch change := ChangeOf(field); {
			case !field.IsExported():
			case isBlock(field.Type) && change != "":
				t.Errorf("%s.%s is a block; move its tag change to the settings in it", block.Name(), field.Name)
			case isBlock(field.Type):
				visit(field.Type)
			case !slices.Contains([]Change{Rolls, InPlace, ThroughChannel, Fixed, Grows, Action}, change):
				t.Errorf(`%s.%s needs the tag change:"rolls", change:"inPlace" or change:"fixed"`, block.Name(), field.Name)
			}
		}
	}
	visit(reflect.TypeFor[Cluster]())
}

func TestSettingsHaveTheirPathsAndDeclarations(t *testing.T) {
	c := Cluster{
		Registries:  map[string]Registry{"docker.io": {}},
		WorkerPools: map[string]WorkerPool{"a": {Machines: Machines{Taints: []Taint{{}, {Key: "b"}}}}},
	}
	found := map[string]Setting{}
	for _, s := range Settings(c) {
		found[s.Field] = s
	}
	for _, want := range []Setting{
		{Field: "name", Change: Fixed},
		{Field: "kubelet.args", Change: Rolls, Secret: true},
		{Field: `registries["docker.io"].mirror`, Change: Rolls, Secret: true},
		{Field: "workerPools.a.taints[1].key", Change: InPlace},
	} {
		if got := found[want.Field]; got.Change != want.Change || got.Secret != want.Secret {
			t.Errorf("%s: got %+v", want.Field, got)
		}
	}
	if got := found["workerPools.a.taints[1].key"].Value.String(); got != "b" {
		t.Errorf("the taint's key is %q", got)
	}
}
