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

// Endpoint is the API's stable address. Type, Host and Port cannot change.
type Endpoint struct {
	Type EndpointType `json:"type,omitempty"`
	// Host is an address, or for the types external and custom also a DNS name. The type aws has none.
	Host string `json:"host,omitempty"`
	// Port cannot differ from 6443 where the control plane holds the address.
	Port int `json:"port,omitempty" plain:"true"`
	// ExtraNames are further DNS names and addresses for the API server's certificate.
	ExtraNames []string `json:"extraNames,omitempty"`
	// WithdrawDelay is how long a balancer of the types external and custom takes to notice that a control
	// plane is about to leave. Left out, it is not told.
	WithdrawDelay Duration `json:"withdrawDelay,omitzero"`

	KubeVIP    *KubeVIP    `json:"kube-vip,omitempty"`
	Keepalived *Keepalived `json:"keepalived,omitempty"`
	HAProxy    *HAProxy    `json:"haproxy,omitempty"`
	AWS        *AWS        `json:"aws,omitempty"`
	F5         *F5         `json:"f5,omitempty"`
}

// KubeVIP holds the settings of the endpoint type kube-vip.
type KubeVIP struct {
	// Image replaces kube-vip's. It stays empty by default, so that a newer default in Slipway replaces no machine.
	Image string `json:"image,omitempty"`
	// Lease is how long the address waits for a holder that has gone silent. The holder gives it up if etcd stalls for
	// two thirds of that. Left out, it is 15s on a new control plane, and a newer default in Slipway replaces no machine.
	Lease Duration `json:"lease,omitzero"`
	// LVS makes the holder of the address spread connections over all API servers, with IPVS.
	LVS bool `json:"lvs,omitempty"`
}

// Keepalived holds the settings of the endpoint type keepalived.
type Keepalived struct {
	// RouterID is the VRRP router ID, unique on the subnet. It defaults to the last byte of the host
	// address, and cannot change.
	RouterID int `json:"routerId,omitempty" plain:"true"`
}

// HAProxy describes the pair of balancer VMs.
type HAProxy struct {
	Keepalived
	// CPUs, Memory and Disk are each balancer's.
	CPUs   int  `json:"cpus,omitempty"`
	Memory Size `json:"memory,omitzero"`
	Disk   Size `json:"disk,omitzero"`
	// Placement, Image and Network override the cluster's, field by field.
	Placement Placement `json:"placement,omitzero"`
	Image     Image     `json:"image,omitzero"`
	Network   Network   `json:"network,omitzero"`
	// FailureDomains names those of the cluster's that the pair uses. Left out, it uses the first two.
	FailureDomains []string `json:"failureDomains,omitempty" plain:"true"`
}

// F5 says which BIG-IP serves the endpoint, through AS3.
type F5 struct {
	// Server is the management address, as a host with or without a port.
	Server string `json:"server" secret:"true"`
	// User and Password default to the variables BIGIP_USER and BIGIP_PASSWORD.
	User     string `json:"user,omitempty" secret:"true"`
	Password Text   `json:"password,omitempty"`
	// LoginProvider names the authentication source. It defaults to tmos.
	LoginProvider string `json:"loginProvider,omitempty" secret:"true"`
	// CA is the PEM certificate that the management certificate is checked against, in place of the system's.
	CA Text `json:"ca,omitempty"`
	// AllowUnverifiedSSL skips the check of the management certificate.
	AllowUnverifiedSSL bool `json:"allowUnverifiedSsl,omitempty"`
	// Tenant is the cluster's alone. It defaults to slipway-<name>, and cannot change.
	Tenant string `json:"tenant,omitempty" plain:"true"`
	// SyncGroup is the device group, such as /Common/failover, to which each change is copied.
	SyncGroup string `json:"syncGroup,omitempty"`
	// Timeout is how long one declaration may take.
	Timeout Duration `json:"timeout,omitzero"`
}

// HostPort is the endpoint as kubeadm wants it.
func (e Endpoint) HostPort() string { return net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) }

// URL is the endpoint as a kubeconfig wants it.
func (e Endpoint) URL() string { return "https://" + e.HostPort() }

// IsVirtual tells whether the control plane nodes themselves hold the address.
func (e Endpoint) IsVirtual() bool { return e.Type == EndpointKubeVIP || e.Type == EndpointKeepalived }

// isUsersOwn tells whether the balancer is one that Slipway knows nothing of.
func (e Endpoint) isUsersOwn() bool { return e.Type == EndpointExternal || e.Type == EndpointCustom }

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
