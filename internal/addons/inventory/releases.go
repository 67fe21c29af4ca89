package inventory

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/provider/wire"
)

// releaseEntry is written before a release is installed, and only if the cluster has none of that name.
type releaseEntry struct {
	wire.Release
	PodNetwork bool `json:"podNetwork,omitempty"`
	// Leaving is the last record of one that the plugin is to uninstall. The entry outlasts it, and must not be taken for a later
	// release of the same name.
	Leaving types.UID `json:"leaving,omitempty"`
}

func (e releaseEntry) owns(revisions []revision) bool {
	if e.Leaving != "" {
		return slices.ContainsFunc(revisions, func(r revision) bool { return r.UID == e.Leaving })
	}
	return slices.ContainsFunc(revisions, revision.wasPulumis)
}

func (s *survey) surveyReleases(ctx context.Context, contents wire.Contents, entries []releaseEntry) error {
	known, stored, seen := map[wire.Release]releaseEntry{}, map[wire.Release]wire.StoredRelease{}, map[wire.Release]bool{}
	for _, entry := range entries {
		known[entry.Release] = entry
	}
	for _, release := range contents.StoredReleases {
		stored[release.Release] = release
	}
	for _, wanted := range contents.Releases {
		seen[wanted.Release] = true
		entry := releaseEntry{Release: wanted.Release, PodNetwork: wanted.PodNetwork}
		s.final.Releases = append(s.final.Releases, entry)
		state, isStored := stored[wanted.Release]
		s.Due = s.Due || known[wanted.Release] != entry && (!isStored || s.External)
		if contents.Recovering {
			// The lost state may be from before there was a listing.
			known[wanted.Release] = entry
		}
		var err error
		if isStored {
			err = s.surveyInstalled(ctx, state)
		} else {
			err = s.surveyComing(ctx, wanted, known)
		}
		if err != nil {
			return err
		}
	}
	for _, release := range contents.StoredReleases {
		if !seen[release.Release] {
			if err := s.surveyLeaving(ctx, release, known[release.Release].PodNetwork); err != nil {
				return err
			}
		}
		seen[release.Release] = true
	}
	for _, entry := range entries {
		var err error
		switch {
		case seen[entry.Release]:
		case contents.RemovesNothing():
			err = s.keepRelease(ctx, contents, entry)
		default:
			err = s.surveyOrphan(ctx, entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) retry(release wire.Release, steps ...step) {
	s.Due, s.Retries, s.early = true, append(s.Retries, release), append(s.early, steps...)
}

// surveyInstalled is for a release that is wanted and in state.
func (s *survey) surveyInstalled(ctx context.Context, stored wire.StoredRelease) error {
	revisions, err := s.revisions(ctx, stored.Release, current)
	if err == nil && len(revisions) == 0 {
		revisions, err = s.revisions(ctx, stored.Release, "")
	}
	if err != nil {
		return err
	}
	if len(revisions) == 0 {
		s.retry(stored.Release, s.writePlaceholder(stored, helm.Failed))
		return nil
	}
	switch last := revisions[len(revisions)-1]; {
	// What is done by hand is no reason to touch it.
	case !last.isPulumis():
	case last.status() != helm.Deployed && last.status() != helm.Failed:
		steps, err := s.catchUp(ctx, stored.Release, revisions)
		if err != nil {
			return err
		}
		s.retry(stored.Release, append(steps, s.fail(last))...)
	// Helm has finished, and state has not heard of it. The settings may have been taken back since.
	case last.number() != stored.Revision || last.status() != stored.Status:
		s.retry(stored.Release)
	}
	return s.guard(ctx, stored.Release, revisions)
}

// surveyComing is for a release that is wanted and not in state.
func (s *survey) surveyComing(ctx context.Context, wanted wire.WantedRelease, known map[wire.Release]releaseEntry) error {
	revisions, err := s.revisions(ctx, wanted.Release, "")
	if err != nil || len(revisions) == 0 {
		return err
	}
	entry, isKnown := known[wanted.Release]
	switch last := revisions[len(revisions)-1]; {
	case !last.isPlaceholder() && (!isKnown || !entry.owns(revisions)):
		s.Problems.Add(wanted.Field,
			fmt.Sprintf("the cluster already has a Helm release %s, which this stack has not installed", wanted.Release),
			"choose another name or namespace, or uninstall that release first")
	case last.status() == helm.Failed:
		s.retry(wanted.Release)
	default:
		s.retry(wanted.Release, s.fail(last))
	}
	return nil
}

// objectsOf returns all that a release may have in the cluster: an upgrade that was cut short leaves some of two revisions.
func objectsOf(revisions []revision) (all []unstructured.Unstructured, err error) {
	seen := map[wire.Object]bool{}
	for _, r := range slices.Backward(revisions) {
		objects, err := r.objects()
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if name := Identify(&object); !seen[name] {
				seen[name], all = true, append(all, object)
			}
		}
		if r.status() == helm.Deployed || r.status() == helm.Uninstalling || r.status() == helm.Superseded {
			break
		}
	}
	return all, nil
}

// reasonToKeep says why a release must not take an object with it.
func (s *survey) reasonToKeep(object wire.Object) string {
	if s.wanted[object] {
		return "a manifest has it"
	}
	return HoldsData(object)
}

func belongsTo(release wire.Release, live *unstructured.Unstructured) bool {
	annotations := live.GetAnnotations()
	return annotations[helm.NameAnnotation] == release.Name && annotations[helm.NamespaceAnnotation] == release.Namespace
}

func (s *survey) guardRelease(ctx context.Context, release wire.Release) error {
	revisions, err := s.revisions(ctx, release, current)
	if err != nil {
		return err
	}
	return s.guard(ctx, release, revisions)
}

// guard keeps an upgrade from deleting what must stay, when the chart no longer has it. There Helm goes by the annotations
// in the cluster.
func (s *survey) guard(ctx context.Context, release wire.Release, revisions []revision) error {
	objects, err := objectsOf(revisions)
	if err != nil {
		return err
	}
	for _, written := range objects {
		object := Identify(&written)
		if HoldsData(object) == "" && len(s.wanted) == 0 {
			continue
		}
		object, err = s.locate(object, release.Namespace)
		if err != nil {
			return err
		}
		if s.reasonToKeep(object) == "" {
			continue
		}
		live, err := s.get(ctx, object)
		if err != nil {
			return err
		}
		if live != nil && belongsTo(release, live) && !helm.IsKept(live) {
			s.Exposed = append(s.Exposed, release)
			s.guards = append(s.guards, s.patch(object, `{"metadata":{"annotations":{"`+helm.PolicyAnnotation+`":"`+helm.KeepPolicy+`"}}}`))
		}
	}
	return nil
}
