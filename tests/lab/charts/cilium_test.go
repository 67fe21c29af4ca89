package charts

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/tests/lab/internal/tools"
)

func TestCiliumsChartJoinsARunningServerWithOnlyItsDefaultsChanged(t *testing.T) {
	const chart = "{apiVersion: v2, name: cilium, version: 1.2.3, kubeVersion: '>= 1.21.0-0'}"
	source, dir := t.TempDir(), filepath.Join(t.TempDir(), "cilium")
	check(t, os.CopyFS(filepath.Join(source, "install/kubernetes/cilium"), fstest.MapFS{
		"Chart.yaml":  {Data: []byte(chart)},
		"values.yaml": {Data: []byte("useDigest: true\nadd:\n  - SYS_MODULE\n  - NET_ADMIN\n")},
	}))
	get := serve(t, dir)
	check(t, WriteCilium(dir, []tools.Cilium{{Source: source}}))

	var listing index
	check(t, yaml.Unmarshal(get("https://helm.cilium.io/index.yaml"), &listing))
	entries := listing.Entries["cilium"]
	if len(entries) != 1 || entries[0].Version != "1.2.3" {
		t.Fatalf("the index has %v", entries)
	}
	archive := get("https://helm.cilium.io/" + entries[0].URLs[0])
	for name, want := range map[string]string{"Chart.yaml": chart, "values.yaml": "useDigest: false\nadd:\n  \n  - NET_ADMIN\n"} {
		if got := string(fileIn(t, archive, "cilium/"+name)); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
