package inventory

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/provider/wire"
)

// surveyLeaving is for a release that the plugin will uninstall. Helm goes by the objects and hooks in its last record.
func (s *survey) surveyLeaving(ctx context.Context, stored wire.StoredRelease, podNetwork bool) error {
	s.Due = true
	revisions, err := s.revisions(ctx, stored.Release, "")
	if err != nil {
		return err
	}
	if len(revisions) == 0 {
		s.early = append(s.early, s.writePlaceholder(stored, helm.Uninstalled))
		return nil
	}
	last := revisions[len(revisions)-1]
	s.final.Releases = append(s.final.Releases, releaseEntry{stored.Release, podNetwork, last.UID})
	objects, err := objectsOf(revisions)
	if err != nil {
		return err
	}
	deleted, err := s.keepWhatStays(ctx, stored.Release, objects)
	if err != nil {
		return err
	}
	webhooks, err := s.danglingWebhooks(ctx, deleted)
	if err != nil {
		return err
	}
	for _, live := range webhooks {
		objects = slices.DeleteFunc(objects, func(listed unstructured.Unstructured) bool { return Identify(&listed) == Identify(live) })
		objects = append(objects, nameOnly(live))
	}
	// The user has accepted the loss of a pod network by name, and Calico's operator must be gone last.
	runsHooks := podNetwork || cni.IsPreset(stored.Namespace, stored.Name)
	if !runsHooks {
		if err := s.noteDeleteHooks(stored.Release, last); err != nil {
			return err
		}
	}
	s.early = append(s.early, s.rewrite(last, func(record helm.Record) error {
		if !runsHooks {
			if _, err := record.RemoveDeleteHooks(); err != nil {
				return err
			}
		}
		return record.SetObjects(objects)
	}))
	// This follows the record, since an object that a release has marked and does not list would stay.
	for _, live := range webhooks {
		s.early = append(s.early, s.handOver(live, stored.Release))
	}
	return nil
}

// noteDeleteHooks puts the hooks that are not run into the plan. One may delete anything, as Longhorn's does with every volume.
func (s *survey) noteDeleteHooks(release wire.Release, last revision) error {
	record, err := helm.Unpack(last.Data["release"])
	if err != nil {
		return last.unreadable(err)
	}
	hasHooks, err := record.RemoveDeleteHooks()
	if err != nil {
		return last.unreadable(err)
	}
	if hasHooks {
		s.note("what the delete hooks of "+release.String()+" would remove", "they are not run, since they may remove data")
	}
	return nil
}

// surveyOrphan is for a release that is neither wanted nor in state, so that the plugin will never uninstall it. No hook runs.
func (s *survey) surveyOrphan(ctx context.Context, entry releaseEntry) error {
	revisions, err := s.revisions(ctx, entry.Release, "")
	if err != nil || !entry.owns(revisions) {
		return err
	}
	s.note("Helm release "+entry.String(), "")
	s.interim.Releases = append(s.interim.Releases, entry)
	objects, err := objectsOf(revisions)
	if err != nil {
		return err
	}
	deleted, err := s.keepWhatStays(ctx, entry.Release, objects)
	if err != nil {
		return err
	}
	webhooks, err := s.danglingWebhooks(ctx, deleted)
	if err != nil {
		return err
	}
	if err := s.noteDeleteHooks(entry.Release, revisions[len(revisions)-1]); err != nil {
		return err
	}
	// A webhook could refuse the deletions, and its controller may register it again until that has gone. The Services go last,
	// since another attempt finds the webhooks by them.
	services := slices.DeleteFunc(slices.Clone(deleted), func(live *unstructured.Unstructured) bool { return !isService(live) })
	for _, live := range slices.Concat(webhooks, slices.DeleteFunc(deleted, isService), webhooks, services) {
		s.early = append(s.early, s.deletion(live))
	}
	// The record by which the release is known as the stack's goes last.
	proof := slices.IndexFunc(revisions, func(r revision) bool { return entry.owns([]revision{r}) })
	for _, r := range slices.Concat(revisions[proof+1:], revisions[:proof+1]) {
		s.early = append(s.early, func(ctx context.Context) error {
			return ignoreNotFound(s.API.CoreV1().Secrets(r.Namespace).Delete(ctx, r.Name, metav1.DeleteOptions{}))
		})
	}
	return nil
}

// keepWhatStays annotates those objects of a leaving release that stay, and returns the others as the cluster has them.
func (s *survey) keepWhatStays(
	ctx context.Context, release wire.Release, objects []unstructured.Unstructured,
) (deleted []*unstructured.Unstructured, err error) {
	for i := range objects {
		object, err := s.locate(Identify(&objects[i]), release.Namespace)
		if err != nil {
			return nil, err
		}
		live, err := s.get(ctx, object)
		if err != nil {
			return nil, err
		}
		stays := s.reasonToKeep(object)
		switch _, served := s.kinds.served[kindOf(object)]; {
		// Helm would fail on it.
		case !served:
			stays = "its kind is gone"
		case helm.IsKept(&objects[i]) || live != nil && helm.IsKept(live):
			stays = cmp.Or(stays, annotatedToStay)
		case live != nil && !belongsTo(release, live):
			stays = cmp.Or(stays, "it is no longer the release's")
		}
		if stays != "" {
			helm.Keep(&objects[i])
		}
		switch {
		case live == nil:
		case stays != "":
			s.note(object.String(), stays)
		default:
			// Deleting it is an order to its operator, so the plan names it.
			if isCustom(object) {
				s.note(object.String(), "")
			}
			steps, err := s.protectData(ctx, live)
			if err != nil {
				return nil, err
			}
			s.early, deleted = append(s.early, steps...), append(deleted, live)
		}
	}
	return deleted, nil
}
