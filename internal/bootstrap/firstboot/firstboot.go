// Package firstboot renders what a VM is made with: its name, its network and the boot agent. None of it is
// secret or depends on the cluster, so every VM can boot before the cluster exists.
package firstboot

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/netip"

	"github.com/slipway/slipway/internal/config/spec"
)

const (
	unitName = "slipway-agent.service"
	unitFile = "/etc/systemd/system/" + unitName
)

var (
	// Agent is the script that speaks the protocol of package guest.
	//go:embed agent.sh
	Agent string
	//go:embed agent.service
	agentUnit string
)

// Machine describes one first boot.
type Machine struct {
	Name string
	// Address is zero under DHCP.
	Address       netip.Addr
	Network       spec.Network
	ExtraNetworks []spec.ExtraNetwork
	// Others has the static IPv6 address and those of the further adapters, by the key of the address list that each comes from.
	Others map[string]netip.Addr
	// Virtual is the endpoint's address, for a machine that may be the first to take it.
	Virtual netip.Addr
	// HasDevices marks a machine with PCI devices, any of which may be a network card.
	HasDevices bool
	// MAC gives each adapter's address, the first being 0. It is needed only with ExtraNetworks or HasDevices.
	MAC               func(adapter int) string
	SSHAuthorizedKeys []string
	Delivery          spec.Delivery
	// Balancer marks a machine that needs no kubeadm.
	Balancer bool
	Additions

	Image spec.Image
	// The rest is for fetching Image.Extension.
	KubernetesVersion spec.Version
	TrustedCAs        []string
	Proxy             *spec.Proxy
	NoProxy           []string
}

// Guestinfo returns the keys that cloud-init's VMware datasource reads, or Ignition.
func (m Machine) Guestinfo() (map[string]string, error) {
	keys := map[string]string{}
	documents := map[string]func() ([]byte, error){"guestinfo.metadata": m.Metadata, "guestinfo.userdata": m.Userdata}
	if m.Image.Format == spec.Ignition {
		documents = map[string]func() ([]byte, error){"guestinfo.ignition.config.data": m.Ignition}
		if !m.Network.DHCP {
			keys["guestinfo.afterburn.initrd.network-kargs"] = m.earlyNetwork()
		}
	}
	for key, render := range documents {
		document, err := render()
		if err != nil {
			return nil, err
		}
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		if _, err := zipper.Write(document); err != nil {
			return nil, err
		}
		if err := zipper.Close(); err != nil {
			return nil, err
		}
		keys[key] = base64.StdEncoding.EncodeToString(packed.Bytes())
		if size := len(keys[key]); size > maxValue {
			return nil, fmt.Errorf("the first-boot data takes %d bytes, and guestinfo carries %d; put large files in the template",
				size, maxValue)
		}
		keys[key+".encoding"] = "gzip+base64"
	}
	return keys, nil
}

// agentFiles leave out the unit, which each format installs in its own way.
func (m Machine) agentFiles() []File {
	environment := "DELIVERY=" + string(m.Delivery) + "\n"
	if m.Balancer {
		environment += "ROLE=balancer\n"
	}
	return []File{{Path: "/etc/slipway/agent", Content: []byte(Agent)}, {Path: "/etc/slipway/agent.env", Content: []byte(environment)}}
}
