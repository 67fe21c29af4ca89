package firstboot

import (
	"cmp"
	_ "embed"
	"net/netip"
	"strings"
)

const (
	probeUnitName = "slipway-probe.service"
	probeFile     = "/etc/slipway/probe"
	// The probe shares the agent's stateDirectory.
	stateDirectory = "/var/lib/slipway"
)

//go:embed probe.sh
var probeScript string

// probes lists the addresses that the first boot asks the network about, as the script takes them.
func (m Machine) probes() (items []string) {
	add := func(kind string, a adapter, address netip.Addr) {
		if address.IsValid() {
			items = append(items, kind+","+cmp.Or(a.mac, firstAdapter)+","+address.String())
		}
	}
	adapters := m.adapters()
	for _, a := range adapters {
		for _, prefix := range a.addresses {
			add("own", a, prefix.Addr())
		}
	}
	add("virtual", adapters[0], m.Virtual)
	for _, gateway := range adapters[0].gateways {
		add("gateway", adapters[0], gateway)
	}
	return items
}

// probeCommand is for cloud-init, which runs nothing of ours before it has set the network up. This is the first that
// it does run, before it writes any file and before the services that would use the addresses.
func (m Machine) probeCommand() command {
	return append(command{"bash", "-c", probeScript, "probe", stateDirectory, m.Name, "configured"}, m.probes()...)
}

// probeUnit is for Ignition, and comes before the network.
func (m Machine) probeUnit() string {
	words := append([]string{"/bin/bash", probeFile, stateDirectory, m.Name, "unconfigured"}, m.probes()...)
	return string(serialise(
		section("Unit",
			"Description", "Slipway address probe", "DefaultDependencies", "no",
			// VMware Tools may be a system extension.
			"After", "local-fs.target systemd-udev-trigger.service systemd-sysext.service",
			"Wants", "network-pre.target", "Before", "network-pre.target systemd-networkd.service shutdown.target",
			"Conflicts", "shutdown.target"),
		section("Service",
			"Type", "oneshot",
			// An interface that is up cannot be renamed.
			"ExecStartPre", "-udevadm settle --timeout=10",
			"ExecStart", strings.Join(words, " ")),
		section("Install", "WantedBy", "multi-user.target"),
	))
}
