package kit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/testutil/must"
)

func kitWith(cluster string) Kit {
	return Kit{
		Cluster: "prod", Identity: pki.Identity{ID: "id", SecretsKey: []byte{1, 2}}, Generation: 7,
		Settings: Settings{Project: "slipway", Stack: "prod", Config: map[string]json.RawMessage{
			ClusterKey: json.RawMessage(cluster), "vsphere:password": json.RawMessage(`{"secure":"hunter2"}`),
		}},
	}
}

func put(t *testing.T, path, content string) {
	t.Helper()
	must.Succeed(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must.Succeed(t, os.WriteFile(path, []byte(content), 0o600))
}

func TestAKitBringsItsChartsToAnEmptyDirectory(t *testing.T) {
	above := t.TempDir()
	root := filepath.Join(above, "project")
	put(t, filepath.Join(root, "charts/web/templates/a.yaml"), "a")
	put(t, filepath.Join(root, "charts/web/.git/config"), "left out")
	put(t, filepath.Join(root, "remote"), "left out")
	put(t, filepath.Join(above, "shared.tgz"), "packed")
	must.Succeed(t, os.Symlink(filepath.Join(above, "shared.tgz"), filepath.Join(root, "charts/web/linked.tgz")))
	made, err := kitWith(`{"cni": {"chart": {"name": {"secure": "../shared.tgz"}}}, "addons": {"web": {"chart": {"name": "./charts/web"}},
		"gone": {"chart": {"name": "./gone"}}, "far": {"chart": {"name": "remote", "repository": "https://charts.example"}}}}`).WithFiles(root)
	must.Succeed(t, err)
	data, err := made.Encode()
	must.Succeed(t, err)
	read, err := Decode(data)
	must.Succeed(t, err)
	if !reflect.DeepEqual(read, made) || !slices.Equal(read.Missing, []string{"./gone"}) {
		t.Fatalf("read %+v\nmade %+v", read, made)
	}

	empty := t.TempDir()
	written, err := WriteFiles(empty, read.Files)
	must.Succeed(t, err)
	if want := []string{"charts/web/linked.tgz", "charts/web/templates/a.yaml", "recovered-charts/1-shared.tgz"}; !slices.Equal(written, want) {
		t.Errorf("wrote %v, want %v", written, want)
	}
	if content, _ := os.ReadFile(filepath.Join(empty, "recovered-charts/1-shared.tgz")); string(content) != "packed" {
		t.Errorf("the chart from outside has %q", content)
	}
	if cluster := string(read.Settings.Config[ClusterKey]); !strings.Contains(cluster, `{"secure":"./recovered-charts/1-shared.tgz"}`) {
		t.Errorf("the settings do not follow the chart: %s", cluster)
	}
	if again, err := WriteFiles(empty, read.Files); err != nil || len(again) > 0 {
		t.Errorf("the second time wrote %v, with %v", again, err)
	}
}

func TestTextsAreAsAProgramGetsThem(t *testing.T) {
	texts, err := kitWith(`{"n": 1.10, "a": [{"secure": "x"}], "values": {"secure": true}}`).Settings.Texts()
	must.Succeed(t, err)
	if texts["vsphere:password"] != "hunter2" || texts[ClusterKey] != `{"a":["x"],"n":1.10,"values":{"secure":true}}` {
		t.Errorf("got %v", texts)
	}
}

func TestChartsHaveALimit(t *testing.T) {
	root := t.TempDir()
	put(t, filepath.Join(root, "big.tgz"), "")
	must.Succeed(t, os.Truncate(filepath.Join(root, "big.tgz"), maxChartBytes+1))
	_, err := kitWith(`{"addons": {"a": {"chart": {"name": "big.tgz"}}}}`).WithFiles(root)
	must.Fail(t, err, "big.tgz", "32 MiB")
}

func TestNoFileIsWrittenIfOneDiffersOrLeadsOutside(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	put(t, filepath.Join(dir, "mine"), "edited")
	must.Succeed(t, os.Symlink(outside, filepath.Join(dir, "link")))
	for path, want := range map[string]string{"mine": "differs", "link/file": "cannot go here"} {
		_, err := WriteFiles(dir, []File{{Path: "first"}, {Path: path, Content: []byte("saved")}})
		must.Fail(t, err, path, want)
	}
	here, _ := os.ReadDir(dir)
	there, _ := os.ReadDir(outside)
	if mine, _ := os.ReadFile(filepath.Join(dir, "mine")); len(here) != 2 || len(there) > 0 || string(mine) != "edited" {
		t.Errorf("got %v, %v and %q", here, there, mine)
	}
}

func TestDecodeRefusesWhatIsUnsafe(t *testing.T) {
	for _, path := range []string{"", ".", "../a", "/etc/a", "a/../../b", `a\b`, ".git/hooks/post-checkout", "a/.GIT/config", "main.go", "Pulumi.yaml"} {
		k := kitWith("{}")
		k.Files = []File{{Path: path}}
		data, err := k.Encode()
		must.Succeed(t, err)
		_, err = Decode(data)
		must.Fail(t, err, fmt.Sprintf("%q", path))
	}
	_, err := Decode([]byte(`{"cluster": "a", "identity": {"id": "b"}, "settings": {"stack": "../x"}}`))
	must.Fail(t, err, "Pulumi does not allow")
	_, err = Decode([]byte(`{"cluster": "a", "identity": {"id": "b", "secretsKey": "hunter2!"}}`))
	must.Fail(t, err, "damaged")
	if strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"cluster": "a", "identity": {"id": "b"}, "files": [{"path": "a/b"}], "settings": {"config": {"a:b": {"secure": "c"}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		k, err := Decode(data)
		if err != nil {
			return
		}
		if slices.ContainsFunc(k.Files, func(file File) bool { return !filepath.IsLocal(file.Path) }) {
			t.Errorf("got %v", k.Files)
		}
		_, err = k.Settings.Texts()
		must.Succeed(t, err)
	})
}
