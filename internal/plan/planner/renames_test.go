package planner_test

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
)

func TestADomainIsRenamedOnlyIfItKeepsItsPlace(t *testing.T) {
	domain := func(name, region, rack string) spec.FailureDomain {
		return spec.FailureDomain{Name: name, Region: region, Placement: spec.Placement{Cluster: rack}}
	}
	a, b := domain("a", "north", "A"), domain("b", "north", "B")
	for name, c := range map[string]struct {
		now  []spec.FailureDomain
		want []string
	}{
		"reordered":           {[]spec.FailureDomain{b, a}, nil},
		"left for another":    {[]spec.FailureDomain{a, domain("c", "north", "C")}, nil},
		"renamed":             {[]spec.FailureDomain{a, domain("c", "north", "B")}, []string{"failureDomains[1].name b"}},
		"one leaves a region": {[]spec.FailureDomain{a, domain("b", "south", "B")}, nil},
		"the region renamed": {[]spec.FailureDomain{domain("a", "n", "A"), domain("b", "n", "B")},
			[]string{"failureDomains[0].region north"}},
	} {
		var got []string
		for _, rename := range planner.Renames([]spec.FailureDomain{a, b}, c.now) {
			got = append(got, rename.Field+" "+rename.Old)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
