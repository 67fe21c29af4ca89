package watch

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"
)

// noteSource logs when a source stops answering and when it is back, and nothing between.
func (w *Watcher) noteSource(ctx context.Context, source Source, err error) (answers bool) {
	switch failing := w.cannotRead(source); {
	case ctx.Err() != nil:
		return false
	case err != nil && !failing:
		w.log.Warn("cannot read", "source", source, "error", err.Error())
	case err == nil && failing:
		w.log.Info("can read again", "source", source)
	}
	delete(w.current.Unreachable, source)
	if err != nil {
		w.current.Unreachable[source] = err.Error()
	}
	return err == nil
}

// lastingHolds are the earlier ones that are not seen to have ended. A Decision lacks them while an action runs or vCenter is away.
func (w *Watcher) lastingHolds() []Hold {
	if len(w.current.Holds) == 0 || w.seen.VMsKnown && !w.changing() {
		return nil
	}
	idle := w.observation()
	idle.History.Attempts = nil
	ifIdle := Decide(idle).Holds
	seesAll := idle.VMsKnown && idle.Nodes != nil && !w.cannotRead(Etcd)
	return slices.DeleteFunc(slices.Clone(w.current.Holds), func(hold Hold) bool {
		released := hold.Reason == NodeHeld && idle.Nodes != nil && !idle.Nodes[hold.Machine].Held
		return hold.Reason == BackingOff || released || seesAll && !slices.Contains(ifIdle, hold)
	})
}

// noteHolds tells of each hold once.
func (w *Watcher) noteHolds(ctx context.Context, holds []Hold) {
	for _, hold := range w.lastingHolds() {
		if !slices.Contains(holds, hold) {
			holds = append(holds, hold)
		}
	}
	published := map[Hold]bool{}
	for _, hold := range holds {
		done, known := w.holds[hold]
		routine := slices.Contains([]HoldReason{OutsideWindow, Recovering, ClusterStopped, NodeHeld}, hold.Reason)
		if !known {
			level := slog.LevelWarn
			if routine {
				level = slog.LevelInfo
			}
			w.log.Log(ctx, level, "holding back", "reason", hold.Reason, "detail", hold.Message)
		}
		event := Event{Warning: !routine, Reason: string(hold.Reason), Message: hold.Message, Node: hold.Machine}
		published[hold] = done || w.seen.Nodes != nil && w.publish(ctx, event)
	}
	for _, hold := range w.current.Holds {
		if _, lasts := published[hold]; !lasts {
			w.log.Info("no longer holding back", "reason", hold.Reason, "machine", hold.Machine)
		}
	}
	w.holds, w.current.Holds = published, holds
}

// publish may fail without harm, since the log has the same.
func (w *Watcher) publish(ctx context.Context, event Event) (done bool) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout/3)
	defer cancel()
	return w.stack.Publish(ctx, event) == nil
}

func (w *Watcher) noteSight(machines []Machine) {
	s, applied := &w.current, &w.seen.Applied
	s.Cluster, s.Etcd, s.LastBackup, s.BackupEvery = applied.Cluster.Name, w.seen.Members, w.seen.LastBackup, applied.backupEvery()
	s.ControlPlaneExpiry, s.KubeconfigExpiry, s.AuthorityExpiry = w.seen.controlPlaneExpiry(), applied.KubeconfigExpiry, applied.AuthorityExpiry
	s.RenewBefore = applied.Cluster.Certificates.RenewBefore.Std()
	s.Machines = map[string]map[State]int{}
	for _, pool := range w.seen.pools {
		s.Machines[pool.Name] = map[State]int{}
	}
	broken := map[string]bool{}
	for _, m := range machines {
		name := m.Name.String()
		if counts := s.Machines[m.Name.Pool]; counts != nil {
			counts[m.State]++
		}
		if m.isBroken() && !w.broken[name] {
			w.log.Warn("a machine is broken", "machine", name, "problem", m.Problem, "since", m.Since)
		} else if m.State == Ready && w.broken[name] {
			w.log.Info("a machine is back", "machine", name)
		}
		broken[name] = m.isBroken() || m.State == Unknown && w.broken[name]
	}
	w.broken = broken
}

func (w *Watcher) publishStatus() {
	status := w.current
	status.LastTurn = time.Now()
	status.Unreachable, status.Running = maps.Clone(status.Unreachable), maps.Clone(status.Running)
	status.Actions = map[Kind]map[Result]int{}
	for kind, counts := range w.current.Actions {
		status.Actions[kind] = maps.Clone(counts)
	}
	w.status.Store(&status)
}
