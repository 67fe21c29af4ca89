package automation

import (
	"fmt"
	"testing"
	"time"
)

func TestOnlyTheVeryLockOfTheEndedRunIsBroken(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 5e8, time.UTC)
	ended := testimonies{{Host: "here", PID: 7, Started: noon, Locked: noon.Add(3 * time.Second)}}
	lock := func(who string, pid int, at string) string {
		return fmt.Sprintf("\n  file:///a.json: created by %s (pid %d) at 2026-01-01T%s", who, pid, at)
	}
	const one, two = "the stack is currently locked by 1 lock(s).", "the stack is currently locked by 2 lock(s)."
	own := lock("ci@here", 7, "12:00:00Z")
	for refusal, want := range map[string]bool{
		one + own: true,
		one + lock(`CORP\Ann Lee@here`, 7, "14:00:02+02:00"): true,
		// A container with the same name and PID.
		one + lock("ci@here", 7, "12:00:04Z"):       false,
		one + lock("ci@here", 7, "11:59:59Z"):       false,
		one + lock("ci@here", 8, "12:00:01Z"):       false,
		one + lock("ci@there", 7, "12:00:01Z"):      false,
		two + own + lock("ci@here", 8, "12:00:01Z"): false,
		two + own + lock("ci@here", 8, "noon"):      false,
		"[409] Conflict":                            false,
	} {
		if got := ended.madeAll(refusal); got != want {
			t.Errorf("%q: got %t", refusal, got)
		}
		if (testimonies{{}}).madeAll(refusal) {
			t.Errorf("%q is broken without proof", refusal)
		}
	}
}

func FuzzHolders(f *testing.F) {
	f.Add("locked by 1 lock(s).\n a: created by ci@here (pid 7) at 2026-01-01T12:00:00Z")
	f.Fuzz(func(t *testing.T, refusal string) {
		if (testimonies{{}}).madeAll(refusal) {
			t.Error("a lock is broken without proof")
		}
	})
}
