package inventory

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
)

// Guess is Survey for a cluster that cannot be asked yet. It names an object as deleted that may turn out to stay.
func Guess(contents wire.Contents) (found Findings) {
	wanted, releases := sets.New[wire.Object](), sets.New[wire.Release]()
	for _, object := range contents.Objects {
		wanted.Insert(object.Object)
	}
	for _, object := range contents.StoredObjects {
		if !wanted.Has(object) && !contents.RemovesNothing() {
			found.Objects = append(found.Objects, forecast.Object{Name: object.String(), Stays: HoldsData(object)})
		}
	}
	for _, release := range contents.Releases {
		releases.Insert(release.Release)
	}
	stored := sets.New[wire.Release]()
	for _, release := range contents.StoredReleases {
		stored.Insert(release.Release)
	}
	found.Due = !wanted.Equal(sets.New(contents.StoredObjects...)) || !releases.Equal(stored)
	return found
}
