package inventory

import (
	"context"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/provider/wire"
)

const holdsVolume = "it may hold data"

var holders = map[schema.GroupKind]string{
	{Kind: "Namespace"}:             "deleting it would take all that is in it",
	{Kind: "PersistentVolume"}:      holdsVolume,
	{Kind: "PersistentVolumeClaim"}: holdsVolume,
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: "deleting it would take every object of its kind",
}

// HoldsData says why no object of this one's kind is ever deleted. It is empty for other kinds.
func HoldsData(object wire.Object) string { return holders[kindOf(object)] }

// spareClaims notes the volume claims of an object that is to go, and returns the steps that keep the garbage collector from them.
func (s *survey) spareClaims(ctx context.Context, live *unstructured.Unstructured) (steps []step, err error) {
	owner := Identify(live)
	// A pod's own volumes are ephemeral.
	if kindOf(owner) == (schema.GroupKind{Kind: "Pod"}) {
		return nil, nil
	}
	if s.claims == nil {
		if s.claims, err = s.API.CoreV1().PersistentVolumeClaims("").List(ctx, metav1.ListOptions{}); err != nil {
			return nil, err
		}
	}
	var set appsv1.StatefulSet
	if kindOf(owner) == (schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}) {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &set); err != nil {
			return nil, err
		}
	}
	// Its controller would make it the claims' owner again.
	if policy := set.Spec.PersistentVolumeClaimRetentionPolicy; policy != nil && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		steps = append(steps, s.patch(owner, `{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain"}}}`))
	}
	isOwner := func(reference metav1.OwnerReference) bool { return reference.UID == live.GetUID() }
	for _, claim := range s.claims.Items {
		owned := slices.ContainsFunc(claim.OwnerReferences, isOwner)
		if owned || isClaimOf(&set, claim) {
			s.note(wire.Object{Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name}.String(), holdsVolume)
		}
		if owned {
			steps = append(steps, func(ctx context.Context) error {
				claim.OwnerReferences = slices.DeleteFunc(slices.Clone(claim.OwnerReferences), isOwner)
				_, err := s.API.CoreV1().PersistentVolumeClaims(claim.Namespace).Update(ctx, &claim, metav1.UpdateOptions{})
				return ignoreNotFound(err)
			})
		}
	}
	return steps, nil
}

var ordinal = regexp.MustCompile(`-\d+$`)

func isClaimOf(set *appsv1.StatefulSet, claim corev1.PersistentVolumeClaim) bool {
	return claim.Namespace == set.Namespace && slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
		return ordinal.ReplaceAllString(claim.Name, "") == template.Name+"-"+set.Name
	})
}

func (s *survey) patch(object wire.Object, merge string) step {
	return func(ctx context.Context) error {
		_, err := s.client(object).Patch(ctx, object.Name, types.MergePatchType, []byte(merge), metav1.PatchOptions{})
		return ignoreNotFound(err)
	}
}
