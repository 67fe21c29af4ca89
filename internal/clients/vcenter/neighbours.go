package vcenter

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/types"
	"go4.org/netipx"

	"github.com/slipway/slipway/internal/plan/machine"
)

// Only the VMs that share a port group or a VLAN with the cluster are read. The same address elsewhere may be on an isolated
// network, so it stops nothing. If it is the same network after all, the guest's address probe finds out.

var (
	statusProperty      = keyProperty(machine.StatusKey)
	takeBackProperty    = keyProperty(machine.TakeBackKey)
	neighbourProperties = []string{"config.template", "config.instanceUuid", statusProperty, takeBackProperty, "guest.net"}
)

// neighbour is a VM that is not the cluster's.
type neighbour struct {
	name     string
	mark     machine.Mark
	networks []types.ManagedObjectReference
	running  bool
	// reported is VMware Tools' primary address, the only one that the property collector follows.
	reported netip.Addr
}

// cachedAddresses are the addresses that are known without reading the VM.
func (n neighbour) cachedAddresses() []netip.Addr { return append(n.mark.Addresses(), n.reported) }

func (n neighbour) String() string {
	text := fmt.Sprintf("the VM %q", n.name)
	if n.mark.Cluster != "" {
		text += fmt.Sprintf(" of the cluster %q", n.mark.Cluster)
	}
	if !n.running {
		text += ", which is powered off"
	}
	return text
}

// addressScan collects the addresses that other VMs hold.
type addressScan struct {
	*preflight
	machine.Neighbours
	// wanted has, by a port group's ID, the addresses that the cluster may take there, and anywhere has them all.
	wanted   map[string]*netipx.IPSet
	anywhere *netipx.IPSet
	// virtual is zero unless the cluster's machines hold the endpoint's address.
	virtual netip.Addr
	// names has the networks' names by ID.
	names map[string]string
	// dormant describes, by ID, the clusters that may have our endpoint and have a VM that is powered off. awake has
	// those with a running one, whose VMware Tools would report the address.
	dormant map[string]string
	awake   map[string]bool
}

func (p *preflight) newAddressScan() *addressScan {
	c := &addressScan{
		preflight: p, Neighbours: machine.Neighbours{Held: map[netip.Addr]string{}, PossiblyHeld: map[netip.Addr]bool{}},
		wanted: map[string]*netipx.IPSet{}, names: map[string]string{}, dormant: map[string]string{}, awake: map[string]bool{},
	}
	if machine.HasVirtualAddress(p.Cluster.Endpoint) {
		c.virtual, _ = netip.ParseAddr(p.Cluster.Endpoint.Host) // Validation has seen to it.
	}
	for _, network := range p.inventory.list(networks, nil) {
		c.names[network.id()] = network.name
	}
	for _, zonePool := range p.zonePools {
		first := zonePool.networkID(0)
		c.want(first, zonePool.pool.Network.Usable())
		c.want(first, zonePool.pool.Network.IPv6.Usable())
		for i, extra := range zonePool.pool.ExtraNetworks {
			c.want(zonePool.networkID(i+1), extra.Usable())
		}
	}
	return c
}

// networkID falls back on the plan in state for a name that has become ambiguous, or wrong.
func (p *zonePool) networkID(adapter int) string {
	for _, site := range []machine.Site{p.site, p.Known[p.pool.Key()]} {
		if ids := append([]string{site.NetworkID}, site.ExtraNetworkIDs...); adapter < len(ids) && ids[adapter] != "" {
			return ids[adapter]
		}
	}
	return ""
}

func (c *addressScan) want(network string, addresses *netipx.IPSet) {
	c.wanted[network] = unionOfSets(c.wanted[network], addresses)
	c.anywhere = unionOfSets(c.anywhere, addresses)
}

func unionOfSets(a, b *netipx.IPSet) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	builder.AddSet(a)
	builder.AddSet(b)
	set, _ := builder.IPSet() // The error only lists invalid values, and sets have none.
	return set
}

func (c *addressScan) isOurs(network types.ManagedObjectReference) bool {
	return c.wanted[network.Value] != nil
}

func (p *preflight) findNeighbours(ctx context.Context) (machine.Neighbours, error) {
	c := p.newAddressScan()
	clusterVMs := p.owner.ClusterVMs(p.Cluster.Name, p.ID)
	if len(p.zonePools) == 0 {
		return c.Neighbours, nil
	}
	if err := p.owner.watch.catchUp(ctx, p.client, time.Now()); err != nil {
		return c.Neighbours, err
	}
	all, suspects := c.otherVMs(clusterVMs)
	if err := c.addSameVLANs(ctx, suspects); err != nil {
		return c.Neighbours, err
	}
	var refs []types.ManagedObjectReference
	for ref, n := range all {
		if slices.ContainsFunc(n.networks, c.isOurs) && (n.running || n.mark.ClusterID != "") {
			refs = append(refs, ref)
		} else {
			c.doubt(n.cachedAddresses())
		}
	}
	if len(refs) == 0 {
		return c.Neighbours, nil
	}
	var objects []types.ObjectContent
	if err := property.DefaultCollector(p.client).Retrieve(ctx, refs, neighbourProperties, &objects); err != nil {
		return c.Neighbours, clusterVMs.retryIfGone(ctx, err)
	}
	// The first holder is the one that is named, so the order is that of the names.
	slices.SortFunc(objects, func(a, b types.ObjectContent) int { return strings.Compare(all[a.Obj].name, all[b.Obj].name) })
	for _, found := range objects {
		if err := checkSession(found.MissingSet); err != nil {
			return c.Neighbours, err
		}
		c.count(all[found.Obj], found)
	}
	for id, holder := range c.dormant {
		if !c.awake[id] && (c.PoweredOffCluster == "" || holder < c.PoweredOffCluster) {
			c.PoweredOffCluster = holder
		}
	}
	return c.Neighbours, nil
}

// otherVMs returns what the property collector knows of the VMs that are not the cluster's. suspects has the IDs of
// the other networks on which one of them seems to use an address that the cluster may take.
func (c *addressScan) otherVMs(clusterVMs *ClusterVMs) (all map[types.ManagedObjectReference]neighbour, suspects map[string]bool) {
	all, suspects = map[types.ManagedObjectReference]neighbour{}, map[string]bool{}
	for ref, vm := range c.owner.watch.all() {
		power := valueOf[types.VirtualMachinePowerState](vm.ObjectContent, "runtime.powerState")
		n := neighbour{
			name: unescape.Replace(valueOf[string](vm.ObjectContent, "name")), mark: clusterVMs.decodeMark(markOf(vm.ObjectContent)),
			networks: valueOf[types.ArrayOfManagedObjectReference](vm.ObjectContent, "network").ManagedObjectReference,
			running:  power == types.VirtualMachinePowerStatePoweredOn,
		}
		if c.isOwn(n.mark) && n.name == n.mark.Name {
			continue
		}
		n.reported, _ = netip.ParseAddr(valueOf[string](vm.ObjectContent, "guest.ipAddress")) // Zero is none.
		all[ref] = n
		if !c.sharesEndpoint(n.mark) && !slices.ContainsFunc(n.cachedAddresses(), c.mayTake) {
			continue
		}
		for _, network := range n.networks {
			if !c.isOurs(network) {
				suspects[network.Value] = true
			}
		}
	}
	return all, suspects
}

func (c *addressScan) mayTake(address netip.Addr) bool {
	return address.IsValid() && address == c.virtual || c.anywhere.Contains(address)
}

// sharesEndpoint compares the ports too: a balancer that the user runs may serve other clusters on other ports.
func (c *addressScan) sharesEndpoint(mark machine.Mark) bool {
	return c.Cluster.Endpoint.Host != "" && mark.Endpoint == c.Cluster.Endpoint.HostPort()
}

func (c *addressScan) isOwn(mark machine.Mark) bool {
	return mark.ClusterID != "" && mark.ClusterID == c.ID
}

// isMachine tells a machine that was renamed, or restored and taken back, from a copy of one.
func isMachine(found types.ObjectContent) bool {
	var status machine.Status
	text, _ := valueOf[types.OptionValue](found, statusProperty).Value.(string)
	_ = json.Unmarshal([]byte(text), &status) // A damaged one is none.
	takenBack, _ := valueOf[types.OptionValue](found, takeBackProperty).Value.(string)
	instance := valueOf[string](found, "config.instanceUuid")
	return status.InstanceUUID == instance || strings.EqualFold(strings.TrimSpace(takenBack), instance)
}

func (c *addressScan) count(n neighbour, found types.ObjectContent) {
	// A copy has its original's marks, which say nothing of its own addresses.
	if n.name != n.mark.Name && !isMachine(found) {
		n.mark = machine.Mark{}
	}
	if valueOf[bool](found, "config.template") || c.isOwn(n.mark) {
		return
	}
	c.countMark(n)
	if !n.running {
		return
	}
	for _, nic := range valueOf[types.ArrayOfGuestNicInfo](found, "guest.net").GuestNicInfo {
		// Bridges, tunnels and kube-proxy's dummy interface belong to no virtual device.
		if nic.DeviceConfigId <= 0 || !nic.Connected {
			continue
		}
		on := n.networks
		isNICs := func(ref types.ManagedObjectReference) bool {
			return c.names[ref.Value] == unescape.Replace(nic.Network)
		}
		if i := slices.IndexFunc(on, isNICs); i >= 0 {
			on = on[i : i+1]
		}
		for _, text := range nic.IpAddress {
			if address, err := netip.ParseAddr(text); err == nil {
				c.hold(address, on, n)
			}
		}
	}
}

func (c *addressScan) countMark(n neighbour) {
	mark := n.mark
	for _, address := range mark.Addresses() {
		c.hold(address, n.networks, n)
	}
	c.doubt(slices.Concat(mark.Block, mark.Backends))
	if endpoint, err := netip.ParseAddrPort(mark.Endpoint); err == nil {
		c.hold(endpoint.Addr(), n.networks, n)
	}
	if c.sharesEndpoint(mark) {
		c.Endpoint = cmp.Or(c.Endpoint, n.String())
	}

	name, _ := machine.ParseName(mark.Cluster, mark.Name)
	saysNothing := mark.Endpoint == "" && len(mark.Block) == 0
	if c.virtual.IsValid() && saysNothing && (name.IsControlPlane() || len(mark.Backends) > 0) {
		if n.running {
			c.awake[mark.ClusterID] = true
		} else if c.Held[mark.Address] != "" {
			c.dormant[mark.ClusterID] = cmp.Or(c.dormant[mark.ClusterID], fmt.Sprintf("the cluster %q", mark.Cluster))
		}
	}
}

// hold records an address that a VM has on one of some networks.
func (c *addressScan) hold(address netip.Addr, on []types.ManagedObjectReference, n neighbour) {
	for _, network := range on {
		switch {
		case !c.isOurs(network):
		case address == c.virtual:
			c.Endpoint = cmp.Or(c.Endpoint, n.String())
		case c.wanted[network.Value].Contains(address):
			c.Held[address] = cmp.Or(c.Held[address], n.String())
			return
		}
	}
	c.doubt([]netip.Addr{address})
}

func (c *addressScan) doubt(addresses []netip.Addr) {
	for _, address := range addresses {
		if c.anywhere.Contains(address) {
			c.PossiblyHeld[address] = true
		}
	}
}
