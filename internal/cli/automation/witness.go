package automation

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
)

// witnessTimeout outlasts the look that a status takes at the file.
const witnessTimeout = time.Second

var errHeld = errors.New("another process holds the file")

// witness is a file of this machine that proves a run to have ended, which a host's name and a PID cannot: containers
// share the one and repeat the other. Pulumi has the file for its standard input, so the system lets nobody else have
// it until that very process is gone. Pulumi's plugins, which may linger, do not inherit that.
type witness struct {
	file *os.File
	// last is the run that had the file before.
	last testimony

	mu      sync.Mutex
	current testimony
}

// testimony tells the lock that one run of Pulumi has made from any other.
type testimony struct {
	Host string `json:"host"`
	PID  int    `json:"pid"`
	// The run took the lock between these two times, so no other run can have one that was made then.
	Started time.Time `json:"started"`
	Locked  time.Time `json:"locked"`
}

// made allows for a lock's time being in whole seconds.
func (t testimony) made(lock holder) bool {
	return lock.host == t.Host && lock.pid == t.PID && !lock.since.Before(t.Started.Truncate(time.Second)) && !lock.since.After(t.Locked)
}

// summon fails with errHeld while a run of this machine is alive.
func (s *Stack) summon(ctx context.Context) (*witness, error) {
	backend, err := s.auto.Workspace().WhoAmIDetails(ctx)
	if err != nil {
		return nil, err
	}
	cache, err := cacheDir()
	if err == nil {
		err = os.MkdirAll(cache, 0o700)
	}
	if err != nil {
		return nil, err
	}
	return openWitness(ctx, filepath.Join(cache, digest(backend.URL, s.Project.Name, path.Base(s.Name))+".run"))
}

func openWitness(ctx context.Context, name string) (*witness, error) {
	w := &witness{}
	err := wait.WithBackoff(ctx, witnessTimeout, func(context.Context) (err error) {
		w.file, err = openAlone(name)
		if errors.Is(err, errHeld) {
			return err
		}
		return wait.Final(err)
	})
	if err != nil {
		return nil, err
	}
	// An empty or damaged one proves nothing.
	_ = json.NewDecoder(w.file).Decode(&w.last)
	return w, nil
}

// began notes the process that has been given the file.
func (w *witness) began(pid int, at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Without a name Pulumi makes no lock.
	host, _ := os.Hostname()
	w.current = testimony{Host: host, PID: pid, Started: at}
}

// locked is for when that process is known to hold the lock. If it cannot be noted, the lock is never taken over.
func (w *witness) locked() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current.Locked = time.Now()
	if data, err := json.Marshal(w.current); err == nil {
		_, _ = w.file.WriteAt(data, 0)
		_ = w.file.Sync()
	}
}

// forget is for when the lock is known to be gone. What stays by mistake matches no later lock.
func (w *witness) forget() { _ = w.file.Truncate(0) }

func (w *witness) dismiss() { _ = w.file.Close() }
