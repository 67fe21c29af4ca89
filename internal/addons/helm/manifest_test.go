package helm

import (
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

const manifest = `---
# Source: shop/templates/empty.yaml
---
# Source: shop/templates/list.yaml
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, annotations: {helm.sh/resource-policy: " Keep"}}
data: {text: "it's\n---\nyes", flag: "on"}
size: 9007199254740993
`

func TestAManifestSurvivesBeingRewritten(t *testing.T) {
	objects, err := Objects(manifest)
	must.Succeed(t, err)
	text, err := Render(objects)
	must.Succeed(t, err)
	objects, err = Objects(text)
	if err != nil || len(objects) != 2 {
		t.Fatalf("got %v, %v", objects, err)
	}
	data := objects[1].Object["data"].(map[string]any)
	if IsKept(&objects[0]) || !IsKept(&objects[1]) || data["text"] != "it's\n---\nyes" || data["flag"] != "on" ||
		objects[1].Object["size"] != int64(9007199254740993) {
		t.Errorf("got %v", objects)
	}
}

func FuzzObjects(f *testing.F) {
	f.Add(manifest)
	f.Add("kind: List\nitems: [1]")
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := Objects(text)
		if err != nil {
			return
		}
		for i := range objects {
			Keep(&objects[i])
		}
		_, err = Render(objects)
		must.Succeed(t, err)
	})
}
