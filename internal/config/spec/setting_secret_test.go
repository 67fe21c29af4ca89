package spec_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

// leaf is a setting with a single value, or Helm's.
type leaf struct {
	// keys lead to it. An empty one is a list's entry.
	keys []string
	// declared is its type and field.
	declared string
	secret   bool
}

// leavesOf finds the settings by their types alone, so that a new one cannot be left out.
func leavesOf(of reflect.Type, at leaf) (leaves []leaf) {
	under := func(key string) leaf { return leaf{append(slices.Clone(at.keys), key), at.declared, at.secret} }
	switch kind := of.Kind(); {
	case of == reflect.TypeFor[spec.Values]():
	case kind == reflect.Pointer:
		return leavesOf(of.Elem(), at)
	case kind == reflect.Slice:
		return leavesOf(of.Elem(), under(""))
	case kind == reflect.Map:
		return leavesOf(of.Elem(), under("a.b"))
	case kind == reflect.Struct:
		for field := range of.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Anonymous && key == "" {
				leaves = append(leaves, leavesOf(field.Type, at)...)
			} else if key != "" {
				leaves = append(leaves, leavesOf(field.Type, leaf{under(key).keys, of.Name() + "." + field.Name, at.secret || spec.IsSecret(field)})...)
			}
		}
	}
	if len(leaves) == 0 {
		return []leaf{at}
	}
	return leaves
}

func everyLeaf() []leaf { return leavesOf(reflect.TypeFor[spec.Cluster](), leaf{}) }

// alone is a cluster's JSON with only this setting.
func (l leaf) alone(t *testing.T, value any) []byte {
	for _, key := range slices.Backward(l.keys) {
		if key == "" {
			value = []any{value}
		} else {
			value = map[string]any{key: value}
		}
	}
	return jsonOf(t, value)
}

// visit replaces each value that a cluster's JSON has for the setting.
func visit(tree any, keys []string, replace func(any) any) any {
	if len(keys) == 0 {
		return replace(tree)
	}
	switch tree := tree.(type) {
	case []any:
		for i := range tree {
			tree[i] = visit(tree[i], keys[1:], replace)
		}
	case map[string]any:
		for key := range tree {
			if key == keys[0] || keys[0] == "a.b" {
				tree[key] = visit(tree[key], keys[1:], replace)
			}
		}
	}
	return tree
}

func jsonOf(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	must.Succeed(t, err)
	return data
}

func treeOf(t *testing.T, c spec.Cluster) (tree any) {
	t.Helper()
	must.Succeed(t, json.Unmarshal(jsonOf(t, c), &tree))
	return tree
}

var canaries = regexp.MustCompile(spectest.Canary + "|" + spectest.HexCanary)

func TestEverySecretSettingHasACanaryAndNoOtherDoes(t *testing.T) {
	covered := map[string]bool{}
	for _, cluster := range spectest.Canaries(t) {
		tree := treeOf(t, cluster)
		for _, l := range everyLeaf() {
			visit(tree, l.keys, func(value any) any {
				has := canaries.MatchString(fmt.Sprint(value))
				covered[l.declared] = covered[l.declared] || has
				if has && !l.secret {
					t.Errorf("%s has a canary, and is not declared secret", l.declared)
				}
				return value
			})
		}
	}
	for _, l := range everyLeaf() {
		if l.secret && !covered[l.declared] {
			t.Errorf("%s is secret, and has no canary; give it one in spectest.Canaries", l.declared)
		}
	}
}

// The kubelet copies a static pod, with its flags, into the API.
var staticPodFlag = regexp.MustCompile(`^controlPlane\.((apiServer|controllerManager|scheduler|etcd)\.args|oidc\.(issuer|clientId|\w+Claim|prefix))`)

func TestAnEncryptedSettingIsSecretOrRefused(t *testing.T) {
	for _, l := range everyLeaf() {
		found := spec.Inspect(l.alone(t, spec.Secret))
		if len(found.Secrets) != 1 {
			t.Errorf("%q: found %q to be encrypted", l.keys, found.Secrets)
			continue
		}
		refused := spec.CheckEncrypted(found.Cluster, found.Secrets)
		allowed := l.secret && !staticPodFlag.MatchString(found.Secrets[0])
		if allowed != (len(refused) == 0) || !allowed && refused[0].Field != found.Secrets[0] {
			t.Errorf("%s (secret: %t): got %v", found.Secrets[0], l.secret, refused)
		}
	}
}

func TestABlockIsEncryptedWholeOnlyIfAllOfItIsSecret(t *testing.T) {
	problems := spec.CheckEncrypted(spec.Cluster{}, []string{"kubelet.args", `registries["a.b"]`, "addons.a.chart"})
	if len(problems) != 1 || problems[0].Field != "addons.a.chart" || !strings.Contains(problems[0].Message, "as a whole") {
		t.Errorf("got %v", problems)
	}
}

func TestAProxyThatIgnitionReadsCannotBeEncrypted(t *testing.T) {
	for url, refused := range map[spec.Text]bool{"http://proxy.example.test": true, "http://a:b@proxy.example.test": false, spec.Secret: false} {
		c := spectest.Cluster(t, func(c *spec.Cluster) {
			c.Image.Format, c.Image.Extension = spec.Ignition, &spec.Extension{SHA256: strings.Repeat("a", 64)}
		})
		c.Proxy = &spec.Proxy{HTTP: url}
		if problems := spec.CheckEncrypted(c, []string{"proxy.http"}); refused != (len(problems) == 1) {
			t.Errorf("%s: got %v", url, problems)
		}
	}
}

func TestNoMessageQuotesASecretSetting(t *testing.T) {
	for _, cluster := range spectest.Canaries(t) {
		quoted := map[string]bool{}
		for _, l := range everyLeaf() {
			for _, wrong := range []string{"canary", "canary: \n[", "ftp://a:canary@b/%zz", "/etc/kubernetes/pki/../canary", "system:canary"} {
				if !l.secret || quoted[l.declared] {
					continue
				}
				stated := false
				tree := visit(treeOf(t, cluster), l.keys, func(any) any { stated = true; return wrong })
				if !stated {
					break
				}
				loaded, err := spec.Load(jsonOf(t, tree))
				if said := fmt.Sprint(err); canaries.MatchString(said) || err == nil && canaries.MatchString(fmt.Sprint(loaded.Warnings())) {
					quoted[l.declared] = true
					t.Errorf("%s: %s", l.declared, said)
				}
			}
		}
	}
}

func TestRedactedLeavesNoCanary(t *testing.T) {
	for name, cluster := range spectest.Canaries(t) {
		redacted, err := cluster.Redacted()
		must.Succeed(t, err)
		if text := jsonOf(t, redacted); canaries.Match(text) {
			t.Errorf("%s: got %s", name, text)
		}
	}
}

// A URL that is public has to refuse a credential, encrypted or not.
func TestASettingThatCanHoldACredentialIsSecretOrRefusesOne(t *testing.T) {
	suspect := regexp.MustCompile(`(URL|Issuer|AlsoAccept|Repository|Mirror|Server|User|Username|Password|Token|Kubeconfig)$`)
	for _, l := range everyLeaf() {
		// vSphere's own URL of a datastore has no host.
		if l.secret || !suspect.MatchString(l.declared) || l.declared == "StorageClass.DatastoreURL" {
			continue
		}
		for _, url := range []string{"https://a:canary@example.test/a", "https://example.test/a?signature=canary"} {
			tree := treeOf(t, spectest.Cluster(t)).(map[string]any)
			var setting map[string]any
			must.Succeed(t, json.Unmarshal(l.alone(t, url), &setting))
			tree[l.keys[0]] = setting[l.keys[0]]
			_, err := spec.Load(jsonOf(t, tree))
			last := slices.DeleteFunc(slices.Clone(l.keys), func(key string) bool { return key == "" })
			if said := fmt.Sprint(err); len(l.keys) <= 3 && (!strings.Contains(said, strings.Join(last, ".")) || canaries.MatchString(said)) {
				t.Errorf("%q with %s: got %s", l.keys, url, said)
			}
		}
	}
}

func TestRedactedKeepsNoTextAndLeavesTheOriginal(t *testing.T) {
	const hidden = "hidden"
	c := spectest.Cluster(t, spectest.Pool("general", func(p *spec.WorkerPool) {
		p.Files, p.Kubelet.Args = []spec.File{{Path: "/etc/shown", Content: hidden}}, map[string]spec.Text{"v": hidden}
	}))
	c.PreKubeadmCommands, c.Proxy, c.CSI = []spec.Text{hidden}, &spec.Proxy{HTTP: "http://a:" + hidden + "@proxy"}, &spec.CSI{}
	c.CSI.Password, c.ControlPlane.Etcd.Args = hidden, map[string]spec.Text{"token": hidden}
	c.Addons = map[string]spec.Addon{"a": {Manifest: hidden}, "b": {Chart: &spec.Chart{Values: spec.Values{hidden: hidden}}}}
	redacted, err := c.Redacted()
	must.Succeed(t, err)
	text, err := json.Marshal(redacted)
	must.Succeed(t, err)
	if strings.Contains(string(text), hidden) || !strings.Contains(string(text), "/etc/shown") || c.Addons["a"].Manifest != hidden {
		t.Errorf("got %s", text)
	}
}
