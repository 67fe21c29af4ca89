package inventory

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/slipway/slipway/internal/provider/wire"
)

// A recovery's settings may be older than the cluster. So it removes nothing, and refuses to take a workload back.

// Images are those of a workload's containers.
func Images(object *unstructured.Unstructured) (images []string) {
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "containers")
	containers, _ := found.([]any)
	for _, container := range containers {
		fields, _ := container.(map[string]any)
		if image, ok := fields["image"].(string); ok {
			images = append(images, image)
		}
	}
	return images
}

// splitImage returns an image's name without its registry, which a mirror changes. The version is nil if its tag is none.
func splitImage(image string) (string, *version.Version) {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ := strings.Cut(path.Base(image), ":")
	parsed, _ := version.ParseGeneric(tag)
	return name, parsed
}

func (s *survey) refuseDowngrade(ctx context.Context, object wire.Object, wanted []string) error {
	if len(wanted) == 0 {
		return nil
	}
	live, err := s.get(ctx, object)
	if err != nil || live == nil {
		return err
	}
	for _, running := range Images(live) {
		name, have := splitImage(running)
		older := func(image string) bool {
			other, want := splitImage(image)
			return other == name && have != nil && want != nil && want.LessThan(have)
		}
		if slices.ContainsFunc(wanted, older) && !slices.Contains(wanted, running) {
			s.Problems.Add("addons", fmt.Sprintf("the %s runs %s:%s, and these settings would downgrade it", object, name, have),
				"bring its manifest up to date; the cloud controller and the CSI driver follow kubernetesVersion, cloudProvider and csi")
		}
	}
	return nil
}

// keepRelease leaves one that was installed after the settings were saved to the next ordinary update.
func (s *survey) keepRelease(ctx context.Context, contents wire.Contents, entry releaseEntry) error {
	s.final.Releases = append(s.final.Releases, entry)
	i := slices.IndexFunc(contents.Releases, func(wanted wire.WantedRelease) bool { return wanted.PodNetwork })
	if !entry.PodNetwork || i < 0 {
		return nil
	}
	revisions, err := s.revisions(ctx, entry.Release, current)
	if entry.owns(revisions) {
		s.Problems.Add(contents.Releases[i].Field, fmt.Sprintf("would be installed beside the cluster's pod network, %s", entry.Release),
			"set cni to the one that the cluster has")
	}
	return err
}
