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
	// Chart is a Helm chart. It or Manifest is required.
	Chart *Chart `json:"chart,omitempty"`
	// Manifest is the text of Kubernetes objects in YAML or JSON, not a path or a URL.
	Manifest Text `json:"manifest,omitempty" plain:"true" change:"inPlace"`
	// After names the add-ons that must be ready first. Without it, they are installed side by side.
	After []string `json:"after,omitempty" plain:"true" change:"inPlace"`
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

// maxReleaseName is Helm's limit.
const maxReleaseName = 53

func (k *checker) addons(c Cluster) {
	owners, dangling := map[string]string{}, false
	var manifests Extent
	names := slices.Sorted(maps.Keys(c.Addons))
	for _, name := range names {
		addon, field := c.Addons[name], child("addons", name)
		k.dnsLabel(field, name)
		if len(name) > maxReleaseName {
			k.conflict(field, "is too long a name for a Helm release", "use at most 53 characters")
		}
		for i, other := range addon.After {
			if _, ok := c.Addons[other]; !ok {
				k.fail(k.entry(field+".after", i), quote(other)+" is not an add-on", "name a key of addons")
				dangling = true
			}
		}
		switch {
		case addon.Chart != nil && addon.Manifest != "":
			k.conflict(field, "has both chart and manifest", "make two add-ons of it, one after the other")
		case addon.Chart != nil:
			k.chart(field+".chart", *addon.Chart)
		case addon.Manifest == "" && k.sound(field):
			k.fail(field, "has neither chart nor manifest", "give one")
		case k.sound(field + ".manifest"):
			k.manifest(field+".manifest", addon, owners, &manifests)
		}
	}
	order := c.AddonOrder()
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(order, name) }); i >= 0 && !dangling && k.sound("addons") {
		k.conflict(child("addons", names[i])+".after", "leads to add-ons that wait for each other", "remove one of the entries that form the circle")
	}
}

// manifest adds to the extent of those before it, since one stack file can repeat a manifest in every add-on.
func (k *checker) manifest(field string, addon Addon, owners map[string]string, all *Extent) {
	extent, err := addon.measure()
	if err != nil {
		k.failWith(field, err)
		return
	}
	*all = all.beside(extent)
	if all.Repeated > maxRepeated {
		k.conflict("addons", fmt.Sprintf("has manifests whose aliases together add more than the limit of %d MiB", maxRepeated>>20), "use fewer aliases")
		return
	}
	objects, err := addon.parse()
	if err != nil {
		k.failWith(field, err)
	} else if len(objects) == 0 && addon.Manifest != "" {
		k.fail(field, "holds no object", "give the objects' text, indented under manifest: |")
	}
	for _, object := range objects {
		id := Identify(object)
		if owner, taken := owners[id]; taken {
			k.conflict(field, "repeats "+quote(id)+" of "+owner, "keep one")
		}
		owners[id] = field
	}
}
