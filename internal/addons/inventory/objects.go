package inventory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/provider/wire"
)

// pluginManager starts the name under which the Kubernetes plugin writes.
const pluginManager = "pulumi-kubernetes"

const (
	wasThereBefore  = "it was there before the stack applied it"
	annotatedToStay = "it is annotated " + helm.PolicyAnnotation + ": " + helm.KeepPolicy
)

type objectEntry struct {
	wire.Object
	// Preexisting says that the object was there before the stack applied it.
	Preexisting bool `json:"preexisting,omitempty"`
}

// Role is a binding's, and empty for any other object.
func Role(object *unstructured.Unstructured) string {
	role, _, _ := unstructured.NestedStringMap(object.Object, "roleRef")
	if role == nil || object.GroupVersionKind().Group != rbacv1.GroupName {
		return ""
	}
	return role["kind"] + "/" + role["name"]
}

func (s *survey) surveyObjects(ctx context.Context, contents wire.Contents, entries []objectEntry) error {
	// known has the objects of the listing, and stored those in state.
	known, stored := map[wire.Object]*objectEntry{}, map[wire.Object]bool{}
	for _, entry := range entries {
		object, err := s.locate(entry.Object, s.Namespace)
		if err != nil {
			return err
		}
		known[object] = &objectEntry{object, entry.Preexisting}
	}
	for _, written := range contents.StoredObjects {
		object, err := s.locate(written, s.Namespace)
		if err != nil {
			return err
		}
		stored[object] = true
	}
	for _, wanted := range contents.Objects {
		object, err := s.locate(wanted.Object, s.Namespace)
		if err == nil && contents.Recovering {
			err = s.refuseDowngrade(ctx, object, wanted.Images)
		}
		if err == nil {
			// The lost state had it, if the cluster has. The listing may be from before there was one.
			s.Due = s.Due || contents.Recovering && known[object] == nil
			err = s.surveyWanted(ctx, object, wanted.Role, known[object], stored[object] || contents.Recovering)
		}
		if err != nil {
			return err
		}
		s.wanted[object] = true
	}

	former := maps.Clone(stored)
	for object := range known {
		former[object] = true
	}
	for _, object := range slices.SortedFunc(maps.Keys(former), compare) {
		if s.wanted[object] {
			continue
		}
		if contents.RemovesNothing() {
			s.Due = s.Due || known[object] == nil
			s.final.Objects = append(s.final.Objects, *cmp.Or(known[object], &objectEntry{Object: object}))
			continue
		}
		if err := s.surveyUnwanted(ctx, object, known[object], stored[object]); err != nil {
			return err
		}
	}
	return nil
}

func compare(a, b wire.Object) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Group, b.Group))
}

func (s *survey) surveyWanted(ctx context.Context, object wire.Object, role string, known *objectEntry, stored bool) error {
	if HoldsData(object) != "" {
		return nil
	}
	if known != nil && stored && role == "" {
		s.final.Objects = append(s.final.Objects, *known)
		return nil
	}
	live, err := s.get(ctx, object)
	if err != nil {
		return err
	}
	entry := objectEntry{object, isPreexisting(live, known, stored)}
	s.final.Objects = append(s.final.Objects, entry)
	// A later update can go by state. A destroy has only the listing in the cluster.
	if (known == nil || *known != entry) && (!stored || s.External) {
		s.Due = true
	}
	if live != nil && Role(live) != role && !entry.Preexisting && foreignReason(live) == "" {
		s.Due, s.early = true, append(s.early, s.deletion(live))
	}
	return nil
}

func (s *survey) surveyUnwanted(ctx context.Context, object wire.Object, known *objectEntry, stored bool) error {
	live, err := s.get(ctx, object)
	if err != nil || live == nil {
		return err
	}
	stays := cmp.Or(HoldsData(object), foreignReason(live))
	if isPreexisting(live, known, stored) {
		stays = cmp.Or(HoldsData(object), wasThereBefore)
	}
	switch {
	case stays == "":
		s.note(object.String(), "")
		s.interim.Objects = append(s.interim.Objects, objectEntry{Object: object})
		steps, err := s.protectData(ctx, live)
		s.late = append(append(s.late, steps...), s.deletion(live))
		return err
	case stored:
		s.note(object.String(), stays)
		// The update may be killed before state has dropped it.
		s.final.Objects = append(s.final.Objects, objectEntry{object, true})
	}
	return nil
}

func isPreexisting(live *unstructured.Unstructured, known *objectEntry, stored bool) bool {
	switch {
	case live == nil:
		return false
	case known != nil:
		return known.Preexisting
	case stored:
		return wasMadeByAnother(live)
	}
	return true
}

// wasMadeByAnother judges an object that was applied with no entry in the listing, by who has written to it and when.
func wasMadeByAnother(live *unstructured.Unstructured) bool {
	var atCreation, pluginAtCreation bool
	for _, writer := range live.GetManagedFields() {
		if writer.Manager == "kubeadm" || writer.Manager == "kube-apiserver" && writer.Subresource == "" {
			return true
		}
		// The controllers answer within the second.
		if writer.Subresource != "" || writer.Manager == "kube-controller-manager" || writer.Time == nil ||
			writer.Time.After(live.GetCreationTimestamp().Time) {
			continue
		}
		atCreation, pluginAtCreation = true, pluginAtCreation || isPlugin(writer)
	}
	return atCreation && !pluginAtCreation
}

func isPlugin(writer metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(writer.Manager, pluginManager)
}

// foreignReason says why an object is not the stack's to delete, though it was absent when the stack asked for it.
func foreignReason(live *unstructured.Unstructured) string {
	object, writers := Identify(live), live.GetManagedFields()
	switch release := live.GetAnnotations()[helm.NameAnnotation]; {
	case helm.IsKept(live):
		return annotatedToStay
	case release != "":
		return "it belongs to the Helm release " + release
	case metav1.GetControllerOf(live) != nil:
		return "it belongs to a " + metav1.GetControllerOf(live).Kind
	case object.Group == "" &&
		(object.Kind == "ServiceAccount" && object.Name == "default" || object.Kind == "ConfigMap" && object.Name == "kube-root-ca.crt"):
		return "Kubernetes makes it in every namespace"
	// An object with no field but its name has no writers.
	case len(writers) > 0 && !slices.ContainsFunc(writers, isPlugin):
		return "none of its fields is the stack's"
	}
	return ""
}
