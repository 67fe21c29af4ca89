package state

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/provider/wire"
)

// ControlPlanes returns those of a cluster that an export records as serving.
func ControlPlanes(exported []byte, cluster string) (peers []quorum.Peer, err error) {
	var state deployment
	if err := json.Unmarshal(exported, &state); err != nil {
		return nil, fmt.Errorf("reading the stack's state: %w", err)
	}
	for _, resource := range state.Resources {
		if resource.Type != wire.NodeType {
			continue
		}
		var node struct {
			Name              string
			Address           netip.Addr
			CertificateExpiry time.Time
		}
		if err := json.Unmarshal(resource.Outputs, &node); err != nil {
			return nil, fmt.Errorf("reading the stack's state: %w", err)
		}
		name, ours := machine.ParseName(cluster, node.Name)
		if ours && name.IsControlPlane() && !slices.ContainsFunc(peers, func(p quorum.Peer) bool { return p.Name == node.Name }) {
			peers = append(peers, quorum.Peer{Name: node.Name, Address: node.Address, Expiry: node.CertificateExpiry})
		}
	}
	return peers, nil
}
