package components

import (
	"maps"

	"github.com/slipway/slipway/internal/firstboot"
	"github.com/slipway/slipway/internal/machine"
)

// extraConfig is a new VM's first-boot data and its mark.
func (m *machines) extraConfig(p planned, clusterID string) (map[string]string, error) {
	keys, err := firstboot.Machine{
		Name: p.Name, Address: p.Address, Network: p.pool.Network, ExtraNetworks: p.pool.ExtraNetworks, Others: p.Others,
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
	keys[machine.MarkKey], err = machine.Mark{
		ClusterID: clusterID, Cluster: m.Spec.Name, Name: p.Name, Address: p.Address, Others: p.Others,
		Version: p.pool.KubernetesVersion, Shape: p.shape, Disks: len(p.site.Template.Disks) + len(p.pool.ExtraDisks), RootDisk: p.site.RootDisk(p.Name), Backends: p.backends,
	}.Encode()
	return keys, err
}
