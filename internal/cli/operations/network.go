package operations

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/clients/kube"
)

const (
	// nodesTried bounds the pods that one status starts. Every node was tried when it joined.
	nodesTried = 8
	// tryTimeout lets a node pull CoreDNS's image.
	tryTimeout = 45 * time.Second
)

// addNetwork checks DNS, and traffic between pods on different nodes.
func (s *Status) addNetwork(ctx context.Context, api *kube.Client) {
	nodes := sample(s.serving(), nodesTried)
	if len(nodes) == 0 {
		return
	}
	if err := api.CheckDNS(ctx); err != nil {
		s.Problems = append(s.Problems, err.Error())
		return
	}
	failures := make([]error, len(nodes))
	var group sync.WaitGroup
	for i, node := range nodes {
		group.Go(func() { failures[i] = api.VerifyPodNetwork(ctx, node, tryTimeout) })
	}
	group.Wait()
	for i, err := range failures {
		if err != nil {
			s.Problems = append(s.Problems, "the pod network does not work on "+nodes[i]+": "+err.Error())
		} else {
			s.NetworkWorks = append(s.NetworkWorks, nodes[i])
		}
	}
}

// serving leaves out the nodes that are coming, going or somebody else's.
func (s Status) serving() []NodeStatus {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(node NodeStatus) bool { return node.State != serving || node.Role == balancerRole })
}

// sample takes Ready nodes from each pool in turn.
func sample(nodes []NodeStatus, most int) (names []string) {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node NodeStatus) bool { return !node.Ready })
	seen, turn := map[string]int{}, map[string]int{}
	for _, node := range nodes {
		turn[node.Name] = seen[node.Pool]
		seen[node.Pool]++
	}
	slices.SortStableFunc(nodes, func(a, b NodeStatus) int { return turn[a.Name] - turn[b.Name] })
	for _, node := range nodes[:min(most, len(nodes))] {
		names = append(names, node.Name)
	}
	return names
}
