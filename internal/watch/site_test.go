package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/watch/autoscaler"
)

// site is a stack with its cluster, its vCenter and its store, which several watchers may share.
type site struct {
	t  *testing.T
	mu sync.Mutex
	// now has the truth. Its History is unused.
	now Observation
	// digest is the cluster's copy.
	digest, storedHistory, requests string
	versions                        int
	down                            map[Source]bool
	locked                          bool
	// updateTime is how long an update takes, and failure is what it then returns.
	updateTime time.Duration
	failure    error
	// interval is the watchers', unless it is zero.
	interval time.Duration

	stateReads, sessions int
	begun                []begun
	events, logs         []string
}

type begun struct {
	Action
	at time.Time
}

func newSite(t *testing.T, cluster spec.Cluster) *site {
	return &site{t: t, now: healthy(cluster, time.Now()), digest: "first", down: map[Source]bool{}, updateTime: 3 * time.Minute}
}

func (s *site) edit(edits ...edit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now.Now = time.Now()
	for _, edit := range edits {
		edit(&s.now)
	}
}

func (s *site) outage(source Source, d time.Duration) {
	s.edit(func(*Observation) { s.down[source] = true })
	pass(d)
	s.edit(func(*Observation) { s.down[source] = false })
}

// pass ends with every watcher at rest.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// nameIn is that of the machine in a slot of the pool general.
func (s *site) nameIn(slot int) string { return s.now.Applied.Plan.Pools["general"][slot].Name }

func (s *site) starts(kind Kind) (times []time.Time) {
	for _, b := range s.begun {
		if b.Kind == kind {
			times = append(times, b.at)
		}
	}
	return times
}

func (s *site) Write(line []byte) (int, error) {
	s.edit(func(*Observation) { s.logs = append(s.logs, string(line)) })
	return len(line), nil
}

func (s *site) logged(part string) int { return strings.Count(strings.Join(s.logs, ""), part) }

// process is one watcher's Stack.
type process struct {
	*site
	*Watcher
	killed   atomic.Bool
	loggedIn bool
	// stop is SIGTERM.
	stop func()
}

func (s *site) start() *process {
	p := &process{site: s}
	p.Watcher = New("prod", p, slog.New(slog.NewTextHandler(s, nil)))
	p.Watcher.interval = cmp.Or(s.interval, p.Watcher.interval)
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.Run(ctx) })
	p.stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(p.stop)
	synctest.Wait()
	return p
}

// kill lets the watcher record nothing more.
func (p *process) kill() {
	p.killed.Store(true)
	p.stop()
}

func from[T any](p *process, source Source, read func() T) (value T, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.down[source] || p.killed.Load() {
		return value, fmt.Errorf("%s does not answer", source)
	}
	return read(), nil
}

func (p *process) Read(context.Context) (Applied, error) {
	p.edit(func(*Observation) { p.stateReads++ })
	return from(p, Backend, func() Applied { return p.now.Applied })
}

func (p *process) LastBackup(context.Context) (time.Time, error) {
	return from(p, Store, func() time.Time { return p.now.LastBackup })
}

func (p *process) VMs(context.Context, bool) ([]machine.VM, error) {
	return from(p, VCenter, func() []machine.VM {
		if !p.loggedIn {
			p.loggedIn, p.sessions = true, p.sessions+1
		}
		return slices.Clone(p.now.VMs)
	})
}

func (p *process) Close(context.Context) error {
	p.edit(func(*Observation) {
		if p.loggedIn {
			p.sessions--
		}
	})
	return nil
}

func (p *process) Nodes(context.Context, bool) (map[string]machine.Node, error) {
	return from(p, API, func() map[string]machine.Node { return maps.Clone(p.now.Nodes) })
}

func (p *process) Members(context.Context, []machine.VM, bool) (quorum.Members, error) {
	return from(p, API, func() quorum.Members { return slices.Clone(p.now.Members) })
}

func (p *process) AppliedDigest(context.Context) (string, error) {
	return from(p, API, func() string { return p.digest })
}

func (p *process) History(context.Context) (text, version string, err error) {
	stored, err := from(p, API, func() [2]string { return [2]string{p.storedHistory, strconv.Itoa(p.versions)} })
	return stored[0], stored[1], err
}

func (p *process) SaveHistory(_ context.Context, text, version string) error {
	conflict, err := from(p, API, func() error {
		if version != strconv.Itoa(p.versions) {
			return ErrConflict
		}
		p.storedHistory, p.versions = text, p.versions+1
		return nil
	})
	return errors.Join(conflict, err)
}

func (p *process) Publish(_ context.Context, event Event) error {
	_, err := from(p, API, func() bool {
		p.events = append(p.events, event.Reason)
		return true
	})
	return err
}

func (p *process) Autoscaler() autoscaler.Kube { return p.site }

func (s *site) ScalingRequests(context.Context, string) (text, version string, _ error) {
	s.edit(func(*Observation) { text = s.requests })
	return text, "1", nil
}

func (s *site) SetScalingRequests(_ context.Context, _, text, _ string) error {
	s.edit(func(*Observation) { s.requests = text })
	return nil
}

func (*site) CancelScaleDown(context.Context, string) error                     { return nil }
func (*site) VolumesOnlyOn(context.Context, []string) ([]machine.Volume, error) { return nil, nil }

func (p *process) Do(ctx context.Context, digest string, action Action) (err error) {
	length := time.Minute
	p.edit(func(o *Observation) {
		if action.Kind != Backup && (p.locked || digest != o.Applied.Digest) {
			err = ErrPostponed
			return
		}
		p.begun, p.locked = append(p.begun, begun{action, o.Now}), p.locked || action.Kind != Backup
		if action.Kind.IsUpdate() {
			length, o.Applied.Unfinished, o.Applied.ByRepair = p.updateTime, true, true
		}
	})
	if err != nil {
		return err
	}
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	p.edit(func(o *Observation) {
		p.locked = p.locked && action.Kind == Backup
		err = ctx.Err()
		switch {
		case err != nil:
		case action.Kind == Backup:
			o.LastBackup = o.Now.Add(-length)
		case action.Kind == Defragment:
			etcdOf(10, 10)(o)
		case p.failure != nil:
			err = p.failure
		default:
			p.update(action)
		}
	})
	return err
}

func (s *site) update(action Action) {
	o := &s.now
	plan := &o.Applied.Plan
	plan.Generation++
	plan.Pools = maps.Clone(plan.Pools)
	for _, old := range action.Retires {
		vanished(old)(o)
		leftEtcd(old)(o)
		delete(o.Nodes, old)
		name, _ := machine.ParseName("prod", old)
		name.Generation = plan.Generation
		o.add(name)
		plan.Pools[name.Pool] = slices.Clone(plan.Pools[name.Pool])
		plan.Pools[name.Pool][name.Index].Name = name.String()
	}
	for pool, scale := range action.Scale {
		for index := len(plan.Pools[pool]); index < scale.Targets[""]; index++ {
			name := machine.Name{Cluster: "prod", Slot: machine.Slot{Pool: pool, Index: index}, Generation: plan.Generation}
			o.add(name)
			plan.Pools[pool] = append(slices.Clip(plan.Pools[pool]), planner.Entry{Name: name.String()})
		}
	}
	s.digest = strconv.Itoa(plan.Generation)
	o.Applied.Digest, o.Applied.Unfinished = s.digest, false
}
