package inventory

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/forecast"
	"github.com/slipway/slipway/internal/wire"
)

// Guess is Survey for a cluster that cannot be asked yet. It names an object as deleted that may turn out to stay.
func Guess(holdings wire.Holdings) (found Findings) {
	wanted, releases := sets.New[wire.Object](), sets.New[wire.Release]()
	for _, object := range holdings.Objects {
		wanted.Insert(object.Object)
	}
	for _, object := range holdings.StoredObjects {
		if !wanted.Has(object) {
			found.Objects = append(found.Objects, forecast.Object{Name: object.String(), Stays: HoldsData(object)})
		}
	}
	for _, release := range holdings.Releases {
		releases.Insert(release.Release)
	}
	stored := sets.New[wire.Release]()
	for _, release := range holdings.StoredReleases {
		stored.Insert(release.Release)
	}
	found.Due = !wanted.Equal(sets.New(holdings.StoredObjects...)) || !releases.Equal(stored)
	return found
}
