package payload

import (
	_ "embed"
	"net/netip"
	"strconv"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/vip"
)

//go:embed balance.sh
var balancerScript []byte

// Balancer describes the payload of one of the endpoint type haproxy's machines. It holds none of the cluster's keys.
type Balancer struct {
	Cluster  spec.Cluster
	Name     string
	Address  netip.Addr
	Backends []netip.Addr
	// Authority is the certificate of the cluster's CA.
	Authority string
	// Prove makes the machine reach the API before it may hold the address.
	Prove bool
}

// Archive returns the payload as a gzipped tar.
func (b Balancer) Archive() ([]byte, error) {
	haproxy, err := vip.HAProxyConfig(b.Cluster.Endpoint, b.Backends)
	if err != nil {
		return nil, err
	}
	keepalived, err := vip.KeepalivedConfig(b.Cluster.Endpoint, b.Name, b.Address)
	if err != nil {
		return nil, err
	}
	files := append(wayOut(b.Cluster), secret("address", b.Address.String()))
	if b.Prove {
		files = append(files, secret("proof", strconv.Itoa(b.Cluster.Endpoint.Port)))
	}
	return pack(balancerScript, files, []file{
		{vip.HAProxyConfigFile, 0o644, haproxy},
		{vip.HAProxyAuthorityFile, 0o644, []byte(b.Authority)},
		{vip.KeepalivedConfigFile, 0o644, keepalived},
		{vip.KeepalivedCheckFile, 0o755, []byte(vip.HAProxyCheck)},
		{vip.KeepalivedOrderFile, 0o644, []byte(vip.KeepalivedOrder)},
	}, nil)
}
