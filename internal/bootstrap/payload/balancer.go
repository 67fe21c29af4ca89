package payload

import (
	_ "embed"
	"net/netip"
	"strconv"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint"
	"github.com/slipway/slipway/internal/endpoint/base"
)

//go:embed balance.sh
var balancerScript []byte

// Balancer describes the payload of a machine of the pool lb. It holds none of the cluster's keys.
type Balancer struct {
	Cluster  spec.Cluster
	Name     string
	Address  netip.Addr
	Backends []netip.Addr
	// Authority is the certificate of the cluster's CA.
	Authority string
	// Prove makes the machine reach the API before it may hold the address.
	Prove bool
	// Maintenance is the agent to install, if any.
	Maintenance *maintenance.Agent
}

// Archive returns the payload as a tar, for Compress.
func (b Balancer) Archive() ([]byte, error) {
	own, err := endpoint.Of(b.Cluster.Endpoint).BalancerFiles(base.BalancerVM{
		Name: b.Name, Address: b.Address, Backends: b.Backends, Authority: b.Authority,
	})
	if err != nil {
		return nil, err
	}
	files := append(wayOut(b.Cluster), secret("address", b.Address.String()))
	if b.Prove {
		files = append(files, secret("proof", strconv.Itoa(b.Cluster.Endpoint.Port)))
	}
	agent, err := maintenanceFiles(b.Maintenance)
	if err != nil {
		return nil, err
	}
	return pack(balancerScript, files, agent, append(endpointFiles(own), firstBootKeys(b.Cluster)...), nil)
}
