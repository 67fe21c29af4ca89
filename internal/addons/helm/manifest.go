package helm

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// The label and annotations by which Helm knows its objects, and those that it must not delete.
const (
	ManagerLabel        = "app.kubernetes.io/managed-by"
	Manager             = "Helm"
	NameAnnotation      = "meta.helm.sh/release-name"
	NamespaceAnnotation = "meta.helm.sh/release-namespace"
	PolicyAnnotation    = "helm.sh/resource-policy"
	KeepPolicy          = "keep"
)

// errManifest quotes none of it, since it may hold Secrets.
var errManifest = errors.New("its manifest is not Kubernetes objects in YAML")

// Objects parses a release's manifest. A List gives its items.
func Objects(manifest string) (objects []unstructured.Unstructured, err error) {
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		var object unstructured.Unstructured
		if err != nil || utilyaml.Unmarshal(document, &object.Object) != nil {
			return nil, errManifest
		}
		switch {
		case object.GetKind() == "":
		case object.IsList():
			err = object.EachListItem(func(item runtime.Object) error {
				objects = append(objects, *item.(*unstructured.Unstructured))
				return nil
			})
		default:
			objects = append(objects, object)
		}
		if err != nil {
			return nil, errManifest
		}
	}
}

// Render reverses Objects.
func Render(objects []unstructured.Unstructured) (string, error) {
	var manifest strings.Builder
	for _, object := range objects {
		document, err := yaml.Marshal(object.Object)
		if err != nil {
			return "", errManifest
		}
		manifest.WriteString("---\n")
		manifest.Write(document)
	}
	return manifest.String(), nil
}

// IsKept tells whether Helm would leave an object alone.
func IsKept(object *unstructured.Unstructured) bool {
	return strings.EqualFold(strings.TrimSpace(object.GetAnnotations()[PolicyAnnotation]), KeepPolicy)
}

// Keep annotates an object so that Helm does not delete it.
func Keep(object *unstructured.Unstructured) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[PolicyAnnotation] = KeepPolicy
	object.SetAnnotations(annotations)
}
