package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// exampleStack is the name of each example's stack.
const exampleStack = "languages"

// forTheLab is all that differs between an example and the program that runs here.
var forTheLab = strings.NewReplacer(
	"dc1", "North Lab", "rack1", "Rack A", "vsan1", "vsan-1", "k8s-nodes", "apps-seg", "ubuntu-2404-kube-v1.36.8", harness.GoodTemplate,
	"v1.36.8", "v1.34.3", "kube-vip", "keepalived", "replicas: 3", "replicas: 1", "replicas: 2\n", "replicas: 0\n", "replicas: 2,", "replicas: 1,",
)

// project is a directory with a program of the user's own.
type project struct {
	dir string
	// printed has the output of every command.
	printed bytes.Buffer
}

// copyExample puts one into a directory, and makes its stack.
func copyExample(t *testing.T, name, parent string) *project {
	p, source := &project{dir: filepath.Join(parent, name)}, filepath.Join(harness.Root, "examples", name)
	must.Succeed(t, os.Mkdir(p.dir, 0o700))
	files, err := os.ReadDir(source)
	must.Succeed(t, err)
	for _, file := range slices.DeleteFunc(files, fs.DirEntry.IsDir) {
		text, err := os.ReadFile(filepath.Join(source, file.Name()))
		must.Succeed(t, err)
		must.Succeed(t, os.WriteFile(filepath.Join(p.dir, file.Name()), []byte(forTheLab.Replace(string(text))), 0o600))
	}
	p.run(t, "pulumi", "stack", "init", exampleStack)
	t.Cleanup(func() { p.run(t, "pulumi", "stack", "rm", exampleStack, "--yes", "--force") })
	return p
}

func (p *project) try(t *testing.T, name string, args ...string) (string, error) {
	t.Helper()
	cmd, start := harness.Command(t, name, args...), time.Now()
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	p.printed.Write(out)
	t.Logf("%s %.100s: %s", name, strings.Join(args, " "), time.Since(start).Round(time.Second))
	return string(out), err
}

func (p *project) run(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := p.try(t, name, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
	return out
}

// edit changes a file until the test ends.
func (p *project) edit(t *testing.T, file, old, changed string) {
	t.Helper()
	path := filepath.Join(p.dir, file)
	before, err := os.ReadFile(path)
	must.Succeed(t, err)
	if !bytes.Contains(before, []byte(old)) {
		t.Fatalf("%s has no %q", file, old)
	}
	must.Succeed(t, os.WriteFile(path, bytes.Replace(before, []byte(old), []byte(changed), 1), 0o600))
	t.Cleanup(func() { must.Succeed(t, os.WriteFile(path, before, 0o600)) })
}

type exampleOutputs struct {
	Kubeconfig, KubernetesVersion, Endpoint string
	Nodes                                   []harness.NodeOutput
	BatchNodes                              []string
}

func (p *project) outputs(t *testing.T) exampleOutputs {
	t.Helper()
	return harness.Decode[exampleOutputs](t, harness.Run(t, "pulumi", "--cwd", p.dir, "stack", "output", "--json", "--show-secrets"))
}

func (p *project) client(t *testing.T) *kubernetes.Clientset {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(p.outputs(t).Kubeconfig))
	must.Succeed(t, err)
	return harness.ClientFor(t, config)
}

// mustKeepSecrets looks at the stored state, and at all that was printed.
func (p *project) mustKeepSecrets(t *testing.T) {
	t.Helper()
	known := []string{harness.Confidential, os.Getenv("VSPHERE_PASSWORD")}
	if harness.FindSecret(harness.Run(t, "pulumi", "--cwd", p.dir, "stack", "export", "--show-secrets"), known) == "" {
		t.Error("the search does not find the secrets even in a decrypted state")
	}
	if found := harness.FindSecret(slices.Concat(harness.Run(t, "pulumi", "--cwd", p.dir, "stack", "export"), p.printed.Bytes()), known); found != "" {
		t.Errorf("%q is in the state or was printed", found)
	}
}

// mustHaveNodes wants exactly these, and each of them Ready.
func mustHaveNodes(t *testing.T, client *kubernetes.Clientset, want ...string) []corev1.Node {
	t.Helper()
	var names []string
	nodes := harness.ListNodes(t, client)
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	harness.MustEqual(t, "nodes", names, want)
	for _, name := range names {
		harness.AwaitReadiness(t, client, name, true)
	}
	return nodes
}

func needLanguages(t *testing.T) {
	harness.OnlyInSoak(t)
	if _, err := exec.LookPath("generate-sdk"); err != nil {
		t.Fatal("this needs `lab up --languages`")
	}
}

// generateSDK asks the real plugin for its schema.
func generateSDK(t *testing.T, language, dir string) *project {
	t.Helper()
	plugin, err := exec.LookPath("pulumi-resource-slipway")
	must.Succeed(t, err)
	cmd := harness.Command(t, "generate-sdk", language, dir)
	cmd.Stdin = bytes.NewReader(harness.Run(t, "pulumi", "--cwd", t.TempDir(), "package", "get-schema", plugin))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("generating the SDK for %s: %v\n%s", language, err, out)
	}
	return &project{dir: dir}
}

// compileTypeScript does what `pulumi package add` and npm would, with the lab's packages.
func compileTypeScript(t *testing.T, p *project) {
	compiler, err := exec.LookPath("tsc")
	must.Succeed(t, err)
	compiler, err = filepath.EvalSymlinks(compiler)
	must.Succeed(t, err)
	must.Succeed(t, os.Symlink(filepath.Join(compiler, "../../.."), filepath.Join(p.dir, "../node_modules")))
	generateSDK(t, "nodejs", filepath.Join(p.dir, "node_modules/@pulumi/slipway")).run(t, "node", "scripts/postinstall.js")
	p.run(t, "tsc")
	runner, err := os.ReadFile(harness.Testdata("inline.js"))
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(filepath.Join(p.dir, "inline.js"), runner, 0o600))
}

func TestSoakSDKs(t *testing.T) {
	needLanguages(t)
	read := func(t *testing.T, sdk *project, file string) string {
		text, err := os.ReadFile(filepath.Join(sdk.dir, file))
		must.Succeed(t, err)
		return string(text)
	}
	t.Run("Python's compiles", func(t *testing.T) {
		sdk := generateSDK(t, "python", t.TempDir())
		sdk.run(t, "python3", "-m", "compileall", "-q", ".")
		harness.WantSaid(t, read(t, sdk, "pulumi_slipway/cluster.py"), "class Cluster(pulumi.ComponentResource)", "def kubeconfig(")
		harness.WantSaid(t, read(t, sdk, "pulumi_slipway/_inputs.py"), "def kube_vip(")
	})
	t.Run(".NET's is generated", func(t *testing.T) {
		sdk := generateSDK(t, "dotnet", t.TempDir())
		harness.WantSaid(t, read(t, sdk, "WorkerPool.cs"), "class WorkerPool : global::Pulumi.ComponentResource")
		harness.WantSaid(t, read(t, sdk, "Inputs/EndpointArgs.cs"), " KubeVip { get; set; }")
	})
}

func TestSoakLanguages(t *testing.T) {
	needLanguages(t)
	// This empties the lab at the end.
	harness.LocalStack(t)
	const first, sandbox, added = "platform-cp-0-g1", "sandbox-cp-0-g1", "team-batch-0-g1"
	parent := t.TempDir()
	yaml, typescript := copyExample(t, "yaml", parent), copyExample(t, "typescript", parent)

	harness.Setup(t, "add the package", func(t *testing.T) {
		// A release has only the command, which is the plugin under this name.
		command, err := exec.LookPath("slipway")
		must.Succeed(t, err)
		plugin := filepath.Join(parent, "pulumi-resource-slipway")
		must.Succeed(t, os.Symlink(command, plugin))
		t.Log(yaml.run(t, "pulumi", "package", "add", plugin))
		yaml.run(t, "pulumi", "config", "set", "--secret", "registryPassword", harness.Confidential)
		// Pulumi hands such a key to the provider that constructs the components.
		yaml.run(t, "pulumi", "config", "set", "--path", "slipway:cluster.name", "stray")
	})
	harness.Step(t, "the first preview names the machines", func(t *testing.T) {
		preview := yaml.run(t, "pulumi", "preview", "--diff")
		harness.WantSaid(t, preview, "vsphere:index/folder:Folder", first, "10.20.0.20", "placement.folder", "comes from another resource")
		harness.MustEqual(t, "VMs", harness.VMNames(t), nil)
	})
	harness.Step(t, "so does the command's plan", func(t *testing.T) {
		plan := yaml.run(t, "slipway", "plan", "--stack", exampleStack)
		t.Log(plan)
		harness.WantSaid(t, plan, first, "10.20.0.20", "placement.folder")
	})
	harness.Step(t, "mistakes are refused by field", func(t *testing.T) {
		yaml.edit(t, "Pulumi.yaml", "replicas: 1", "replicas: 2")
		yaml.edit(t, "Pulumi.yaml", "vsan-1", "${registryPassword}")
		out, err := yaml.try(t, "pulumi", "preview")
		if err == nil {
			t.Error("the preview has succeeded")
		}
		harness.WantSaid(t, out, "controlPlane.replicas", "placement.datastore: is given a secret", "fix: ")
	})
	harness.Setup(t, "YAML builds a cluster in its folder", func(t *testing.T) {
		t.Log(yaml.run(t, "pulumi", harness.UpArgs()...))
		mustHaveNodes(t, yaml.client(t), first)
		out := yaml.outputs(t)
		if out.KubernetesVersion != "v1.34.3" || out.Endpoint != "https://10.20.0.10:6443" || len(out.Nodes) != 1 || out.Nodes[0].Name != first {
			t.Errorf("the outputs are %s, %s and %v", out.KubernetesVersion, out.Endpoint, out.Nodes)
		}
		yaml.run(t, "pulumi", "preview", "--refresh", "--expect-no-changes")
		yaml.mustKeepSecrets(t)
	})
	harness.Step(t, "the command works on the YAML program's cluster", func(t *testing.T) {
		harness.WantSaid(t, yaml.run(t, "slipway", "status", "--stack", exampleStack), first)
		plan := yaml.run(t, "slipway", "plan", "--stack", exampleStack, "--replace", first)
		t.Log(plan)
		harness.WantSaid(t, plan, "platform-cp-0-g2")
	})
	built := harness.Step(t, "TypeScript builds a cluster and adds a pool to the first", func(t *testing.T) {
		compileTypeScript(t, typescript)
		t.Log(typescript.run(t, "node", "inline.js", exampleStack, "preview"))
		t.Log(typescript.run(t, "node", "inline.js", exampleStack, "up"))
		mustHaveNodes(t, typescript.client(t), sandbox)
		harness.MustEqual(t, "the pool's output", typescript.outputs(t).BatchNodes, []string{added})
		for _, node := range mustHaveNodes(t, yaml.client(t), first, added) {
			if labelled := node.Labels["example.com/team"] == "analytics"; labelled != (node.Name == added) {
				t.Errorf("%s has the labels %v", node.Name, node.Labels)
			}
		}
		typescript.mustKeepSecrets(t)
	})
	harness.Step(t, "both previews are empty", func(t *testing.T) {
		typescript.run(t, "node", "inline.js", exampleStack, "expect-no-changes")
		yaml.run(t, "pulumi", "preview", "--expect-no-changes")
	}, built)
	harness.Step(t, "the second stack's destroy takes its node out of the first cluster", func(t *testing.T) {
		typescript.run(t, "pulumi", "destroy", "--yes", "--skip-preview")
		harness.MustEqual(t, "VMs", harness.VMNames(t), []string{first})
		mustHaveNodes(t, yaml.client(t), first)
	}, built)
	harness.Step(t, "the cluster is deleted before its folder", func(t *testing.T) {
		// The vSphere plugin refuses to delete a folder that holds a VM.
		yaml.run(t, "pulumi", "destroy", "--yes", "--skip-preview")
		harness.MustEqual(t, "VMs", harness.InPool(harness.VMNames(t), "cp"), nil)
	})
}
