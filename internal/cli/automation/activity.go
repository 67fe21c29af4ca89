package automation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// Activity is what is known of a stack's latest operations.
type Activity struct {
	// Running says that one is known to be under way.
	Running bool
	// Killed says that the last one is known to have ended without a word.
	Killed bool
	// Ended is when the last one that the backend has in its history did. A file or a bucket has none that is under way.
	Ended time.Time
	// Failed says that the last update did not finish, and Changed that something has changed since the last that did.
	Failed, Changed bool
}

// pastUpdate is an entry of `pulumi stack history`.
type pastUpdate struct {
	Kind            apitype.UpdateKind
	Result          apitype.UpdateResult
	EndTime         time.Time
	ResourceChanges map[apitype.OpType]int
}

// Activity asks the backend, and this machine.
func (s *Stack) Activity(ctx context.Context) (Activity, error) {
	text, err := s.run(ctx, nil, "stack", "history", "--json", "--page-size", "20")
	if err != nil {
		return Activity{}, err
	}
	var history []pastUpdate
	if err := json.Unmarshal([]byte(text), &history); err != nil {
		return Activity{}, fmt.Errorf("reading the stack's history: %w", err)
	}
	activity := summarise(history)
	if w, err := s.summon(ctx); err == nil {
		defer w.dismiss()
		activity.Killed = slices.ContainsFunc(w.earlier, func(t testimony) bool { return t.Locked.After(activity.Ended) })
	} else if errors.Is(err, errHeld) {
		activity.Running = true
	}
	return activity, nil
}

// summarise takes the latest first.
func summarise(history []pastUpdate) (activity Activity) {
	if len(history) == 0 {
		return activity
	}
	activity.Running = history[0].Result == apitype.InProgressResult
	// The history has whole seconds.
	activity.Ended = history[0].EndTime.Add(time.Second)
	for _, update := range history {
		if update.Kind != apitype.UpdateUpdate && update.Kind != apitype.DestroyUpdate {
			continue
		}
		if update.Result == apitype.SucceededResult {
			break
		}
		activity.Failed = activity.Failed || update.Result == apitype.FailedResult
		for op, count := range update.ResourceChanges {
			activity.Changed = activity.Changed || count > 0 && !slices.Contains(idleOps, op)
		}
	}
	return activity
}
