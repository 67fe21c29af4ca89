package spec

import (
	"net"
	"strconv"
)

// HostPort is the endpoint as kubeadm wants it.
func (e Endpoint) HostPort() string { return net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) }

// URL is the endpoint as a kubeconfig wants it.
func (e Endpoint) URL() string { return "https://" + e.HostPort() }

// IsVirtual tells whether the control plane nodes themselves hold the address.
func (e Endpoint) IsVirtual() bool { return e.Type == EndpointKubeVIP || e.Type == EndpointKeepalived }
