package backups

import (
	"slices"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// expired picks, from one cluster's backups in order, those that go now that the last has come. Only its own kind makes
// way for it, so no run of backups of a broken cluster touches those of a sound one. Nothing goes for its age, since a
// clock may be wrong.
func expired(entries []Entry, settings spec.Backups) (old []Entry) {
	if settings.Keep < 1 || settings.KeepDaily == nil {
		return nil
	}
	kind := entries[len(entries)-1].Kind
	kept, days := 0, map[string]bool{}
	for _, e := range slices.Backward(entries) {
		if e.Kind != kind {
			continue
		}
		day := e.Taken.Format(time.DateOnly)
		lastOfItsDay := !days[day]
		days[day] = true
		switch {
		case kept < settings.Keep:
			kept++
		case kind == Regular && lastOfItsDay && len(days) <= *settings.KeepDaily:
		default:
			old = append(old, e)
		}
	}
	slices.Reverse(old)
	return old
}
