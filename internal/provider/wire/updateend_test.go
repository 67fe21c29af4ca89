package wire_test

import (
	"testing"

	"github.com/slipway/slipway/internal/provider/wire"
)

func TestARepairFinishesOnlyAnotherRepair(t *testing.T) {
	planned, more := []string{"a-0-g1", "a-1-g2"}, []string{"a-2-g1", "a-0-g1"}
	for name, c := range map[string]struct {
		update                wire.UpdateProgress
		unfinished, mayRepair bool
	}{
		"no record":            {wire.UpdateProgress{}, false, false},
		"finished":             {wire.UpdateProgress{Digest: "b", Ended: "b", Planned: planned, Stored: planned}, false, true},
		"a failed creation":    {wire.UpdateProgress{Digest: "a", Planned: planned}, true, false},
		"a failed roll":        {wire.UpdateProgress{Digest: "b", Ended: "a", Planned: planned, Stored: planned}, true, false},
		"a failed scale-in":    {wire.UpdateProgress{Digest: "b", Ended: "b", Planned: planned, Stored: more}, true, false},
		"a chart left out":     {wire.UpdateProgress{Digest: "b", Ended: "b", HasReplaced: true}, false, true},
		"a killed repair":      {wire.UpdateProgress{Digest: "b", Ended: "a", ByRepair: true}, true, true},
		"a failed destroy":     {wire.UpdateProgress{Digest: "b", ByRepair: true}, true, false},
		"killed as it deletes": {wire.UpdateProgress{Digest: "b", Ended: "b", ByRepair: true, HasReplaced: true}, true, true},
	} {
		if c.update.Unfinished() != c.unfinished || c.update.AllowsRepair() != c.mayRepair {
			t.Errorf("%s: unfinished is %t, and a repair is allowed: %t", name, c.update.Unfinished(), c.update.AllowsRepair())
		}
	}
}
