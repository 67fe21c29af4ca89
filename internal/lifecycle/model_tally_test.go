package lifecycle_test

import (
	"sync"
	"testing"
)

// event is something that the sequences must really bring about, or an invariant would hold for lack of a chance to fail.
type event string

var events []event

func newEvent(description string) event {
	events = append(events, event(description))
	return event(description)
}

// tally counts the events of all sequences.
type tally struct {
	mu     sync.Mutex
	counts map[event]int
}

// enoughForEachEvent is the number of sequences in which the rarest is all but certain.
const enoughForEachEvent = 5000

// newTally judges the counts when the test ends.
func newTally(t *testing.T, sequences int) *tally {
	counted := &tally{counts: map[event]int{}}
	t.Cleanup(func() {
		for _, each := range events {
			t.Logf("%6d times %s", counted.counts[each], each)
			if counted.counts[each] == 0 && sequences >= enoughForEachEvent && !t.Failed() {
				t.Errorf("in no sequence %s", each)
			}
		}
	})
	return counted
}

// happened counts an event, if it did.
func (w *world) happened(what event, did bool) {
	if !did || w.tally == nil {
		return
	}
	w.tally.mu.Lock()
	defer w.tally.mu.Unlock()
	w.tally.counts[what]++
}
