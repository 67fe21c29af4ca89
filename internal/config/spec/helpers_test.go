package spec

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const base = `
name: prod
kubernetesVersion: v1.34.3
placement: {datacenter: North Lab, cluster: Rack A, datastore: vsan-1, folder: Kube Nodes}
image: {template: ubuntu}
network: {name: apps-seg, subnet: 10.20.0.0/24, gateway: 10.20.0.1, dns: [10.20.0.2], addresses: [10.20.0.20-10.20.0.49]}
endpoint: {host: 10.20.0.10}
controlPlane: {}
workerPools: {general: {replicas: 2}}
`

// with returns the base cluster as JSON, with a YAML patch merged over it. A null in the patch blanks a key.
func with(t testing.TB, patch string) []byte {
	t.Helper()
	var doc, over map[string]any
	if err := errors.Join(yaml.Unmarshal([]byte(base), &doc), yaml.Unmarshal([]byte("{"+patch+"}"), &over)); err != nil {
		t.Fatal(err)
	}
	merge(doc, over)
	return marshal(t, doc)
}

func merge(into, over map[string]any) {
	for key, value := range over {
		target, targetIsMap := into[key].(map[string]any)
		if source, isMap := value.(map[string]any); isMap && targetIsMap {
			merge(target, source)
		} else if value == nil && into[key] != nil {
			delete(into, key)
		} else {
			into[key] = value
		}
	}
}

func marshal(t testing.TB, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustLoad(t testing.TB, patch string) Cluster {
	t.Helper()
	c, err := Load(with(t, patch))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func problemsIn(t testing.TB, err error) Problems {
	t.Helper()
	problems, ok := errors.AsType[Problems](err)
	if !ok {
		t.Fatalf("got %v, want Problems", err)
	}
	return problems
}

// expect compares fields exactly, and messages and remedies by substring.
func expect(t *testing.T, got Problems, want ...Problem) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("want %d problems, got %v", len(want), got)
	}
	for i, w := range want {
		if g := got[i]; g.Field != w.Field || !strings.Contains(g.Message, w.Message) || !strings.Contains(g.Remedy, w.Remedy) {
			t.Errorf("got  %v\nwant %v", g, w)
		}
	}
}

func pool(settings string) string { return "workerPools: {general: {" + settings + "}}" }

// mistakeCase is a patch with one mistake, and the only problem that it may cause.
type mistakeCase struct{ patch, field, message string }

func expectEach(t *testing.T, cases []mistakeCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.field+" "+tc.message, func(t *testing.T) {
			_, err := Load(with(t, tc.patch))
			expect(t, problemsIn(t, err), Problem{Field: tc.field, Message: tc.message})
			if strings.Contains(err.Error(), "hunter2") {
				t.Errorf("a secret is shown: %v", err)
			}
		})
	}
}

// overlay merges one YAML patch over another, and returns a patch.
func overlay(under, over string) string {
	var doc, top map[string]any
	err := errors.Join(yaml.Unmarshal([]byte("{"+under+"}"), &doc), yaml.Unmarshal([]byte("{"+over+"}"), &top))
	merge(doc, top)
	data, marshalErr := json.Marshal(doc)
	if err := errors.Join(err, marshalErr); err != nil {
		panic(err)
	}
	return string(data[1 : len(data)-1])
}
