package inventory

import (
	"bytes"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/provider/wire"
)

var (
	claimKind       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	volumeKind      = schema.GroupKind{Kind: "PersistentVolume"}
	namespaceKind   = schema.GroupKind{Kind: "Namespace"}
	definitionKind  = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	podKind         = schema.GroupKind{Kind: "Pod"}
	statefulSetKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}
)

const (
	mayHoldData  = "it may hold data"
	retainVolume = `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`
)

var dataKinds = map[schema.GroupKind]string{
	namespaceKind:  "deleting it would take all that is in it",
	volumeKind:     mayHoldData,
	claimKind:      mayHoldData,
	definitionKind: "deleting it would take every object of its kind",
}

// HoldsData says why no object of this one's kind is ever deleted. It is empty for other kinds.
func HoldsData(object wire.Object) string { return dataKinds[kindOf(object)] }

// protectData notes what holds data and would go with an object that is to be deleted. It returns the steps that keep the
// garbage collector from that.
func (s *survey) protectData(ctx context.Context, deleted *unstructured.Unstructured) (steps []step, err error) {
	object := Identify(deleted)
	var set appsv1.StatefulSet
	if kindOf(object) == statefulSetKind {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(deleted.Object, &set); err != nil {
			return nil, err
		}
		steps = s.retainClaims(deleted)
	}
	kinds := []schema.GroupKind{claimKind}
	// Only an object with no namespace can own these.
	if isCustom(object) && object.Namespace == "" {
		kinds = append(kinds, volumeKind, namespaceKind, definitionKind)
	}
	for _, kind := range kinds {
		candidates, err := s.list(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, data := range candidates {
			if object.Namespace != "" && data.GetNamespace() != object.Namespace {
				continue
			}
			detach, err := s.detach(ctx, data, deleted)
			if err != nil {
				return nil, err
			}
			owned := len(detach) > 0
			// An operator may make itself the owner again before it has gone, or delete the claim itself.
			if volume := volumeOf(data); volume != "" && isCustom(object) && (owned || isNamedAfter(data, deleted)) {
				steps = append(steps, s.patch(wire.Object{Kind: volumeKind.Kind, Name: volume}, retainVolume))
				if !owned {
					s.note(wire.Object{Kind: volumeKind.Kind, Name: volume}.String(), "an operator may delete its claim, "+data.GetName())
				}
			}
			if owned || isClaimOf(&set, data) {
				s.note(Identify(data).String(), dataKinds[kind])
			}
			steps = append(steps, detach...)
		}
	}
	return steps, nil
}

// volumeOf is empty but for a bound claim. A pod's own volumes are ephemeral.
func volumeOf(claim *unstructured.Unstructured) string {
	if slices.ContainsFunc(claim.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Kind == podKind.Kind }) {
		return ""
	}
	volume, _, _ := unstructured.NestedString(claim.Object, "spec", "volumeName")
	return volume
}

// isNamedAfter tells whether an operator could find a claim from its custom resource without owning it: by the
// resource's name or UID in the claim's name, labels or annotations, or by the claim's name in the resource.
func isNamedAfter(claim, resource *unstructured.Unstructured) bool {
	texts := slices.Concat([]string{claim.GetName()},
		slices.Collect(maps.Values(claim.GetLabels())), slices.Collect(maps.Values(claim.GetAnnotations())))
	mentionsResource := slices.ContainsFunc(texts, func(text string) bool {
		return hasWord(text, resource.GetName()) || hasWord(text, string(resource.GetUID()))
	})
	whole, _ := resource.MarshalJSON()
	return mentionsResource || bytes.Contains(whole, []byte(strconv.Quote(claim.GetName())))
}

var wordBreak = regexp.MustCompile(`[^a-zA-Z0-9]+`)

// hasWord finds db in data-db-0, and not in dbus.
func hasWord(text, word string) bool {
	spaced := func(s string) string { return " " + wordBreak.ReplaceAllString(s, " ") + " " }
	return word != "" && strings.Contains(spaced(text), spaced(word))
}

// detach returns the steps that take from data each owner that is deleted, or would go with it.
func (s *survey) detach(ctx context.Context, data, deleted *unstructured.Unstructured) (steps []step, err error) {
	var kept []metav1.OwnerReference
	for _, reference := range data.GetOwnerReferences() {
		goes, err := s.leadsTo(ctx, reference, data.GetNamespace(), deleted, nil)
		if err != nil {
			return nil, err
		}
		if !goes {
			kept = append(kept, reference)
		} else if owner := s.owners[reference.UID]; owner != nil {
			steps = append(steps, s.retainClaims(owner)...)
		}
	}
	if len(kept) == len(data.GetOwnerReferences()) {
		return nil, nil
	}
	return append(steps, func(ctx context.Context) error {
		changed := data.DeepCopy()
		changed.SetOwnerReferences(kept)
		_, err := s.client(Identify(data)).Update(ctx, changed, metav1.UpdateOptions{})
		return ignoreNotFound(err)
	}), nil
}

// leadsTo tells whether an owner is the deleted object, or is owned by it through any number of others.
func (s *survey) leadsTo(
	ctx context.Context, reference metav1.OwnerReference, namespace string, deleted *unstructured.Unstructured, visited []types.UID,
) (bool, error) {
	kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
	switch {
	// A pod's own volumes are ephemeral.
	case kind == podKind:
		return false, nil
	case reference.UID == deleted.GetUID():
		return true, nil
	// Only operators own a claim through other objects.
	case !isCustom(Identify(deleted)) || slices.Contains(visited, reference.UID):
		return false, nil
	}
	owner, known := s.owners[reference.UID]
	if !known {
		object, err := s.locate(wire.Object{Group: kind.Group, Kind: kind.Kind, Name: reference.Name}, namespace)
		if err == nil {
			owner, err = s.get(ctx, object)
		}
		if err != nil {
			return false, err
		}
		s.owners[reference.UID] = owner
	}
	if owner == nil {
		return false, nil
	}
	for _, next := range owner.GetOwnerReferences() {
		if found, err := s.leadsTo(ctx, next, namespace, deleted, append(visited, reference.UID)); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// retainClaims keeps a StatefulSet's controller from making it the owner of its claims again.
func (s *survey) retainClaims(owner *unstructured.Unstructured) []step {
	policy, _, _ := unstructured.NestedString(owner.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	if kindOf(Identify(owner)) != statefulSetKind || policy != string(appsv1.DeletePersistentVolumeClaimRetentionPolicyType) {
		return nil
	}
	return []step{s.patch(Identify(owner), `{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain"}}}`)}
}

var ordinal = regexp.MustCompile(`-\d+$`)

func isClaimOf(set *appsv1.StatefulSet, claim *unstructured.Unstructured) bool {
	for _, template := range set.Spec.VolumeClaimTemplates {
		if ordinal.ReplaceAllString(claim.GetName(), "") == template.Name+"-"+set.Name {
			return true
		}
	}
	return false
}

func (s *survey) patch(object wire.Object, merge string) step {
	return func(ctx context.Context) error {
		_, err := s.client(object).Patch(ctx, object.Name, types.MergePatchType, []byte(merge), metav1.PatchOptions{})
		return ignoreNotFound(err)
	}
}
