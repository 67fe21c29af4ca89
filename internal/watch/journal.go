package watch

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
)

// journal keeps the History in the cluster, and in memory while that takes no writes: an expired certificate or a full etcd
// must be repaired without it.
type journal struct {
	stack Stack

	mu      sync.Mutex
	history History
	unsaved bool
	// stored is the text that was read last, and decoded its value.
	stored  string
	decoded History
}

// longestHistory is twice what keptRepairs take, and leaves room in a ConfigMap.
const longestHistory = 128 << 10

// decodeHistory takes a damaged one for none, and so one that could not be written back, which would stay for ever.
func decodeHistory(text string) (history History) {
	if len(text) > longestHistory || json.Unmarshal([]byte(text), &history) != nil {
		return History{}
	}
	if _, err := json.Marshal(history); err != nil {
		return History{}
	}
	return history
}

// last asks nobody.
func (j *journal) last() History {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.history
}

// refresh fails only if the cluster cannot be read.
func (j *journal) refresh(ctx context.Context) error {
	read, err := j.edit(ctx, nil)
	if read {
		return nil
	}
	return err
}

// edit applies a change, if any, to the newest history. If another watcher writes first, the change is called again.
func (j *journal) edit(ctx context.Context, change func(History) History) (read bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	newest := j.history
	overtaken := func(err error) bool { return errors.Is(err, ErrConflict) }
	err = wait.Retrying(ctx, askTimeout, overtaken, func(ctx context.Context) error {
		stored, version, err := j.stack.History(ctx)
		if err != nil {
			return err
		}
		if stored != j.stored {
			j.stored, j.decoded = stored, decodeHistory(stored)
		}
		read, newest = true, j.decoded
		if j.unsaved {
			newest = newest.merge(j.history, time.Now())
		}
		if change != nil {
			newest = change(newest)
		} else if !j.unsaved {
			return nil
		}
		text, err := json.Marshal(newest)
		if err != nil || string(text) == stored {
			return err
		}
		return j.stack.SaveHistory(ctx, string(text), version)
	})
	if !read && change != nil {
		newest = change(newest)
	}
	j.history, j.unsaved = newest, err != nil && (j.unsaved || change != nil)
	return read, err
}
