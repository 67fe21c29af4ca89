package watch

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestAWrongClockHastensNoRepair(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.start()
		s.edit(dead(worker0, time.Hour))
		pass(5 * time.Minute)
		s.want(Repair, 0)
		s.edit(func(o *Observation) { o.Nodes[worker0] = o.Nodes[cp0] })
		pass(time.Minute)
		died := time.Now()
		s.edit(dead(worker0, time.Hour))
		pass(11 * time.Minute)
		s.wantLast(Repair, 1, died.Add(10*time.Minute))
	})
}

func TestTheEndOfAnUpdateIsNoticedAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.edit(dead(worker0, time.Hour), func(o *Observation) { o.Applied.Digest, o.Applied.Unfinished = "second", true })
		s.start()
		pass(time.Hour)
		for reads := s.stateReads; s.stateReads == reads; {
			pass(lookInterval)
		}
		s.edit(func(o *Observation) { s.digest, o.Applied.Unfinished = "second", false })
		pass(2 * lookInterval)
		s.want(Repair, 1)
	})
}

func TestAStoreThatIsBackIsNoticedBeforeTheNextBackup(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.edit(backedUp(0))
		watcher := s.start()
		// This has it read the state, and the store with it.
		s.edit(func(*Observation) { s.digest = "another" })
		s.outage(Store, time.Minute)
		before := watcher.Status().Unreachable
		pass(longestReadPause)
		if after := watcher.Status().Unreachable; len(before) != 1 || len(after) != 0 {
			t.Errorf("it could not read %v, and then %v", before, after)
		}
	})
}

func TestAKubeconfigThatAProgramHasRenewedIsNoticed(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.edit(func(o *Observation) { o.Applied.OwnProgram, o.Applied.KubeconfigExpiry = true, o.Now.Add(day) })
		watcher := s.start()
		before := watcher.Status().Holds
		s.edit(func(o *Observation) { o.Applied.KubeconfigExpiry = o.Now.Add(300 * day) })
		pass(longestReadPause)
		if after := watcher.Status().Holds; len(before) != 1 || len(after) != 0 {
			t.Errorf("the holds were %v, and then %v", before, after)
		}
	})
}

func TestTheAutoscalerIsRefusedWhileTheStateCannotBeRead(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		watcher := s.start()
		s.edit(func(*Observation) { s.digest = "another" })
		s.outage(Backend, time.Minute)
		before, _ := watcher.Snapshot()
		pass(longestReadPause)
		if after, _ := watcher.Snapshot(); !strings.Contains(before.Refusal, "cannot be read") || after.Refusal != "" {
			t.Errorf("the refusal was %q, and then %q", before.Refusal, after.Refusal)
		}
	})
}

func TestAHistoryThatCannotBeWrittenBackIsReplaced(t *testing.T) {
	for _, text := range []string{
		`{"repairs":[{"machine":"` + strings.Repeat("x", 1000<<10) + `"}]}`,
		`{"repairs":[{"machine":"x","at":"2000-01-01T00:00:00+24:00"}]}`,
	} {
		simulate(t, func(t *testing.T, s *site) {
			s.edit(dead(worker0, time.Hour), func(*Observation) { s.storedHistory = text })
			s.start()
			pass(5 * time.Minute)
			if repairs := decodeHistory(s.storedHistory).Repairs; len(repairs) != 1 || repairs[0].Machine != worker0 {
				t.Errorf("the cluster has %.200s", s.storedHistory)
			}
		})
	}
}

func TestAnAttemptFromTheFutureDoesNotHideOneThatIsUnsaved(t *testing.T) {
	now := time.Now()
	stored := History{}.with(Defragment, Attempt{Seen: now.Add(day)})
	own := History{}.with(Defragment, Attempt{Result: Failed, Seen: now})
	if !stored.merge(own, now).backsOff(Action{Kind: Defragment}, now) {
		t.Error("it would try again at once")
	}
}

// slowAPI lets every read of the history time out.
type slowAPI struct{ Stack }

func (slowAPI) History(context.Context) (text, version string, err error) {
	return "", "", context.DeadlineExceeded
}

func TestAnAttemptIsKeptForLaterWhenItsWriteTimesOut(t *testing.T) {
	j := &journal{stack: slowAPI{}}
	_, err := j.edit(t.Context(), func(h History) History { return h.with(Repair, Attempt{Seen: time.Now()}) })
	if !errors.Is(err, context.DeadlineExceeded) || !j.unsaved {
		t.Errorf("got %v, and unsaved is %t", err, j.unsaved)
	}
}
