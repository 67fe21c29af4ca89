package planner

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec/spectest"
)

func TestAnUnevenPoolIsNamedWithARemedyThatWorks(t *testing.T) {
	w := running(t, spectest.Racks, workers(6))
	w.mark("prod-general-1-g1")
	w.mark("prod-general-4-g1")
	resize := func(replicas int) string {
		w.edit(workers(replicas))
		w.choose(SlotInput{})
		w.apply(w.plan())
		return strings.Join(SpreadWarnings(w.Cluster), "\n")
	}
	if got := resize(4); !strings.Contains(got, "2 in a, 0 in b, 2 in c; to even them out, raise replicas by 1 ") {
		t.Errorf("got %q", got)
	}
	if got := resize(5) + resize(4); got != "" {
		t.Errorf("after the remedy, got %q", got)
	}
}
