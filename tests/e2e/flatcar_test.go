package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/tests/harness"
)

// TestFlatcar has control planes that boot by Ignition and a pool that boots by cloud-init, on a site with
// no way out but its own servers.
func TestFlatcar(t *testing.T) {
	s := harness.NewStack(t, "sysext", balancedControlPlanes(), 1)
	extension := harness.Run(t, "lab", "extension")
	files := harness.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(extension) }))
	s.TrustedCAs = []string{files.Authority}
	s.ControlPlane.Image = spec.Image{Template: "debian-ignition", Format: spec.Ignition, Extension: &spec.Extension{
		URL: files.URL + "/kubernetes.raw", SHA256: fmt.Sprintf("%x", sha256.Sum256(extension)),
	}}
	s.Network.MTU, s.Network.SearchDomains = 1400, []string{"corp.example.test"}
	s.Network.Routes = []spec.Route{{To: netip.MustParsePrefix("172.16.0.0/12"), Via: netip.MustParseAddr(harness.SiteAddress)}}
	s.ControlPlane.Network.NTP = []string{"time.example.test"}
	checkRestricted, checkLogin := restrict(t, s), useOIDC(t, s)
	s.ControlPlane.Audit = &spec.Audit{}
	addAddons(s)

	harness.Setup(t, "create", func(t *testing.T) {
		s.Pulumi(t, "up", "--yes")
		s.MustBeWhole(t)
	})
	harness.Step(t, "Ignition has set the control plane up", func(t *testing.T) {
		name := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[0]
		harness.MustShow(t, name, "cat /etc/.ignition-result.json /etc/flatcar/update.conf /etc/systemd/timesyncd.conf.d/*; readlink /etc/systemd/system/locksmithd.service",
			`"userConfigProvided": true`, "REBOOT_STRATEGY=off", "NTP=time.example.test", "/dev/null")
	})
	harness.Step(t, "it gives its logs", func(t *testing.T) {
		harness.BuiltCLI(t, s).Shows(t, 0, "logs cp-0 --lines 5", " kubelet[")
	})
	harness.Step(t, "both kinds have the network's settings", func(t *testing.T) {
		for _, name := range harness.VMNames(t) {
			harness.MustShow(t, name, "ip link show eth0; ip route; networkctl status eth0",
				"mtu 1400", "172.16.0.0/12 via "+harness.SiteAddress, "Search Domains: corp.example.test")
		}
	})
	harness.Step(t, "images come through the mirror and the proxy", checkRestricted)
	harness.Step(t, "a person signs in, and is audited", checkLogin)
	harness.Step(t, "add-ons are installed", func(t *testing.T) { checkAddons(t, s) })
	harness.Step(t, "no secret is readable", func(t *testing.T) {
		harness.MustEqual(t, "guestinfo with a secret", s.LeaksInGuestinfo(t), nil)
		s.MustNotLeakToOperator(t)
	})
	harness.Step(t, "a second preview is empty", s.MustBeSettled)
	harness.Step(t, "a node comes back from a reboot", func(t *testing.T) {
		harness.OnlyInSoak(t)
		name, client := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[0], s.Client(t)
		harness.Lab(t, "vm", "off", name)
		harness.AwaitReadiness(t, client, name, false)
		harness.Lab(t, "vm", "on", name)
		harness.AwaitReadiness(t, client, name, true)
	})
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}
