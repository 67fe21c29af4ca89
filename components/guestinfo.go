package components

import (
	"maps"
	"net/netip"

	"github.com/slipway/slipway/internal/bootstrap/firstboot"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// extraConfig is a new VM's first-boot data and its mark.
func (m *machines) extraConfig(p planned, clusterID string, machinePlan wire.MachinePlanState) (map[string]string, error) {
	// Its VM exists and ignores these, and it may lack an address that the settings ask for.
	if p.Held {
		return map[string]string{}, nil
	}
	keys, err := firstboot.Machine{
		Name: p.Name, Address: p.Address, Network: p.pool.Network, ExtraNetworks: p.pool.ExtraNetworks, Others: p.Others, Virtual: m.firstToTake(p),
		MAC:               func(adapter int) string { return machine.MAC(clusterID, p.Name, adapter) },
		HasDevices:        len(p.pool.PCIDevices) > 0,
		SSHAuthorizedKeys: m.Spec.SSHAuthorizedKeys, Delivery: m.Spec.Bootstrap.Delivery,
		Balancer: p.pool.Balancer, Additions: m.firstBoot[m.pool.Name], Image: p.pool.Image,
		KubernetesVersion: p.pool.KubernetesVersion, TrustedCAs: m.Spec.TrustedCAs, Proxy: m.Spec.Proxy, NoProxy: m.Spec.NoProxy(),
	}.Guestinfo()
	if err != nil {
		return nil, err
	}
	maps.Copy(keys, deviceSettings(p))
	mark := machine.Mark{
		ClusterID: clusterID, Cluster: m.Spec.Name, Name: p.Name, Address: p.Address, Others: p.Others,
		Version: p.pool.KubernetesVersion, Shape: p.shape, Disks: len(p.site.Template.Disks) + len(p.pool.ExtraDisks), RootDisk: p.site.RootDisk(p.Name), Backends: p.backends,
	}
	if m.Spec.Endpoint.Host != "" {
		mark.Endpoint = m.Spec.Endpoint.HostPort()
	}
	if m.pool.IsControlPlane() {
		mark.Block = machinePlan.Plan.ControlPlaneBlock
	}
	if owner := machinePlan.Plan.Owner; owner != "" {
		keys[machine.OwnerKey], err = machine.Ownership{ClusterID: clusterID, Owner: owner}.Encode()
		if err != nil {
			return nil, err
		}
	}
	keys[machine.MarkKey], err = mark.Encode()
	return keys, err
}

// firstToTake returns the virtual address for the node that starts the cluster and for that cluster's balancers, and zero for any other machine.
func (m *machines) firstToTake(p planned) (virtual netip.Addr) {
	name, _ := machine.ParseName(m.Spec.Name, p.Name)
	if p.initializing && (m.pool.Balancer || m.Spec.Endpoint.IsVirtual() && name.IsControlPlane() && name.Index == 0) {
		virtual, _ = netip.ParseAddr(m.Spec.Endpoint.Host) // Validation has seen to it.
	}
	return virtual
}
