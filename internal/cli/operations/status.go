package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/provider/state"
)

// Status is how a cluster is doing.
type Status struct {
	Stack string `json:"stack"`
	// Cluster is the name of the cluster, or of the pool that was added on its own.
	Cluster  string       `json:"cluster"`
	Endpoint string       `json:"endpoint"`
	Nodes    []NodeStatus `json:"nodes"`
	// Etcd is empty for an external control plane.
	Etcd         []Member             `json:"etcd"`
	Certificates map[string]time.Time `json:"certificates"`
	// Backups is nil for a cluster without that setting.
	Backups *BackupStatus `json:"backups,omitempty"`
	// NetworkWorks names the nodes that passed the check of DNS and of traffic between pods.
	NetworkWorks []string `json:"networkWorks,omitempty"`
	// Updating says that an update is under way. The machines that it is adding or removing are no problem.
	Updating bool `json:"updating"`
	// Stopped says that the cluster waits for `slipway start`, which counts as a problem.
	Stopped bool `json:"stopped"`
	// Held is what the last update left to a later one. It is no problem.
	Held []Held `json:"held,omitempty"`
	// Problems is empty for a healthy cluster. Notes are worth knowing, but no fault of the cluster's.
	Problems []string `json:"problems"`
	Notes    []string `json:"notes"`
}

// NodeStatus is a machine that the stack, vCenter or the cluster knows of.
type NodeStatus struct {
	Name string `json:"name"`
	// Role is control-plane, worker or balancer.
	Role    string `json:"role"`
	Pool    string `json:"pool"`
	Address string `json:"address"`
	Version string `json:"version"`
	Ready   bool   `json:"ready"`
	// VM is on, off, disconnected or none. It is empty if vCenter was not asked.
	VM string `json:"vm"`
	// State is serving, or says in a few words how far the machine is from that.
	State    string `json:"state"`
	Cordoned bool   `json:"cordoned"`
}

// Member is one of etcd's.
type Member struct {
	Name    string `json:"name"`
	Leader  bool   `json:"leader"`
	Healthy bool   `json:"healthy"`
	Learner bool   `json:"learner"`
	// Problem says why it is not healthy, as by an alarm.
	Problem string `json:"problem,omitempty"`
	// Bytes is the size of its database, which is what counts against the quota. Defragmenting leaves BytesInUse.
	// All three are zero if it does not answer, and the quota also if there is none.
	Bytes      int64 `json:"bytes,omitempty"`
	BytesInUse int64 `json:"bytesInUse,omitempty"`
	QuotaBytes int64 `json:"quotaBytes,omitempty"`
	// Alarms has NOSPACE or CORRUPT. An alarm is the whole cluster's.
	Alarms []string `json:"alarms,omitempty"`
}

func (m Member) role() string {
	switch {
	case m.Learner:
		return "learner"
	case !m.Healthy:
		return "unhealthy"
	case m.Leader:
		return "leader"
	}
	return "member"
}

// Statuses asks the stack, the cluster and vCenter about one cluster or added pool, or with an empty name about each.
// A cluster that does not answer is a problem in its status, not an error.
func (s *Stack) Statuses(ctx context.Context, cluster string) (all []Status, err error) {
	exported, records, err := s.records(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := records.Choose(cluster)
	if err != nil {
		return nil, err
	}
	for _, record := range chosen {
		seen, api, err := s.survey(ctx, exported, record, records)
		if err != nil {
			return nil, err
		}
		status := seen.judge(s.Name())
		status.Held = seen.stillToDo()
		if seen.nodes != nil && !status.Stopped && !record.Settings().Bootstrap.SkipNetworkCheck {
			status.addNetwork(ctx, api)
		}
		status.Backups = s.backupStatus(ctx, record)
		all = append(all, status)
	}
	return all, ctx.Err()
}

// Err is nil for a healthy cluster.
func (s Status) Err() error {
	if len(s.Problems) == 0 {
		return nil
	}
	return fmt.Errorf("the cluster %s is not healthy:\n  %s", s.Cluster, strings.Join(s.Problems, "\n  "))
}

// AwaitHealthy gives the stack's clusters some time to come to rest, and returns how they then are. A stack may have none.
func (s *Stack) AwaitHealthy(ctx context.Context, timeout time.Duration) (all []Status, err error) {
	err = wait.For(ctx, timeout, func(ctx context.Context) (err error) {
		all, err = s.Statuses(ctx, "")
		if err != nil && !errors.Is(err, state.ErrNoCluster) {
			return err
		}
		for _, status := range all {
			if err := status.Err(); err != nil {
				return err
			}
			if status.Updating {
				return fmt.Errorf("another update of %s is under way", s.Name())
			}
		}
		for _, status := range all {
			for _, note := range status.Notes {
				s.engine.Report(Event{Warning: true, Message: note})
			}
		}
		return nil
	})
	return all, err
}

// Text is the status for a terminal or a log. It leaves the problems to Err.
func (s Status) Text() string {
	text := fmt.Sprintf("Cluster %s of the stack %s, at %s\n\n%s", s.Cluster, s.Stack, cmp.Or(s.Endpoint, "no endpoint yet"), table(s.rows()))
	text += s.etcdTable()
	if n := len(s.NetworkWorks); n > 0 {
		text += fmt.Sprintf("\nThe pod network passed its check on %d of %d nodes.\n", n, len(s.serving()))
	}
	if len(s.Certificates) > 0 {
		rows := [][]string{{"Certificate", "Expires"}}
		for _, name := range slices.Sorted(maps.Keys(s.Certificates)) {
			rows = append(rows, []string{name, s.Certificates[name].Format(time.DateOnly)})
		}
		text += "\n" + table(rows)
	}
	text += s.Backups.text(time.Now())
	if len(s.Held) > 0 {
		text += "\n" + heldTitle + ":\n"
	}
	for _, held := range s.Held {
		text += "  " + printable(held.String()) + "\n"
	}
	if len(s.Notes) > 0 {
		text += "\nNote: " + strings.Join(s.Notes, "\nNote: ") + "\n"
	}
	return text
}

// rows gives a member of etcd that is no machine's a row of its own.
func (s Status) rows() [][]string {
	rows := [][]string{{"Node", "Role", "Address", "Version", "VM", "Ready", "State", "etcd"}}
	members := slices.Clone(s.Etcd)
	for _, node := range s.Nodes {
		ready, condition, role := "no", node.State, ""
		if node.Ready {
			ready = "yes"
		} else if node.Role == balancerRole || node.State == unseen {
			ready = ""
		}
		if node.Cordoned {
			condition += ", cordoned"
		}
		if i := slices.IndexFunc(members, func(m Member) bool { return m.Name == node.Name }); i >= 0 {
			role, members = members[i].role(), slices.Delete(members, i, i+1)
		}
		rows = append(rows, []string{node.Name, node.Role, node.Address, node.Version, node.VM, ready, condition, role})
	}
	for _, member := range members {
		rows = append(rows, []string{member.Name, "", "", "", "", "", "only in etcd", member.role()})
	}
	return rows
}
