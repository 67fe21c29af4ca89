package stackfile

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

func reference(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// A topic with a page of its own has its keys there, and the reference must lead to it.
func TestReferenceNamesEveryKey(t *testing.T) {
	text := reference(t)
	for _, page := range []string{"vsphere.md", "images.md", "networks.md", "failure-domains.md", "cloud.md", "restricted.md", "hardening.md", "addons.md", "pod-network.md"} {
		data, err := os.ReadFile("../../../docs/" + page)
		if err != nil || !strings.Contains(reference(t), "]("+page) {
			t.Errorf("%s is missing, or the reference has no link to it", page)
		}
		text += string(data)
	}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(typ.Elem())
		case reflect.Struct:
			for _, field := range reflect.VisibleFields(typ) {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if key == "" {
					continue
				}
				if !regexp.MustCompile("[`.]" + key + "[`.]").MatchString(text) {
					t.Errorf("%s of %s is not documented", key, typ)
				}
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[spec.Cluster]())
}

func TestReferenceExamplesAreValid(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(reference(t), -1)
	stack := blocks[0][1]
	if r := valid(t, stack); len(r.Warnings) > 0 {
		t.Errorf("got %q", r.Warnings)
	}
	// The other examples are worker pools for that stack.
	head, _, _ := strings.Cut(stack, "    workerPools:")
	for _, block := range blocks[1:] {
		if r := valid(t, head+"    "+strings.ReplaceAll(block[1], "\n", "\n    ")); len(r.Cluster.WorkerPools) == 0 {
			t.Errorf("no pool in %s", block[1])
		}
	}
}
