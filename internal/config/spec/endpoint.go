package spec

import (
	"net"
	"strconv"
)

// EndpointType says what serves the API's stable address.
type EndpointType string

// The endpoint types.
const (
	EndpointKubeVIP    EndpointType = "kube-vip"
	EndpointKeepalived EndpointType = "keepalived"
	EndpointHAProxy    EndpointType = "haproxy"
	EndpointAWS        EndpointType = "aws"
	EndpointF5         EndpointType = "f5"
	// EndpointExternal is a load balancer that the user runs.
	EndpointExternal EndpointType = "external"
	// EndpointCustom is one that the user's program declares.
	EndpointCustom EndpointType = "custom"
	// EndpointDisabled goes with an external control plane, which has an address of its own.
	EndpointDisabled EndpointType = "disabled"
)

// APIServerPort is where every API server listens.
const APIServerPort = 6443

// Endpoint is the API's stable address.
type Endpoint struct {
	// Type says what serves the address. Of the blocks below, only the one of that name is allowed. With an external
	// control plane it is disabled.
	Type EndpointType `json:"type,omitempty" change:"fixed"`
	// Host is a free address: in the control plane's subnet for kube-vip and keepalived, and in the balancers' for haproxy.
	// For f5 it is any IPv4 address that no VM can get, and for external and custom any address or DNS name. A custom
	// driver may choose it. The types aws and disabled have none.
	Host string `json:"host,omitempty" change:"fixed"`
	// Port cannot differ from 6443 for kube-vip and keepalived.
	Port int `json:"port,omitempty" plain:"true" change:"fixed"`
	// ExtraNames are further DNS names and addresses for the API server's certificate.
	ExtraNames []string `json:"extraNames,omitempty" change:"rolls"`
	// WithdrawDelay is how long a balancer of the types external and custom takes to notice that a control
	// plane is about to leave, 1s to 10m. Left out, it is not told.
	WithdrawDelay Duration `json:"withdrawDelay,omitzero" change:"inPlace"`

	KubeVIP    *KubeVIP    `json:"kube-vip,omitempty"`
	Keepalived *Keepalived `json:"keepalived,omitempty"`
	// HAProxy describes the pair of balancer VMs. They and the control plane need static addresses, and sealed delivery.
	HAProxy *HAProxy `json:"haproxy,omitempty"`
	// AWS describes the Network Load Balancers. Every pool needs `network.subnet`, also under DHCP. That of a pool behind a
	// balancer lies in 10.0.0.0/8, 100.64.0.0/10, 172.16.0.0/12 or 192.168.0.0/16.
	AWS *AWS `json:"aws,omitempty"`
	F5  *F5  `json:"f5,omitempty"`
}

// KubeVIP holds the settings of the endpoint type kube-vip.
type KubeVIP struct {
	// Image is a whole image name. It defaults to the release that Slipway pins, and a newer pin replaces no machine.
	Image string `json:"image,omitempty" change:"rolls"`
	// Lease is how long the address waits for a holder that has gone silent, 3s to 1m. The holder gives it up if etcd stalls
	// for two thirds of that. It defaults to 15s on a new control plane, and a newer default replaces no machine.
	Lease Duration `json:"lease,omitzero" change:"rolls"`
	// LVS makes the holder of the address spread connections over all API servers, with IPVS.
	LVS bool `json:"lvs,omitempty" change:"rolls"`
}

// Keepalived holds the settings of the endpoint type keepalived.
type Keepalived struct {
	// RouterID is the VRRP router ID, 1 to 255, unique on the subnet. It defaults to the last byte of the host
	// address, or to 1 if that is 0.
	RouterID int `json:"routerId,omitempty" plain:"true" change:"fixed"`
}

// HAProxy describes the pair of balancer VMs.
type HAProxy struct {
	Keepalived
	// CPUs, Memory and Disk are each balancer's: at least 1 CPU and 512Mi.
	CPUs   int  `json:"cpus,omitempty" change:"rolls"`
	Memory Size `json:"memory,omitzero" change:"rolls"`
	Disk   Size `json:"disk,omitzero" change:"rolls"`
	// Placement, Image and Network override the cluster's, key by key.
	Placement Placement `json:"placement,omitzero"`
	Image     Image     `json:"image,omitzero"`
	Network   Network   `json:"network,omitzero"`
	// FailureDomains names those of the cluster's that the pair uses. It defaults to the first two.
	FailureDomains []string `json:"failureDomains,omitempty" plain:"true" change:"rolls"`
}

// F5 says which BIG-IP serves the endpoint, through AS3.
type F5 struct {
	// Server is the management address: a host, with or without a port, or an https URL. If it comes to lead to another
	// device, the tenant is declared there, and stays on the old one.
	Server string `json:"server" secret:"true" change:"inPlace"`
	// User and Password default to the variables BIGIP_USER and BIGIP_PASSWORD.
	User     string `json:"user,omitempty" secret:"true" change:"inPlace"`
	Password Text   `json:"password,omitempty" change:"inPlace"`
	// LoginProvider names the authentication source.
	LoginProvider string `json:"loginProvider,omitempty" secret:"true" change:"inPlace"`
	// CA is the PEM certificate that the management certificate is checked against, in place of the system's.
	CA Text `json:"ca,omitempty" change:"inPlace"`
	// AllowUnverifiedSSL skips the check of the management certificate. It excludes `ca`.
	AllowUnverifiedSSL bool `json:"allowUnverifiedSsl,omitempty" change:"inPlace"`
	// Tenant is an AS3 tenant for this cluster alone: a letter, then letters, digits, - and _, and not Common. It defaults
	// to slipway-<name>.
	Tenant string `json:"tenant,omitempty" plain:"true" change:"fixed"`
	// SyncGroup is the device group, such as /Common/failover, to which each change is copied.
	SyncGroup string `json:"syncGroup,omitempty" change:"inPlace"`
	// Timeout is how long one declaration may take, 1h at most.
	Timeout Duration `json:"timeout,omitzero" change:"inPlace"`
}

// HostPort is the endpoint as kubeadm wants it.
func (e Endpoint) HostPort() string { return net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) }

// URL is the endpoint as a kubeconfig wants it.
func (e Endpoint) URL() string { return "https://" + e.HostPort() }

// IsVirtual tells whether the control plane nodes themselves hold the address.
func (e Endpoint) IsVirtual() bool { return e.Traits().OnControlPlane }

// UsesLVS tells whether kube-vip also balances.
func (e Endpoint) UsesLVS() bool { return e.KubeVIP != nil && e.KubeVIP.LVS }

// RouterID is VRRP's, or 0 where keepalived does not run.
func (e Endpoint) RouterID() int {
	switch {
	case e.HAProxy != nil:
		return e.HAProxy.RouterID
	case e.Keepalived != nil:
		return e.Keepalived.RouterID
	}
	return 0
}

// IsHosted tells whether something else runs the control plane.
func (c Cluster) IsHosted() bool { return c.ControlPlane.External != nil }
