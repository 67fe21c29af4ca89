package vspherecloud_test

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/addons/vspherecloud"
	"github.com/slipway/slipway/internal/addons/vspherecloud/cloudtest"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

var (
	awkwardPasswords = []string{
		"it's-Blue7", "@Blue7x", `Red\d0g!`, `Red0g\`, `"quoted"`, `\"`, `a\nb`, "#hash ;semi", " spaced ", "$(id)`id`${HOME}", "%s%d",
		"[Global]", "a: {b}", "0123", "pässwörd\u2028\ufeff🔑", "\ufffd",
	}
	impossiblePasswords = []string{"Red0g\n", "Red\r0g", "Red\x000g", "Red0g\xff", "Red0g\uffff", "x\"\n[Global]\nuser = \"y"}
)

func FuzzAPasswordArrivesByteForByteOrIsRefused(f *testing.F) {
	for _, password := range slices.Concat(awkwardPasswords, impossiblePasswords) {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, password string) {
		account, s := spec.Account{User: `CORP\svc-kube`, Password: spec.Text(password)}, setup(t)
		s.Cluster.CloudProvider.Account, s.Cluster.CSI.Account = account, account
		_, err := s.Cluster.Prepare()
		if slices.Contains(impossiblePasswords, password) || err != nil && !slices.Contains(awkwardPasswords, password) {
			must.Fail(t, err, "cloudProvider.password", "csi.password")
			return
		}
		must.Succeed(t, err)
		mustArrive(t, s, account)
	})
}

func mustArrive(t *testing.T, s vspherecloud.Setup, account spec.Account) {
	t.Helper()
	if got := csiConfig(t, s).VirtualCenter[server]; got.User != account.User || got.Password != string(account.Password) {
		t.Errorf("the driver reads %q and %q", got.User, got.Password)
	}
	files, dir := mounted(t, controller(t, s)), controllerConfig(t, s).Global.SecretsDirectory
	for name, want := range map[string]string{"server_0": server, "username_0": account.User, "password_0": string(account.Password)} {
		if got := string(files[dir+"/"+name]); got != want {
			t.Errorf("the controller reads %q in %s", got, name)
		}
		delete(files, dir+"/"+name)
	}
	for path := range files {
		if strings.HasPrefix(path, dir+"/") {
			t.Errorf("the controller refuses a directory that holds %s", path)
		}
	}
}

func TestDatacentersArriveUnchanged(t *testing.T) {
	want := []string{"/Sites/Bob's \"East\" #2; $(id)", "North Lab", "datacenter-21", "no"}
	s := setup(t, func(c *spec.Cluster) {
		for i, name := range want {
			c.FailureDomains = append(c.FailureDomains,
				spec.FailureDomain{Name: string(rune('a' + i)), Placement: spec.Placement{Datacenter: name}})
		}
	})
	if got := controllerConfig(t, s).VCenter[server].Datacenters; !slices.Equal(got, want) {
		t.Errorf("the controller reads %q", got)
	}
	if got := strings.Split(csiConfig(t, s).VirtualCenter[server].Datacenters, ","); !slices.Equal(got, want) {
		t.Errorf("the driver reads %q", got)
	}
}

func TestAPortIsKeptApartFromTheHost(t *testing.T) {
	s := setup(t)
	s.Server = server + ":8443"
	if got := controllerConfig(t, s).VCenter[server]; got.Server != server || got.Port != 8443 {
		t.Errorf("the controller reads %+v", got)
	}
	if got := csiConfig(t, s); got.VirtualCenter[server].Port != "8443" || got.Global.ClusterID != s.ClusterID {
		t.Errorf("the driver reads %+v", got)
	}
}

func TestEachHasItsOwnAccount(t *testing.T) {
	s := setup(t)
	if got := csiConfig(t, s).VirtualCenter[server].User; got != s.Cluster.CSI.User {
		t.Errorf("the driver is %s", got)
	}
	if got := string(mounted(t, controller(t, s))["/etc/cloud-account/username_0"]); got != s.Cluster.CloudProvider.User {
		t.Errorf("the controller is %s", got)
	}
}

func authority(t *testing.T) spec.Text {
	id, err := pki.NewIdentity(time.Now())
	must.Succeed(t, err)
	return spec.Text(id.Kubernetes.Certificate)
}

func TestOneSettingOfTrustReachesBothAndReplacesNoMachine(t *testing.T) {
	type trust struct {
		ca, thumbprint string
		insecure       bool
	}
	first, renewed := authority(t), authority(t)
	before, revisions := setup(t), map[string]bool{}
	for _, test := range []struct {
		given    spec.Trust
		insecure bool
		want     trust
	}{
		{},
		{insecure: true, want: trust{insecure: true}},
		{given: spec.Trust{CA: first}, want: trust{ca: string(first)}},
		{given: spec.Trust{CA: renewed}, insecure: true, want: trust{ca: string(renewed)}},
		{given: spec.Trust{Thumbprint: strings.Repeat("0a", 20)}, want: trust{thumbprint: strings.Repeat("0A:", 19) + "0A"}},
		{given: spec.Trust{Thumbprint: strings.Repeat("fe ", 32)}, insecure: true, want: trust{thumbprint: strings.Repeat("FE:", 31) + "FE"}},
	} {
		s := setup(t, func(c *spec.Cluster) { c.VCenter = test.given })
		s.Insecure = test.insecure
		v, csi := controllerConfig(t, s).VCenter[server], csiConfig(t, s)
		if got := (trust{string(mounted(t, controller(t, s))[v.CAFile]), v.Thumbprint, v.Insecure}); got != test.want {
			t.Errorf("the controller has %+v, want %+v", got, test.want)
		}
		if got := (trust{
			string(mounted(t, vspherecloud.CSI(s))[csi.Global.CAFile]), csi.Global.Thumbprint, csi.VirtualCenter[server].Insecure,
		}); got != test.want {
			t.Errorf("the driver has %+v, want %+v", got, test.want)
		}
		for _, r := range []string{revision(t, controller(t, s)), revision(t, vspherecloud.CSI(s))} {
			if revisions[r] {
				t.Errorf("%+v restarts nothing", test.want)
			}
			revisions[r] = true
		}
		mustKeepMachines(t, before, s)
	}
}

func mustKeepMachines(t *testing.T, before, after vspherecloud.Setup) {
	t.Helper()
	for i, pool := range before.Cluster.Pools() {
		old, now := machine.ShapeOf(before.Cluster, pool, before.Key), machine.ShapeOf(after.Cluster, after.Cluster.Pools()[i], after.Key)
		if !maps.Equal(old, now) {
			t.Errorf("the pool %s rolls from %v to %v", pool.Name, old, now)
		}
	}
}

func TestANewPasswordRestartsOnlyItsConsumer(t *testing.T) {
	before := setup(t)
	for _, forDriver := range []bool{true, false} {
		after := setup(t, func(c *spec.Cluster) {
			if forDriver {
				c.CSI.Password = "new"
			} else {
				c.CloudProvider.Password = "new"
			}
		})
		driverRestarts := revision(t, vspherecloud.CSI(before)) != revision(t, vspherecloud.CSI(after))
		controllerRestarts := revision(t, controller(t, before)) != revision(t, controller(t, after))
		if driverRestarts != forDriver || controllerRestarts == forDriver {
			t.Errorf("the driver restarts: %t, and the controller: %t", driverRestarts, controllerRestarts)
		}
		mustKeepMachines(t, before, after)
	}
	guessed := before
	guessed.Key = nil
	if revision(t, vspherecloud.CSI(guessed)) == revision(t, vspherecloud.CSI(before)) {
		t.Error("a password can be tested against the revision without the cluster's key")
	}
}

// chosen is the controller's rule for one family: of the addresses that are not excluded, the first in the first
// range that has any, or else the first.
func chosen(config cloudtest.ControllerConfig, reported ...string) string {
	within := func(cidr string) func(string) bool {
		return func(address string) bool { return netip.MustParsePrefix(cidr).Contains(netip.MustParseAddr(address)) }
	}
	if config.Nodes.NotInternal != "" {
		reported = slices.DeleteFunc(reported, within(config.Nodes.NotInternal))
	}
	for _, cidr := range strings.FieldsFunc(config.Nodes.Internal, func(r rune) bool { return r == ',' }) {
		if i := slices.IndexFunc(reported, within(cidr)); i >= 0 {
			return reported[i]
		}
	}
	return reported[0]
}

func TestTheControllerChoosesTheNodesOwnAddress(t *testing.T) {
	const virtual = "10.20.0.10"
	for name, test := range map[string]struct {
		edit func(*spec.Cluster)
		// The last is the node's.
		reported []string
	}{
		"static": {func(*spec.Cluster) {}, []string{virtual, "192.168.9.4", "10.20.0.240", "10.20.0.21"}},
		"leased": {
			func(c *spec.Cluster) { c.Network.Addresses, c.Network.LeasesReserved = nil, true },
			[]string{virtual, "192.168.9.4", "10.20.0.11"},
		},
		"leased from an unknown subnet": {
			func(c *spec.Cluster) { c.Network = spec.Network{Name: "apps", LeasesReserved: true} }, []string{virtual, "10.20.0.11"},
		},
	} {
		config := controllerConfig(t, setup(t, test.edit))
		if want := test.reported[len(test.reported)-1]; chosen(config, test.reported...) != want {
			t.Errorf("%s: %+v does not choose %s", name, config.Nodes, want)
		}
		if config.Nodes.NotExternal != virtual+"/32" {
			t.Errorf("%s: the virtual address can become the node's external one", name)
		}
	}
}

func TestDualStack(t *testing.T) {
	s := setup(t, spectest.DualStack)
	config := controllerConfig(t, s)
	if got := config.VCenter[server].Families; !slices.Equal(got, []string{"ipv4", "ipv6"}) {
		t.Errorf("the families are %q", got)
	}
	if got := chosen(config, "fd00:20::250:56ff:fe00:1", "fd00:20::121"); got != "fd00:20::121" {
		t.Errorf("it chooses %s", got)
	}
	if variable(podOf(t, controller(t, s)).Containers[0], "ENABLE_ALPHA_DUAL_STACK").Name == "" {
		t.Error("the controller would refuse two families")
	}
}

func TestIPv6Alone(t *testing.T) {
	const virtual = "fd00:20::10"
	config := controllerConfig(t, setup(t, spectest.IPv6Only))
	if got := config.VCenter[server].Families; !slices.Equal(got, []string{"ipv6"}) {
		t.Errorf("the families are %q", got)
	}
	if chosen(config, virtual, "fd00:20::121") != "fd00:20::121" || config.Nodes.NotExternal != virtual+"/128" {
		t.Errorf("got %+v", config.Nodes)
	}
}

// Both programs put the brackets around it themselves.
func TestAnIPv6AddressArrivesBare(t *testing.T) {
	const address = "2001:db8::7"
	for written, port := range map[string]int{"[" + address + "]": 443, "[" + address + "]:8443": 8443} {
		s := setup(t)
		s.Server = written
		if got := controllerConfig(t, s).VCenter[address]; got.Server != address || int(got.Port) != port {
			t.Errorf("of %s the controller reads %+v", written, got)
		}
		if got := csiConfig(t, s); got.VirtualCenter[address].Port != strconv.Itoa(port) {
			t.Errorf("of %s the driver reads %+v", written, got)
		}
	}
}
