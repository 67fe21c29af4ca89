package backups

import (
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// afterBackupsAt returns the numbers of those that stay, counted from 1.
func afterBackupsAt(times []time.Time, keep, keepDaily int) (numbers []int) {
	var stored []Entry
	for i, taken := range times {
		stored = append(stored, Entry{Number: i + 1, Taken: taken, Kind: Regular})
		old := expired(stored, spec.Backups{Keep: keep, KeepDaily: &keepDaily})
		stored = slices.DeleteFunc(stored, func(e Entry) bool { return slices.Contains(old, e) })
	}
	for _, e := range stored {
		numbers = append(numbers, e.Number)
	}
	return numbers
}

func every(interval time.Duration, from time.Time, count int) (times []time.Time) {
	for i := range count {
		times = append(times, from.Add(time.Duration(i)*interval))
	}
	return times
}

func TestWhichBackupsStay(t *testing.T) {
	const day = 24 * time.Hour
	fiveDays := every(day, noon, 5)
	for name, tc := range map[string]struct {
		times           []time.Time
		keep, keepDaily int
		want            []int
	}{
		"the newest":               {fiveDays, 2, 0, []int{4, 5}},
		"the last of each day":     {every(6*time.Hour, noon, 12), 2, 3, []int{6, 10, 11, 12}},
		"a job that runs wild":     {slices.Concat(fiveDays, every(time.Minute, noon.Add(5*day), 500)), 2, 4, []int{3, 4, 5, 504, 505}},
		"a clock that jumps ahead": {slices.Concat(fiveDays, every(time.Minute, noon.AddDate(9, 0, 0), 5)), 2, 4, []int{3, 4, 5, 9, 10}},
		"a clock that jumps back":  {slices.Concat(fiveDays, every(time.Minute, time.Unix(0, 0).UTC(), 5)), 2, 4, []int{3, 4, 5, 9, 10}},
		"settings with no default": {fiveDays, 0, 0, []int{1, 2, 3, 4, 5}},
	} {
		if got := afterBackupsAt(tc.times, tc.keep, tc.keepDaily); !slices.Equal(got, tc.want) {
			t.Errorf("%s: %v stay, want %v", name, got, tc.want)
		}
	}
}

func FuzzParseName(f *testing.F) {
	f.Add("prod_0123456789ab_000042_20260615T120000Z_before-upgrade.tar.age")
	f.Add("prod_0123456789ab_0000042_20261315T120000Z.tar.age")
	f.Fuzz(func(t *testing.T, name string) {
		if e, isBackup := parseName(name); isBackup && (e.fileName() != name || e.Kind == "") {
			t.Errorf("%q is read as %+v", name, e)
		}
	})
}
