package spec

import (
	"maps"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// builtInKinds has the apiVersion of each kind that can be listed in Kubernetes' oldest API groups. The other groups still
// gain kinds, so a cluster may have one that this build does not know.
var builtInKinds = sync.OnceValue(func() map[string]string {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, policyv1.AddToScheme)
	utilruntime.Must(groups.AddToScheme(scheme))
	kinds := map[string]string{}
	for known := range scheme.AllKnownTypes() {
		if scheme.Recognizes(known.GroupVersion().WithKind(known.Kind + "List")) {
			kinds[known.Kind] = known.GroupVersion().String()
		}
	}
	return kinds
})

// builtInKind leaves alone a group with a dot, as that of every custom resource has.
func (k *checker) builtInKind(field string, c GateCondition) {
	if strings.Contains(c.APIVersion, ".") {
		return
	}
	kinds := builtInKinds()
	var served []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if strings.EqualFold(kind, c.Kind) {
			if kinds[kind] != c.APIVersion {
				k.fail(child(field, "apiVersion"), quote(c.APIVersion)+" has no kind "+kind, "write "+kinds[kind]+", or a custom resource's own")
			}
			return
		}
		if kinds[kind] == c.APIVersion {
			served = append(served, kind)
		}
	}
	if len(served) == 0 {
		return
	}
	remedy := "write kind and apiVersion as `kubectl api-resources` lists them"
	if near := Nearest(c.Kind, served); len(near) > 0 {
		remedy = "did you mean " + near[0] + "? If not, " + remedy
	}
	k.fail(child(field, "kind"), quote(c.Kind)+" is not a kind of "+c.APIVersion, remedy)
}
