package spec

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Addon is a Helm chart or a manifest, installed once the nodes serve.
type Addon struct {
	Chart *Chart `json:"chart,omitempty"`
	// Manifest is Kubernetes objects in YAML or JSON.
	Manifest Text `json:"manifest,omitempty" plain:"true"`
	// After names the add-ons that must be ready first.
	After []string `json:"after,omitempty" plain:"true"`
}

// Objects parses the manifest. Its error quotes none of it, since it may hold Secrets.
func (a Addon) Objects() ([]unstructured.Unstructured, error) {
	if _, err := a.measure(); err != nil {
		return nil, err
	}
	return a.parse()
}

func notAMapping(document int) error {
	return mistake(fmt.Sprintf("its document %d is not a mapping in YAML or JSON", document), "give the objects' text, indented under manifest: |, and not a path or a URL")
}

// measure refuses a manifest that is not safe to parse. It takes the documents apart as the parser does.
func (a Addon) measure() (total Extent, err error) {
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(string(a.Manifest))))
	for n := 1; ; n++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return total, total.check()
		}
		extent, ok := measureText(document)
		if err != nil || !ok {
			return total, notAMapping(n)
		}
		total = total.beside(extent)
	}
}

func (a Addon) parse() (objects []unstructured.Unstructured, err error) {
	documents := yaml.NewYAMLOrJSONDecoder(strings.NewReader(string(a.Manifest)), 4096)
	for n := 1; ; n++ {
		var object unstructured.Unstructured
		switch err := documents.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, notAMapping(n)
		case len(object.Object) == 0:
			continue
		case object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "":
			return nil, mistake(fmt.Sprintf("its document %d lacks apiVersion, kind or metadata.name", n), "state all three, and write each item of a List as a document of its own")
		}
		objects = append(objects, object)
	}
}

// Identify names an object, whichever version of its API describes it.
func Identify(object unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String() + "/" + object.GetNamespace() + "/" + object.GetName()
}

// AddonOrder lists the add-ons so that each follows those in its After. It leaves out any that wait for each
// other, or for one that does not exist.
func (c Cluster) AddonOrder() (order []string) {
	for placed := -1; placed != len(order); {
		placed = len(order)
		for _, name := range slices.Sorted(maps.Keys(c.Addons)) {
			waits := slices.ContainsFunc(c.Addons[name].After, func(other string) bool { return !slices.Contains(order, other) })
			if !waits && !slices.Contains(order, name) {
				order = append(order, name)
			}
		}
	}
	return order
}
