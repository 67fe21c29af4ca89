package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

func generated(t *testing.T) (*Model, []byte) {
	t.Helper()
	m, err := Load("../spec")
	must.Succeed(t, err)
	data, err := m.JSON()
	must.Succeed(t, err)
	return m, data
}

// validator takes a stack file's text.
func validator(t *testing.T) func(text string) error {
	_, data := generated(t)
	schema, err := jsonschema.CompileString("stack.schema.json", string(data))
	must.Succeed(t, err)
	return func(text string) error {
		data, err := yaml.YAMLToJSON([]byte(text))
		must.Succeed(t, err)
		var document any
		must.Succeed(t, json.Unmarshal(data, &document))
		err = schema.Validate(document)
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
			return errors.New(invalid.GoString())
		}
		return err
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must.Succeed(t, err)
	return string(data)
}

func TestTheSchemaAndTheReferenceAreCurrent(t *testing.T) {
	m, data := generated(t)
	golden.CheckFile(t, "../../../docs/stack.schema.json", data)
	golden.CheckFile(t, "../../../docs/reference.md", m.Markdown())
	base, err := m.BaseJSON("stack.schema.json")
	must.Succeed(t, err)
	golden.CheckFile(t, "../../../docs/base.schema.json", base)
}

func TestTheReferenceHasEachKeysDefaultAndChange(t *testing.T) {
	m, _ := generated(t)
	page := string(m.Markdown())
	for _, row := range []string{
		"| `replicas` | number | `3` in `controlPlane`, `1` in `workerPools.<name>` | in place |",
		"| `memory` | size | `4Gi` | rolls |",
		"| `memory` | size | `2Gi` | rolls |",
		"| `podSubnet` | CIDR | `10.244.0.0/16` | fixed |",
		"| `deregistrationDelay` | time | `3m` | in place |",
		"| `tenant` | text |  | fixed |",
	} {
		if !strings.Contains(page, row) {
			t.Errorf("no row starts with %s", row)
		}
	}
}

func TestOnlyAStackThatExtendsNothingNeedsEveryRequiredKey(t *testing.T) {
	validate := validator(t)
	const settings = "controlPlane: {oidc: {clientId: a}}"
	must.Succeed(t, validate("config: {slipway:cluster: {extends: base.yaml, omit: [proxy], "+settings+"}}"))
	must.Fail(t, validate("config: {slipway:cluster: {name: a, kubernetesVersion: v1.36.8, "+settings+"}}"), "missing properties: 'issuer'")
	must.Fail(t, validate("config: {slipway:cluster: {extends: [base.yaml], files: [{content: a}]}}"), "missing properties: 'path'")
}

func TestAKeyWithoutACommentIsRefused(t *testing.T) {
	_, err := Load(t.TempDir())
	must.Fail(t, err, "spec.Cluster.Name has no comment")
}

func TestEveryLinkOfTheReferenceLeadsToABlock(t *testing.T) {
	m, _ := generated(t)
	page := m.Markdown()
	for _, match := range regexp.MustCompile(`\[(\w+)\]\(#`).FindAllSubmatch(page, -1) {
		if bytes.Count(page, []byte("\n## "+string(match[1])+"\n")) != 1 {
			t.Errorf("there is not just one heading %s", match[1])
		}
	}
}

func TestEveryShippedStackIsValid(t *testing.T) {
	validate := validator(t)
	paths, err := filepath.Glob("../../../stacks/Pulumi.*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %v: %v", paths, err)
	}
	for _, path := range paths {
		if err := validate(read(t, path)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	baseSchema, err := jsonschema.Compile("../../../docs/base.schema.json")
	must.Succeed(t, err)
	var base map[string]any
	must.Succeed(t, yaml.Unmarshal([]byte(read(t, "../../../stacks/base.yaml")), &base))
	must.Succeed(t, baseSchema.Validate(base))
	base["config"] = nil
	must.Fail(t, baseSchema.Validate(base), "'config' not allowed")
}

func TestWhatValidatePrintsIsValid(t *testing.T) {
	validate := validator(t)
	for _, cluster := range []spec.Cluster{spectest.Cluster(t, spectest.Racks), spectest.Cluster(t, spectest.DualStack), spectest.Cluster(t, spectest.IPv6Only)} {
		config, err := json.Marshal(map[string]spec.Cluster{stackfile.ClusterKey: cluster})
		must.Succeed(t, err)
		must.Succeed(t, validate("config: "+string(config)))
	}
}

func TestTheSchemaAgreesWithTheProgram(t *testing.T) {
	validate, prod := validator(t), read(t, "testdata/whole.yaml")
	for _, c := range []struct{ old, new, want string }{
		{"replicas: 5", `replicas: "5"`, ""},
		{"memory: 32Gi", "memory: 32 GB", ""},
		{"timeout: 20m", "timeout: 1h 30 min", ""},
		{"timeout: 20m", "timeout:", ""},
		{"roles:\n          - worker", "roles: worker", ""},
		{"- key: example.test/tier\n            value: ingress\n            effect: NoSchedule", "- example.test/tier=ingress:NoSchedule", ""},
		{"    cni:", "    csi: {user: svc@vsphere.local, password: {secure: v1:AAAA:BBBB}}\n    cni:", ""},
		{"      type: cilium", "      cilium: {values: {anything: [1.5]}}", ""},
		{"  slipway:cluster:", "  other:key: 1\n  cluster:", ""},

		{"replicas: 5", "replica: 5", "'replica' not allowed"},
		{"    deletionProtection:", "    deleteProtection:", "'deleteProtection' not allowed"},
		{"effect: NoSchedule", "efect: NoSchedule", "'efect' not allowed"},
		{"vsphere:user", "vsphere:usr", "vsphere:usr"},
		{"slipway:cluster", "slipway:clustre", "slipway:clustre"},
		{"config:", "confg:", "'confg' not allowed"},
		{"    name: prod\n", "", "missing properties: 'name'"},
		{"    controlPlane:\n      replicas: 3\n      cpus: 4\n      memory: 8Gi\n      disk: 60Gi\n", "", "missing properties: 'controlPlane'"},
		{"type: kube-vip", "type: metallb", "/endpoint/type"},
		{"memory: 32Gi", "memory: 32", "/general/memory"},
		{"replicas: 5", "replicas: 2.5", "/general/replicas"},
		{"timeout: 20m", `timeout: "20"`, "/drain/timeout"},
		{"kubernetesVersion: v1.36.8", "kubernetesVersion: v1.36", "/kubernetesVersion"},
		{"subnet: 10.20.0.0/24", "subnet: 10.20.0.0", "/network/subnet"},
	} {
		t.Run(c.new, func(t *testing.T) {
			text := strings.Replace(prod, c.old, c.new, 1)
			if problems := stackfile.Check([]byte(text)).Problems; text == prod || (len(problems) == 0) != (c.want == "") {
				t.Fatalf("the edit did not apply, or the program disagrees: %v", problems)
			}
			if c.want == "" {
				must.Succeed(t, validate(text))
			} else {
				must.Fail(t, validate(text), c.want)
			}
		})
	}
}

func TestTheComponentsArgumentsAreCurrent(t *testing.T) {
	m, _ := generated(t)
	source, err := m.GoArgs()
	must.Succeed(t, err)
	golden.CheckFile(t, "../../../components/args.go", source)
}
