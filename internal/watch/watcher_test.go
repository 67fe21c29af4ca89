package watch

import (
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch/autoscaler"
)

func simulate(t *testing.T, run func(*testing.T, *site), edits ...func(*spec.Cluster)) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, spectest.Cluster(t, edits...))
		run(t, s)
		if t.Failed() {
			t.Log(strings.Join(s.logs[max(0, len(s.logs)-40):], ""))
		}
	})
}

func (s *site) want(kind Kind, n int) {
	s.t.Helper()
	if starts := s.starts(kind); len(starts) != n {
		s.t.Fatalf("%s was begun at %v, want %d times\n%s", kind, starts, n, strings.Join(s.logs[max(0, len(s.logs)-20):], ""))
	}
}

// wantLast wants the last action of a kind to have begun in the minute after a moment.
func (s *site) wantLast(kind Kind, n int, moment time.Time) {
	s.t.Helper()
	s.want(kind, n)
	if delay := s.starts(kind)[n-1].Sub(moment); delay < -lookInterval || delay > time.Minute {
		s.t.Errorf("%s began %s after it was due", kind, delay)
	}
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAWeekWithFailuresOutagesAndTwoWatchers(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		// The bubble's clock starts on a Saturday, at midnight.
		saturday := time.Now()
		s.interval = 30 * time.Second
		s.edit(backedUp(0), func(o *Observation) {
			o.Applied.Cluster.Backups.Every = spec.Duration(6 * time.Hour)
			o.Applied.Cluster.MaintenanceWindow = &spec.MaintenanceWindow{Days: []string{"Wed"}, Start: "23:30", Duration: spec.Duration(time.Hour)}
		}, expiresIn(92*day), etcdOf(400, 100))
		first := s.start()
		var heap, goroutines []int
		for today := range 7 {
			second := s.start()
			pass(time.Hour + time.Second)
			died := time.Now()
			s.edit(dead(s.nameIn(today%2), 0))
			pass(time.Hour)
			s.wantLast(Repair, 2*today+1, died.Add(10*time.Minute))

			s.edit(dead(s.nameIn(today%2), 0))
			s.outage([]Source{VCenter, API}[today%2], time.Hour)
			back := time.Now()
			pass(time.Hour)
			s.wantLast(Repair, 2*today+2, back.Add(10*time.Minute))
			s.outage(Backend, time.Hour)
			pass(2 * time.Hour)
			second.stop()

			reads, lines := s.stateReads, len(s.logs)
			pass(4 * time.Hour)
			if s.stateReads != reads || len(s.logs) != lines {
				t.Errorf("idle, it has read the state %d times, and logged %q", s.stateReads-reads, s.logs[lines:])
			}
			pass(time.Until(saturday.Add(time.Duration(today+1)*day - time.Minute)))
			if s.sessions != 1 {
				t.Errorf("day %d ends with %d sessions", today, s.sessions)
			}
			s.logs, s.events = nil, nil
			heap, goroutines = append(heap, heapInUse()), append(goroutines, runtime.NumGoroutine())
			pass(time.Minute)
		}
		pass(time.Hour)

		s.want(Backup, 7*4)
		window := saturday.Add(4*day + 23*time.Hour + 30*time.Minute)
		s.wantLast(Renew, 1, window)
		s.wantLast(Defragment, 1, window.Add(s.updateTime))
		// The test keeps each day's second watcher, and every action.
		if growth := heap[6] - heap[1]; growth > 256<<10 || slices.Min(goroutines) != slices.Max(goroutines) {
			t.Errorf("the heap was %v, and the goroutines were %v", heap, goroutines)
		}
		t.Logf("at the end of each day the heap was %v, and the goroutines were %v", heap, goroutines)
		status := first.Status()
		if len(status.Holds)+len(status.Unreachable)+len(status.Running) > 0 || status.Machines["general"][Ready] != 2 ||
			time.Since(status.LastGoodLook) > s.interval || time.Since(status.LastBackup) > 2*time.Hour {
			t.Errorf("the status is %+v", status)
		}
		first.stop()
		if s.sessions != 0 {
			t.Errorf("%d sessions are left", s.sessions)
		}
	})
}

func TestTheRateLimitOutlastsARestart(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		began := time.Now()
		for slot := range 4 {
			s.edit(dead(s.nameIn(slot), time.Hour))
			watcher := s.start()
			pass(5 * time.Minute)
			watcher.kill()
		}
		s.start()
		s.start()
		s.want(Repair, 3)
		pass(time.Hour)
		s.wantLast(Repair, 4, began.Add(time.Hour))
		if !slices.Contains(s.events, string(RateLimited)) || !slices.Contains(s.events, "RepairSucceeded") {
			t.Errorf("the events are %v", s.events)
		}
	}, spectest.Pool("general", func(p *spec.WorkerPool) { p.Replicas = new(4) }))
}

func TestANodeThatKeepsDyingIsGivenUp(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.interval = 5 * time.Minute
		s.start()
		for range 4 {
			s.edit(dead(s.nameIn(0), 0))
			pass(time.Hour)
		}
		pass(day)
		s.want(Repair, 3)
		if n := s.logged(string(KeepsFailing)); n != 1 {
			t.Errorf("it has said so %d times", n)
		}
	})
}

func TestRepairsGoOnOnceTheOthersAreBack(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.start()
		s.edit(dead(worker0, 0), dead(worker1, 0))
		pass(time.Hour)
		s.edit(func(o *Observation) { o.Nodes[worker1] = o.Nodes[cp0] })
		back := time.Now()
		pass(time.Hour)
		s.wantLast(Repair, 1, back.Add(10*time.Minute))
	})
}

func TestAKilledOrStoppedRepairIsFinishedAndStarvesNoBackup(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.updateTime = 5 * time.Hour
		s.edit(backedUp(0), dead(worker0, time.Hour))
		watcher := s.start()
		pass(time.Minute)
		watcher.kill()
		killed := time.Now()
		watcher = s.start()
		pass(2 * time.Minute)
		s.wantLast(Repair, 2, killed)
		watcher.stop()
		if got := watcher.Status().Actions[Repair]; got[Interrupted] != 1 {
			t.Errorf("the results are %v", got)
		}
		s.start()
		s.want(Repair, 3)
		pass(5*time.Hour + time.Minute)
		s.want(Repair, 3)
		s.want(Backup, 5)
		if s.nameIn(0) == worker0 {
			t.Error("the worker was not replaced")
		}
	})
}

func TestThePipelineComesFirst(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.edit(dead(worker0, time.Hour), func(*Observation) { s.locked = true })
		watcher := s.start()
		pass(5*time.Minute - time.Second)
		if got := watcher.Status().Actions[Repair]; got[Postponed] < 2 || got[Postponed] > 11 || len(got) != 1 {
			t.Errorf("the results are %v", got)
		}
		s.edit(func(o *Observation) { s.locked, o.Applied.Unfinished = false, true })
		pass(5 * time.Hour)
		s.want(Repair, 0)
		if n, counted := s.logged(string(UpdateUnfinished)), decodeHistory(s.storedHistory).Repairs; n != 1 || len(counted) > 0 {
			t.Errorf("it has said so %d times, and counted %v", n, counted)
		}
		s.edit(func(*Observation) { s.update(Action{}) })
		finished := time.Now()
		pass(time.Hour)
		s.wantLast(Repair, 1, finished)
	})
}

func TestLastingTroublesAreLoggedOnceAndBackOff(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.start()
		s.outage(VCenter, 2*time.Hour)
		if n := s.logged("cannot read"); n != 1 || s.stateReads < 5 || s.stateReads > 30 {
			t.Errorf("it has complained %d times, and read the state %d times", n, s.stateReads)
		}
		s.edit(dead(worker0, 0), func(*Observation) { s.failure = errors.New("no space on the datastore") })
		pass(4 * time.Hour)
		if n := len(s.starts(Repair)); n < 7 || n > 13 {
			t.Errorf("it has tried %d times", n)
		}
	})
}

func TestExpiredCertificatesAreRenewedWithoutTheAPI(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.edit(expiresIn(-day), func(*Observation) { s.down[API], s.failure = true, errors.New("no answer") })
		s.start()
		pass(time.Hour)
		s.want(Renew, 7)
		s.edit(expiresIn(300*day), func(*Observation) { s.down[API] = false })
		pass(time.Minute)
		if saved := decodeHistory(s.storedHistory).Attempts[Renew]; saved.Tries != 7 {
			t.Errorf("the cluster has learnt of %+v", saved)
		}
	})
}

func TestTheAutoscalersRequestIsCarriedOutOrReportedAsFailed(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		watcher := s.start()
		request := func(target int, slots ...int) {
			text, err := json.Marshal(autoscaler.Requests{"general": {Target: target, Slots: slots, Bounds: spec.Autoscale{Max: 5}, At: time.Now()}})
			must.Succeed(t, err)
			s.edit(func(*Observation) { s.requests = string(text) })
			watcher.Wake()
			pass(time.Second)
		}
		request(3)
		s.want(Scale, 1)
		pass(s.updateTime)
		if groups := watcher.Status().Groups; s.requests != "" || !slices.Equal(groups, []Group{{Pool: "general", Max: 5, Size: 3, Target: 3}}) {
			t.Errorf("the groups are %+v, and the requests %s", groups, s.requests)
		}
		s.edit(func(*Observation) { s.failure = errors.New("no space on the datastore") })
		request(4, 0, 1, 2)
		pass(s.updateTime)
		s.want(Scale, 2)
		if !strings.Contains(s.requests, "no space on the datastore") {
			t.Errorf("the autoscaler is told of %s", s.requests)
		}
	}, spectest.Pool("general", func(p *spec.WorkerPool) { p.Replicas, p.Autoscale = nil, &spec.Autoscale{Max: 5} }))
}
