package machine

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

// equipped sets what concerns images, hardware, restricted networks and hardening.
func equipped(c *spec.Cluster) {
	c.Image = spec.Image{
		OVA:       "node.ova",
		SHA256:    strings.Repeat("ab", 32),
		Format:    spec.Ignition,
		Extension: &spec.Extension{SHA256: strings.Repeat("cd", 32)},
	}
	c.Placement.StoragePolicy, c.Placement.Tags = "gold", map[string]string{"owner": "platform"}
	c.Network.MTU = 9000
	c.Network.NTP = []string{"a.test", "b.test"}
	c.Network.SearchDomains = []string{"a.test", "b.test"}
	c.Network.Routes = []spec.Route{{To: netip.MustParsePrefix("172.16.0.0/12"), Via: netip.MustParseAddr("10.20.0.5")}}
	c.Proxy, c.ImageRepository = &spec.Proxy{HTTP: "http://proxy.test"}, "images.test/k8s"
	c.Registries = map[string]spec.Registry{"images.test": {Username: "ada", Password: "hunter2"}}
	cp := &c.ControlPlane
	cp.Audit, cp.OIDC = &spec.Audit{}, &spec.OIDC{Issuer: "https://login.test", ClientID: "k8s"}
	cp.ExtraDisks, cp.PCIDevices = []spec.ExtraDisk{{Size: spec.GiB}, {Size: 2 * spec.GiB}}, []string{"10de:20b5"}
}

func TestWhichChangesToImagesAndSitesNeedANewMachine(t *testing.T) {
	type change struct {
		edit        func(*spec.Cluster)
		field       string
		workersAlso bool
	}
	before := spectest.Cluster(t, equipped)
	for name, test := range map[string]change{
		"another OVA":          {func(c *spec.Cluster) { c.Image.SHA256 = strings.Repeat("ef", 32) }, "image.ova", true},
		"another extension":    {func(c *spec.Cluster) { c.Image.Extension.SHA256 = strings.Repeat("ef", 32) }, "image.extension", true},
		"a storage policy":     {func(c *spec.Cluster) { c.Placement.StoragePolicy = "" }, "placement.storagePolicy", true},
		"the MTU":              {func(c *spec.Cluster) { c.Network.MTU = 0 }, "network.mtu", true},
		"a router":             {func(c *spec.Cluster) { c.Network.Routes[0].Via = c.Network.Gateway }, "network.routes", true},
		"the order of domains": {func(c *spec.Cluster) { slices.Reverse(c.Network.SearchDomains) }, "network.searchDomains", true},
		"a time server":        {func(c *spec.Cluster) { c.Network.NTP[0] = "c.test" }, "network.ntp", true},
		"an authority":         {func(c *spec.Cluster) { c.TrustedCAs = []string{spectest.Authority(t)} }, "trustedCAs", true},
		"a direct host":        {func(c *spec.Cluster) { c.Proxy.NoProxy = []string{"a.test"} }, "proxy", true},
		"the repository":       {func(c *spec.Cluster) { c.ImageRepository = "" }, "imageRepository", true},
		"a password": {func(c *spec.Cluster) {
			c.Registries["images.test"] = spec.Registry{Username: "ada", Password: "b"}
		}, "registries", true},
		"the order of disks": {func(c *spec.Cluster) { slices.Reverse(c.ControlPlane.ExtraDisks) }, "extraDisks", false},
		"a device":           {func(c *spec.Cluster) { c.ControlPlane.PCIDevices = nil }, "pciDevices", false},
		"the audit log":      {func(c *spec.Cluster) { c.ControlPlane.Audit = nil }, "audit", false},
		"a claim":            {func(c *spec.Cluster) { c.ControlPlane.OIDC.GroupsClaim = "groups" }, "oidc", false},
		"the same bytes from elsewhere": {edit: func(c *spec.Cluster) {
			c.Image.OVA, c.Image.Extension.URL = "https://files.test/node.ova", "https://files.test/kubernetes.raw"
		}},
		"spelling and order": {edit: func(c *spec.Cluster) {
			c.Image.SHA256 = strings.Repeat("AB", 32)
			c.Image.Extension.SHA256 = strings.Repeat("CD", 32)
			c.ControlPlane.PCIDevices[0] = "10DE:20B5"
			slices.Reverse(c.Network.NTP)
		}},
		"what no machine holds": {edit: func(c *spec.Cluster) {
			c.Placement.Tags["owner"] = "web"
			c.VCenter.Thumbprint = strings.Repeat("ab", 32)
			c.ControlPlane.AntiAffinity = new(false)
			c.Addons = map[string]spec.Addon{"a": {Chart: &spec.Chart{Name: "./a"}}}
		}},
		"a pool on another subnet": {edit: spectest.Pool("edge", func(p *spec.WorkerPool) {
			p.Network = spec.Network{Name: "edge", DHCP: true, Subnet: netip.MustParsePrefix("10.30.0.0/24")}
		})},
	} {
		after := spectest.Cluster(t, equipped, test.edit)
		for pool, changes := range map[string]bool{"cp": test.field != "", "general": test.workersAlso} {
			if got := shapeOf(after, pool).Changes(shapeOf(before, pool)); changes && !slices.Equal(got, []string{test.field}) ||
				!changes && len(got) > 0 {
				t.Errorf("%s changes %q of %s", name, got, pool)
			}
		}
	}
}

func TestEachSourceIsAnotherShapeAndADefaultIsNot(t *testing.T) {
	const disk = "[ds] node.vmdk"
	for _, test := range []struct {
		from, to spec.Image
		want     string
	}{
		{spec.Image{Template: "a"}, spec.Image{Template: "a", LinkedClone: new(false), Format: spec.CloudInit}, ""},
		{spec.Image{Template: "a"}, spec.Image{Template: "a", LinkedClone: new(true), Format: spec.Ignition},
			"image.format image.linkedClone"},
		{spec.Image{Template: "a/b"}, spec.Image{Library: "a/b"}, "image.library image.template"},
		{spec.Image{OVA: "a.ova"}, spec.Image{OVA: "b.ova"}, "image.ova"},
		{spec.Image{VMDK: disk}, spec.Image{VMDK: disk, Firmware: "bios"}, ""},
		{spec.Image{VMDK: disk}, spec.Image{VMDK: "[ds] b.vmdk", Firmware: "efi"}, "image.firmware image.vmdk"},
	} {
		shape := func(image spec.Image) Shape {
			return shapeOf(spectest.Cluster(t, func(c *spec.Cluster) { c.Image = image }), "cp")
		}
		if got := strings.Join(shape(test.to).Changes(shape(test.from)), " "); got != test.want {
			t.Errorf("%+v to %+v changes %q", test.from, test.to, got)
		}
	}
}

func TestProxiesAndRegistriesAreHiddenUnderTheKeyAndRollNoBalancer(t *testing.T) {
	cluster := spectest.Cluster(t, equipped)
	got := shapeOf(cluster, "cp").Changes(ShapeOf(cluster, cluster.Pools()[0], nil))
	if !slices.Equal(got, []string{"audit", "oidc", "proxy", "registries"}) {
		t.Errorf("the key changes %q", got)
	}
	restricted := spectest.Cluster(t, behindHAProxy, func(c *spec.Cluster) {
		c.Proxy, c.Registries, c.ImageRepository = cluster.Proxy, cluster.Registries, cluster.ImageRepository
	})
	if got := shapeOf(restricted, spec.BalancerPool).Changes(shapeOf(spectest.Cluster(t, behindHAProxy), spec.BalancerPool)); len(got) > 0 {
		t.Errorf("%q changed", got)
	}
}

// A change to this file replaces every machine that has these settings.
func TestTheShapeOfImagesAndSitesIsAFormat(t *testing.T) {
	text, err := Mark{Shape: shapeOf(spectest.Cluster(t, equipped), "cp")}.Encode()
	must.Succeed(t, err)
	golden.Check(t, "mark-equipped.txt", []byte(MarkKey+" = "+text+"\n"))
}

func TestAMACIsLocalUnicastStableAndAnAdaptersOwn(t *testing.T) {
	addresses := []string{MAC("a", "prod-cp-0-g1", 0), MAC("a", "prod-cp-0-g1", 1), MAC("a", "prod-cp-0-g2", 0), MAC("b", "prod-cp-0-g1", 0)}
	for i, text := range addresses {
		if address, err := net.ParseMAC(text); err != nil || len(address) != 6 || address[0]&3 != 2 || slices.Index(addresses, text) != i {
			t.Errorf("got %s among %q, %v", text, addresses, err)
		}
	}
	if again := MAC("a", "prod-cp-0-g1", 0); again != addresses[0] {
		t.Errorf("got %s, and then %s", addresses[0], again)
	}
}
