package spec

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

const object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\n"

// repeating is YAML whose aliases add about that many KiB.
func repeating(kibibytes int) string {
	return "a: &a " + strings.Repeat("x", 1023) + "\nb: [" + strings.Repeat("*a,", kibibytes) + "]\n"
}

func TestYAMLInsideASettingIsBounded(t *testing.T) {
	addon := func(name, rest string) string {
		return name + ": {manifest: " + strconv.Quote(fmt.Sprintf(object, name)+rest) + "}"
	}
	doubling := "l0: &l0 [x]\n"
	for i := range 90 {
		doubling += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
	}
	deep := `{"a":` + strings.Repeat("[", 9000) + strings.Repeat("]", 9000) + "}"
	const manifest, aliases, nested = "addons.a.manifest", "aliases that add more than the limit of 1 MiB", "more than 100 levels"
	expectEach(t, []mistakeCase{
		{"addons: {" + addon("a", repeating(100_000)) + "}", manifest, aliases},
		{"addons: {" + addon("a", doubling) + "}", manifest, aliases},
		{"addons: {" + addon("a", "a: &a [*a]") + "}", manifest, aliases},
		{"addons: {" + addon("a", repeating(600)+"---\n"+fmt.Sprintf(object, "b")+repeating(600)) + "}", manifest, aliases},
		{"addons: {" + addon("a", repeating(600)) + ", " + addon("b", repeating(600)) + "}", "addons", "together"},
		{"addons: {" + addon("a", "data: "+deep) + "}", manifest, nested},
		{"addons: {a: {manifest: '" + deep + "'}}", manifest, nested},
		{"addons: {a: {manifest: " + strconv.Quote("{}\n"+repeating(100_000)) + "}}", manifest, "not a mapping"},
		{"cni: {cilium: {values: '" + deep + "'}}", "cni.cilium.values", nested},
		{"controlPlane: {audit: {policy: '" + deep + "'}}", "controlPlane.audit.policy", nested},
		{"endpoint: null, controlPlane: {external: {kubeconfig: " + strconv.Quote(repeating(100_000)) + "}}", ExternalField + ".kubeconfig", aliases},
	})
	expectAccepted(t, "addons: {"+addon("a", repeating(900))+"}")
	if _, err := (Addon{Manifest: Text(fmt.Sprintf(object, "a") + repeating(100_000))}).Objects(); err == nil {
		t.Error("Objects has no bound")
	}
}

func FuzzManifest(f *testing.F) {
	for _, seed := range []string{fmt.Sprintf(object, "a") + repeating(2), "# a\n---\n{}{}\n--- b", "a: &a {<<: *a}", "[[\"]\"]]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := Addon{Manifest: Text(text)}.Objects()
		if err != nil && problemOf("", err).Remedy == "" {
			t.Errorf("no remedy in %v", err)
		}
		for _, o := range objects {
			if o.GetName() == "" {
				t.Errorf("accepted %v", o)
			}
		}
	})
}
