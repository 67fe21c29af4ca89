package firstboot

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
)

func TestAdaptersInBothFormats(t *testing.T) {
	storage := spectest.Storage()
	storage.MTU, storage.Routes = 9000, []spec.Route{{To: netip.MustParsePrefix("172.16.0.0/12"), Via: netip.MustParseAddr("10.29.0.1")}}
	several := static(t)
	several.Network = spectest.Cluster(t, spectest.DualStack).Network
	several.ExtraNetworks = []spec.ExtraNetwork{storage, {Name: "leased"}, {Name: "trunk", NoAddress: true}}
	several.Others = map[string]netip.Addr{
		spec.IPv6Key: netip.MustParseAddr("fd00:20::100"), spec.AdapterKey(0): netip.MustParseAddr("10.29.0.20"),
	}
	several.MAC = func(adapter int) string { return fmt.Sprintf("02:00:00:00:00:%02d", adapter) }

	advertised := Machine{Name: several.Name, Others: several.Others, Network: spec.Network{DHCP: true, IPv6: spec.IPv6{
		Subnet: several.Network.IPv6.Subnet,
		Routes: []spec.Route{{To: netip.MustParsePrefix("fd01::/16"), Via: netip.MustParseAddr("fd00:20::2")}},
	}}}

	for name, machine := range map[string]Machine{"adapters": several, "advertised": advertised} {
		golden.Check(t, "metadata-"+name+".yaml", render(t, machine.Metadata))
		var units []byte
		for _, file := range machine.networkFiles() {
			units = fmt.Appendf(units, "# %s\n%s", file.Path, file.Content)
		}
		golden.Check(t, "networkd-"+name+".txt", units)
	}
}

func TestAMachineWithoutIPv4(t *testing.T) {
	m := Machine{Name: "prod-cp-0-g1", Address: netip.MustParseAddr("fd00:20::100"), Network: spectest.Cluster(t, spectest.IPv6Only).Network}
	golden.Check(t, "metadata-ipv6.yaml", render(t, m.Metadata))
	if got := m.earlyNetwork(); got != "ip=[fd00:20::100]::[fe80::1]:64:prod-cp-0-g1:e*:off:[fd00:20::2]" {
		t.Errorf("got %s", got)
	}
}

// A card that is passed through has a name like any other's.
func TestAMachineWithDevicesFindsItsAdapterByAddress(t *testing.T) {
	m := static(t)
	m.HasDevices, m.MAC = true, func(int) string { return "02:00:00:00:00:07" }
	for _, document := range []string{string(render(t, m.Metadata)), string(m.networkFiles()[0].Content)} {
		if !strings.Contains(document, m.MAC(0)) || strings.Contains(document, firstAdapter) {
			t.Errorf("got\n%s", document)
		}
	}
}
