package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/quorum"
	"github.com/slipway/slipway/internal/state"
	"github.com/slipway/slipway/internal/wait"
)

// askTimeout rides out a failover.
const askTimeout = 20 * time.Second

// Status is how a cluster is doing.
type Status struct {
	Stack    string       `json:"stack"`
	Endpoint string       `json:"endpoint"`
	Nodes    []NodeStatus `json:"nodes"`
	// Etcd is empty for an external control plane.
	Etcd         []Member             `json:"etcd"`
	Certificates map[string]time.Time `json:"certificates"`
	// NetworkWorks names the nodes that passed the check of DNS and of traffic between pods.
	NetworkWorks []string `json:"networkWorks,omitempty"`
	// Problems is empty for a healthy cluster.
	Problems []string `json:"problems"`
}

// NodeStatus is one of the nodes that the last update left.
type NodeStatus struct {
	Name    string `json:"name"`
	Role    string `json:"role"`
	Pool    string `json:"pool"`
	Address string `json:"address"`
	Version string `json:"version"`
	Ready   bool   `json:"ready"`
}

// Member is one of etcd's.
type Member struct {
	Name    string `json:"name"`
	Leader  bool   `json:"leader"`
	Healthy bool   `json:"healthy"`
}

func (m Member) role() string {
	switch {
	case !m.Healthy:
		return "unhealthy"
	case m.Leader:
		return "leader"
	}
	return "member"
}

// Status asks the cluster. One that does not answer is a problem in the status, not an error.
func (s *Stack) Status(ctx context.Context) (Status, error) {
	stated, err := s.outputs(ctx)
	if err != nil {
		return Status{}, err
	}
	exported, err := s.engine.Export(ctx)
	if err != nil {
		return Status{}, err
	}
	skipsNetwork, err := state.SkipsNetworkCheck(exported)
	if err != nil {
		return Status{}, err
	}
	_, api, members, err := reach(exported, "")
	if errors.Is(err, state.ErrExternal) {
		var external kube.External
		if external, err = kube.ParseExternal(stated.Kubeconfig); err == nil {
			api, err = external.Client("")
		}
	}
	if err != nil {
		return Status{}, err
	}
	status := Status{Stack: s.Name(), Endpoint: stated.Endpoint, Nodes: stated.Nodes, Etcd: []Member{}, Certificates: stated.CertificateExpiry, Problems: []string{}}
	nodes, err := wait.Value(ctx, askTimeout, api.Nodes)
	if err != nil {
		status.Problems = append(status.Problems, "the API does not answer: "+err.Error())
		return status, ctx.Err()
	}
	status.addNodes(nodes)
	if members != nil {
		status.addEtcd(wait.Value(ctx, askTimeout, members.Members))
	}
	if !skipsNetwork {
		status.addNetwork(ctx, api)
	}
	status.addExpired(time.Now())
	return status, ctx.Err()
}

func (s *Status) addNodes(nodes map[string]machine.Node) {
	for i, stated := range s.Nodes {
		node, exists := nodes[stated.Name]
		if s.Nodes[i].Ready = node.Ready; !exists {
			s.Problems = append(s.Problems, stated.Name+" is not in the cluster")
			continue
		}
		if s.Nodes[i].Version = node.Version.String(); !node.Ready {
			s.Problems = append(s.Problems, stated.Name+" is not Ready: "+node.Reason)
		}
	}
}

func (s *Status) addEtcd(members quorum.Members, err error) {
	if err == nil {
		for _, member := range members {
			s.Etcd = append(s.Etcd, Member{Name: member.String(), Leader: member.Leader, Healthy: member.Serves()})
		}
		slices.SortFunc(s.Etcd, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
		// A healthy etcd is one that could take another member.
		err = members.CheckAddition()
	}
	if err != nil {
		s.Problems = append(s.Problems, err.Error())
	}
}

func (s *Status) addExpired(now time.Time) {
	for _, name := range slices.Sorted(maps.Keys(s.Certificates)) {
		if s.Certificates[name].Before(now) {
			s.Problems = append(s.Problems, "the certificate of "+name+" has expired")
		}
	}
}

// Err is nil for a healthy cluster.
func (s Status) Err() error {
	if len(s.Problems) == 0 {
		return nil
	}
	return fmt.Errorf("the cluster of %s is not healthy:\n  %s", s.Stack, strings.Join(s.Problems, "\n  "))
}

// AwaitHealthy gives a cluster some time to come to rest.
func (s *Stack) AwaitHealthy(ctx context.Context, timeout time.Duration) error {
	return wait.For(ctx, timeout, func(ctx context.Context) error {
		status, err := s.Status(ctx)
		return errors.Join(err, status.Err())
	})
}

// Text is the status for a terminal or a log. It leaves the problems to Err.
func (s Status) Text() string {
	rows := [][]string{{"Node", "Role", "Address", "Version", "Ready", "etcd"}}
	for _, node := range s.Nodes {
		role := ""
		if i := slices.IndexFunc(s.Etcd, func(m Member) bool { return m.Name == node.Name }); i >= 0 {
			role = s.Etcd[i].role()
		}
		rows = append(rows, []string{node.Name, node.Role, node.Address, node.Version, map[bool]string{true: "yes", false: "no"}[node.Ready], role})
	}
	text := fmt.Sprintf("Stack %s, at %s\n\n%s", s.Stack, s.Endpoint, table(rows))
	if n := len(s.NetworkWorks); n > 0 {
		text += fmt.Sprintf("\nThe pod network passed its check on %d of %d nodes.\n", n, len(s.Nodes))
	}
	if len(s.Certificates) == 0 {
		return text
	}
	rows = [][]string{{"Certificate", "Expires"}}
	for _, name := range slices.Sorted(maps.Keys(s.Certificates)) {
		rows = append(rows, []string{name, s.Certificates[name].Format(time.DateOnly)})
	}
	return text + "\n" + table(rows)
}
