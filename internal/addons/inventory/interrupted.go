package inventory

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/provider/wire"
)

// catchUp returns the steps that add what an interrupted upgrade has applied to the deployed revision. Helm removes only the
// objects and fields that it finds there, so the others would outlast a change that is taken back.
func (s *survey) catchUp(ctx context.Context, release wire.Release, revisions []revision) ([]step, error) {
	last := revisions[len(revisions)-1]
	i := slices.IndexFunc(revisions, func(r revision) bool { return r.status() == helm.Deployed })
	if i < 0 || last.status() != helm.PendingUpgrade {
		return nil, nil
	}
	objects, err := revisions[i].objects()
	if err != nil {
		return nil, err
	}
	coming, err := last.objects()
	if err != nil {
		return nil, err
	}
	for _, next := range coming {
		object, err := s.locate(Identify(&next), release.Namespace)
		if err != nil {
			return nil, err
		}
		live, err := s.get(ctx, object)
		if err != nil {
			return nil, err
		}
		if live == nil || !wasAppliedSince(live, last.CreationTimestamp) {
			continue
		}
		objects = slices.DeleteFunc(objects, func(old unstructured.Unstructured) bool { return Identify(&old) == Identify(&next) })
		objects = append(objects, next)
	}
	return []step{s.setObjects(revisions[i], objects)}, nil
}

// wasAppliedSince knows Helm by the name of the plugin's executable, under which it writes objects.
func wasAppliedSince(live *unstructured.Unstructured, start metav1.Time) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(writer metav1.ManagedFieldsEntry) bool {
		return strings.HasPrefix(writer.Manager, "pulumi-") && writer.Time != nil && !writer.Time.Before(&start)
	})
}
