package stackfile

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/config/spec"
)

const sample = `config:
  vsphere:vsphereServer: vc.example.test
  slipway:cluster:
    name: prod
    kubernetesVersion: v1.34.3
    placement: {datacenter: North Lab, cluster: Rack A, datastore: vsan-1, folder: Kube Nodes}
    image: {template: ubuntu}
    network: {name: apps-seg, subnet: 10.20.0.0/24, gateway: 10.20.0.1, addresses: [10.20.0.20-10.20.0.49], dns: [10.20.0.2]}
    endpoint: {host: 10.20.0.10}
    controlPlane: {cpus: 4}
    workerPools:
      general: {cpus: 4, replicas: 2}
`

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }

func valid(t *testing.T, text string) Report {
	t.Helper()
	r := Check([]byte(text))
	if err := r.Problems.Err(); err != nil {
		t.Fatal(err)
	}
	return r
}

// asProgram follows a file from the disk through Pulumi's engine to the program.
func asProgram(t *testing.T, text string, decrypter config.Decrypter) (spec.Cluster, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Pulumi.test.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	stack, err := workspace.LoadProjectStack(nil, &workspace.Project{Name: project}, path)
	if err != nil {
		t.Fatal(err)
	}
	values, err := stack.Config.Decrypt(decrypter)
	if err != nil {
		t.Fatal(err)
	}
	return spec.Load([]byte(values[config.MustParseKey(ClusterKey)]))
}

func TestFormsOfAFileAgreeWithTheProgram(t *testing.T) {
	want := valid(t, sample).Cluster
	printed, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM and CRLF":     "\ufeff" + edit("\n", "\r\n"),
		"UTF-16":           "\xff\xfe" + strings.Join(strings.Split(sample, ""), "\x00") + "\x00",
		"document markers": "---\n" + sample + "---\n",
		"bare key":         edit("slipway:cluster", "cluster"),
		"old key form":     edit("slipway:cluster", "slipway:config:cluster"),
		"merge key":        edit("controlPlane: ", "controlPlane: &big ", "general: {cpus: 4", "general: {<<: *big"),
		"anchor outside":   "x-big: &big {cpus: 4}\n" + edit("controlPlane: {cpus: 4}", "controlPlane: *big"),
		"other settings":   "encryptionsalt: v1:abc\n" + sample + "  aws:region: eu-west-1\n  vsphere:password: {secure: v1:abc}\n",
		"server URL":       edit("vc.example.test", "https://vc.example.test:443/sdk"),
		"printed":          "config:\n  slipway:cluster: " + string(printed),
		"JSON string":      "config:\n  slipway:cluster: '" + string(printed) + "'",
	} {
		t.Run(name, func(t *testing.T) {
			if r := valid(t, text); !reflect.DeepEqual(r.Cluster, want) || len(r.Warnings) > 0 {
				t.Errorf("got %+v", r)
			}
			if got, err := asProgram(t, text, config.NewBlindingDecrypter()); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("the program got %+v (%v)", got, err)
			}
		})
	}
}

func TestWhatConfigSetPathWrites(t *testing.T) {
	values := config.Map{}
	for pair := range slices.Chunk([]string{
		"name", "42", "kubernetesVersion", "1.34.3", "image.template", "1.30",
		"placement.datacenter", "true", "placement.cluster", "007", "placement.datastore", "2024-01-05",
		"network.name", "100", "network.leasesReserved", "True", "network.dns[1]", "10.20.0.2",
		"endpoint.host", "10.20.0.10", "controlPlane.replicas", "03", "controlPlane.memory", "8 GB",
		"workerPools.1.replicas", "0", `workerPools.1.labels["example.test/n"]`, "5", "workerPools.1.roles", `["a","b"]`,
	}, 2) {
		if err := values.Set(config.MustMakeKey(project, "cluster."+pair[0]), config.NewValue(pair[1]), true); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "Pulumi.test.yaml")
	if err := (&workspace.ProjectStack{Config: values}).Save(path); err != nil {
		t.Fatal(err)
	}
	r, err := CheckFile(path)
	if err != nil || len(r.Problems) > 0 {
		t.Fatal(err, r.Problems)
	}
	c, p := r.Cluster, r.Cluster.WorkerPools["1"]
	got := fmt.Sprint([]any{c.Name, c.Image.Template, c.Placement.Datacenter, c.Placement.Cluster, c.Placement.Datastore, c.Network.Name, c.Network.DNS, *c.ControlPlane.Replicas, c.ControlPlane.Memory, *p.Replicas, p.Labels, p.Roles})
	if want := "[42 1.30 true 007 2024-01-05 100 [10.20.0.2] 3 8Gi 0 map[example.test/n:5] [a b]]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSecureValuesAreSkippedAndHidden(t *testing.T) {
	crypter := config.NewSymmetricCrypter(make([]byte, config.SymmetricCrypterKeyBytes))
	ciphertext, err := crypter.EncryptValue(context.Background(), "10.20.0.10")
	if err != nil {
		t.Fatal(err)
	}
	secure := "{secure: " + ciphertext + "}"
	text := sample + "    cni: {cilium: {values: {key: " + secure + "}}}\n    registries: {a: {password: b, username: " + secure + "}}\n"
	r := valid(t, text)
	if r.Cluster.Registries["a"].Username != spec.Secret || r.Cluster.CNI.Cilium.Values["key"] != spec.Secret {
		t.Errorf("got %+v", r.Cluster)
	}
	if len(r.Warnings) != 1 || !strings.HasPrefix(r.Warnings[0], "registries.a.username: is encrypted") {
		t.Errorf("got %q", r.Warnings)
	}
	if c, err := asProgram(t, text, crypter); err != nil || c.Registries["a"].Username != "10.20.0.10" {
		t.Errorf("the program got %+v (%v)", c.Registries, err)
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x]\n"
	for i := range 60 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return text
}

func manyKeys(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "k%d: 1\n", i)
	}
	return b.String()
}

func TestProblems(t *testing.T) {
	for _, tc := range []struct{ name, text, field, message, remedy string }{
		{"empty", "", ClusterKey, "is not set", "Pulumi.dev.yaml"},
		{"blank cluster", "config:\n  slipway:cluster:\n", ClusterKey, "is not set", "Pulumi.dev.yaml"},
		{"not a mapping", "hello", "", "not a stack file", "config:"},
		{"config is a list", "config: [a]", "config", "not a mapping", "config:"},
		{"outside config", "slipway:cluster: {}", ClusterKey, "outside config", "indent"},
		{"tabs", edit("    name", "\tname"), "", "line 4", "spaces"},
		{"code fence", "```yaml\n" + sample + "```\n", "", "not valid YAML", "Markdown"},
		{"no-break space", edit("name: prod", "name:\u00a0prod"), "", "not valid YAML", "space on line 4"},
		{"Latin-1", edit("North", "N\xf6rth"), "", "not valid YAML", "UTF-8"},
		{"placeholder", edit("prod", "{{ name }}"), "line 4", "a key is a list or a mapping", "placeholder"},
		{"repeated key", sample + "    name: again\n", "line 13", "name is already set on line 4", "keep one"},
		{"both spellings", sample + "  cluster: {}\n", ClusterKey, "also set as cluster", "keep one"},
		{"misspelt key", edit("slipway:cluster", "slipway:clutser"), "slipway:clutser", "not a known key", "did you mean slipway:cluster?"},
		{"misspelt project", edit("slipway:cluster", "slipwya:cluster"), "slipwya:cluster", "not a known key", "did you mean slipway:cluster?"},
		{"outdented", sample + "  podSubnet: 10.0.0.0/16\n", "slipway:podSubnet", "not a known key", "indent it"},
		{"no --path", sample + "  slipway:cluster.name: a\n", "slipway:cluster.name", "not a known key", "--path"},
		{"vsphere key", edit("vsphereServer", "server"), "vsphere:server", "not a known key", "did you mean vsphere:vsphereServer?"},
		{"no namespace", sample + "  password: a\n", "slipway:password", "not a known key", "did you mean vsphere:password?"},
		{"three colons", sample + "  a:b:c: d\n", "", "a:b:c", "<namespace>:<name>"},
		{"insecure", sample + "  vsphere:allowUnverifiedSsl: yes\n", spec.InsecureField, "neither", "true or false"},
		{"vCenter hidden", edit("vc.example.test", "10.96.0.9"), spec.ServerField, "inside serviceSubnet", "set serviceSubnet"},
		{"1.30", edit("v1.34.3", "1.30"), "kubernetesVersion", "ambiguous", "three numbers"},
		{"date", edit("Kube Nodes", "2024-01-05"), "placement.folder", "unquoted date", "quotes"},
		{"infinity", edit("prod", ".inf"), "line 4", "infinite", "quotes"},
		{"all encrypted", "config:\n  slipway:cluster: {secure: v1:abc}", ClusterKey, "encrypted as a whole", "--path --secret"},
		{"too large", sample + strings.Repeat("#", spec.MaxBytes), "", "limit of 1 MiB", "stack file"},
		{"alias bomb", aliasBomb(), "", "aliases expand", "fewer"},
		{"long alias", "a: &a " + strings.Repeat("x", 1<<19) + "\nb: [*a, *a, *a, *a]", "", "aliases expand", "fewer"},
		{"alias loop", "a: &a [*a]", "", "aliases expand", "own anchor"},
		{"deep", "a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "", "100 levels", "flatten"},
		{"wide", manyKeys(maxKeys + 1), "line 1", "limit of 1000", "remove"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := Check([]byte(tc.text)).Problems
			if len(got) != 1 || got[0].Field != tc.field || !strings.Contains(got[0].Message, tc.message) || !strings.Contains(got[0].Remedy, tc.remedy) {
				t.Errorf("got %v\nwant %s: %s; %s", got, tc.field, tc.message, tc.remedy)
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		edit("ubuntu", "007"):                           "line 7, column 23: YAML reads this as a number",
		edit("ubuntu", "1.0"):                           "line 7, column 23: YAML reads this as a number",
		edit("Rack A", "Rack\u00a0A"):                   "line 6: holds a non-breaking",
		sample + "environment: [shared]\n":              "environment: values from Pulumi ESC",
		sample + "  vsphere:password: a\n":              "vsphere:password: is not encrypted",
		sample + "  vsphere:allowUnverifiedSsl: true\n": "vsphere:allowUnverifiedSsl: vCenter's certificate is not checked",
		edit("vc.example.test", "{secure: a}"):          "vsphere:vsphereServer: is encrypted",
		sample + "    bootstrap: {delivery: plain}\n":   "bootstrap.delivery: plain",
	} {
		if got := valid(t, text).Warnings; len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAThumbprintIsNotCalledUnchecked(t *testing.T) {
	pinned := sample + "    vcenter: {thumbprint: " + strings.Repeat("AB", 32) + "}\n"
	if got := valid(t, pinned).Warnings; len(got) > 0 {
		t.Errorf("got %q", got)
	}
	if got := valid(t, pinned+"  vsphere:allowUnverifiedSsl: true\n").Warnings; len(got) != 1 || !strings.Contains(got[0], "Slipway's own stays on") {
		t.Errorf("got %q", got)
	}
}

func TestPasswordsAreNeverShown(t *testing.T) {
	for _, password := range []string{"it's-Blue7", "@Blue7x", `Blue7\d!`, "*Blue7", "!!int Blue7", "{Blue7}", "[Blue7", "Blue7: x", `"Blue7\q"`, "'Blue7"} {
		r := Check([]byte(sample + "  vsphere:password: " + password + "\n"))
		if text := fmt.Sprintf("%+v", r); strings.Contains(text, "Blue7") || len(r.Problems)+len(r.Warnings) == 0 {
			t.Errorf("%s: got %s", password, text)
		}
	}
}

func TestShippedStacks(t *testing.T) {
	for name, warnings := range map[string]int{"local": 0, "dev": 1, "prod": 0, "vmc": 0, "hosted": 0, "flatcar": 0, "esxi": 1} {
		r, err := CheckFile("../../../stacks/Pulumi." + name + ".yaml")
		if err != nil || len(r.Problems) > 0 || len(r.Warnings) != warnings {
			t.Errorf("%s: %v %v %q", name, err, r.Problems, r.Warnings)
		}
		if r.Cluster.Name != name || r.Cluster.DeletionProtection != (name == "prod" || name == "vmc") {
			t.Errorf("%s: got %+v", name, r.Cluster)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{sample, aliasBomb(), "config: {<<: {cluster: &a {? 1 : !!binary aa==}}, a:b: *a}", "--- \n--- a\n", edit("prod", "{secure: a}")} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := Check(data)
		for _, p := range r.Problems {
			if p.Message == "" || p.Remedy == "" {
				t.Errorf("incomplete problem %#v", p)
			}
		}
		if len(r.Problems) == 0 && !strings.Contains(strings.Join(r.Warnings, ""), "is encrypted") {
			if _, err := r.Cluster.Prepare(); err != nil {
				t.Errorf("accepted a cluster that is not valid: %v", err)
			}
		}
	})
}
