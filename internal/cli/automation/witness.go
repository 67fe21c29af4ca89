package automation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
)

const (
	// witnessTimeout outlasts the look that a status takes at the file.
	witnessTimeout = time.Second
	// lockWindow is the longest that Pulumi is taken to need from its start to the lock.
	lockWindow = time.Minute
)

var errHeld = errors.New("another process holds the file")

// heldError is errHeld with what the holder has noted.
type heldError struct{ byRepair bool }

func (heldError) Error() string { return errHeld.Error() }
func (heldError) Unwrap() error { return errHeld }

// witness is a file of this machine that proves a run to have ended, which a host's name and a PID cannot: containers
// share the one and repeat the other. Pulumi has the file for its standard input, so the system lets nobody else have
// it until that very process is gone. Pulumi's plugins, which may linger, do not inherit that.
//
// A run is noted before it can take the lock. If it cannot be noted, its lock is never taken over.
type witness struct {
	file *os.File
	// backend is its URL.
	backend  string
	byRepair bool

	mu sync.Mutex
	// earlier are the runs that had the file before, and may have left a lock.
	earlier testimonies
	current testimony
}

// testimony tells the lock that one run of Pulumi has made from any other.
type testimony struct {
	Host string `json:"host"`
	// PID is zero until the process is known to have started.
	PID int `json:"pid"`
	// The run took the lock between these two times, so no other run can have one that was made then. Locked is zero
	// until it is seen to have it.
	Started time.Time `json:"started"`
	Locked  time.Time `json:"locked"`
	// ByRepair says that it ran on the settings last applied.
	ByRepair bool `json:"byRepair,omitempty"`
}

type testimonies []testimony

func (t testimony) made(lock holder) bool {
	return lock.host == t.Host && t.covers(lock.since) && (lock.pid == t.PID || t.PID == 0 && hasEnded(lock.pid))
}

// covers allows for a lock's time being in whole seconds.
func (t testimony) covers(at time.Time) bool {
	latest := t.Locked
	if latest.IsZero() {
		latest = t.Started.Add(lockWindow)
	}
	return !at.Before(t.Started.Truncate(time.Second)) && !at.After(latest)
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// summon fails with a heldError while a run of this machine is alive.
func (s *Stack) summon(ctx context.Context) (*witness, error) {
	backend, err := s.auto.Workspace().WhoAmIDetails(ctx)
	if err != nil {
		return nil, plain(err)
	}
	cache, err := cacheDir()
	if err == nil {
		err = os.MkdirAll(cache, 0o700)
	}
	if err != nil {
		return nil, err
	}
	w, err := openWitness(ctx, filepath.Join(cache, digest(backend.URL, s.Project.Name, path.Base(s.Name))+".run"))
	if err != nil {
		return nil, err
	}
	w.backend, w.byRepair = backend.URL, s.onRecord
	return w, nil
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
	if errors.Is(err, errHeld) {
		// Windows lets nobody read it meanwhile.
		text, _ := os.ReadFile(name)
		runs := readTestimonies(bytes.NewReader(text))
		return nil, heldError{byRepair: len(runs) > 0 && runs[len(runs)-1].ByRepair}
	} else if err != nil {
		return nil, err
	}
	w.earlier = readTestimonies(w.file)
	return w, nil
}

// readTestimonies stops at any damage, which proves nothing.
func readTestimonies(from io.Reader) (all testimonies) {
	for decoder := json.NewDecoder(from); ; {
		var t testimony
		if decoder.Decode(&t) != nil {
			return all
		}
		all = append(all, t)
	}
}

// starting is for just before a process is given the file.
func (w *witness) starting() {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Without a name Pulumi makes no lock.
	host, _ := os.Hostname()
	w.current = testimony{Host: host, Started: time.Now(), ByRepair: w.byRepair}
	w.save(w.current)
}

func (w *witness) began(pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current.PID = pid
	w.save(w.current)
}

// locked is for when that process is known to hold the lock, which no earlier one then does.
func (w *witness) locked() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current.Locked, w.earlier = time.Now(), nil
	w.save(w.current)
}

// ended forgets a process that has not started, or has exited by itself without the lock.
func (w *witness) ended(process *os.ProcessState) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current.Locked.IsZero() && (process == nil || process.Exited()) {
		w.save()
	}
}

// save writes over the file before it shortens it, so that a kill in between loses nothing.
func (w *witness) save(current ...testimony) {
	var text bytes.Buffer
	for _, t := range slices.Concat(w.earlier, current) {
		_ = json.NewEncoder(&text).Encode(t)
	}
	_, _ = w.file.WriteAt(text.Bytes(), 0)
	_ = w.file.Truncate(int64(text.Len()))
	_ = w.file.Sync()
}

// forget is for when the lock is known to be gone. What stays by mistake matches no later lock.
func (w *witness) forget() { _ = w.file.Truncate(0) }

func (w *witness) dismiss() { _ = w.file.Close() }
