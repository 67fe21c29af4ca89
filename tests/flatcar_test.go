package tests

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

// TestFlatcar has control planes that boot by Ignition and a pool that boots by cloud-init, on a site with
// no way out but its own servers.
func TestFlatcar(t *testing.T) {
	s := newStack(t, "sysext", balancedControlPlanes(), 1)
	extension := run(t, "lab", "extension")
	files := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(extension) }))
	s.TrustedCAs = []string{files.authority}
	s.ControlPlane.Image = spec.Image{Template: "debian-ignition", Format: spec.Ignition, Extension: &spec.Extension{
		URL: files.URL + "/kubernetes.raw", SHA256: fmt.Sprintf("%x", sha256.Sum256(extension)),
	}}
	s.Network.MTU, s.Network.SearchDomains = 1400, []string{"corp.example.test"}
	s.Network.Routes = []spec.Route{{To: netip.MustParsePrefix("172.16.0.0/12"), Via: netip.MustParseAddr(siteAddress)}}
	s.ControlPlane.Network.NTP = []string{"time.example.test"}
	checkRestricted, checkLogin := s.restrict(t), s.useOIDC(t)
	s.ControlPlane.Audit = &spec.Audit{}
	s.addAddons()

	step(t, "create", func(t *testing.T) {
		s.must(t, "up", "--yes")
		s.mustBeWhole(t)
	})
	step(t, "Ignition has set the control plane up", func(t *testing.T) {
		name := inPool(vmNames(t), spec.ControlPlanePool)[0]
		mustShow(t, name, "cat /etc/.ignition-result.json /etc/flatcar/update.conf /etc/systemd/timesyncd.conf.d/*; readlink /etc/systemd/system/locksmithd.service",
			`"userConfigProvided": true`, "REBOOT_STRATEGY=off", "NTP=time.example.test", "/dev/null")
	})
	step(t, "both kinds have the network's settings", func(t *testing.T) {
		for _, name := range vmNames(t) {
			mustShow(t, name, "ip link show eth0; ip route; networkctl status eth0",
				"mtu 1400", "172.16.0.0/12 via "+siteAddress, "Search Domains: corp.example.test")
		}
	})
	step(t, "images come through the mirror and the proxy", checkRestricted)
	step(t, "a person signs in, and is audited", checkLogin)
	step(t, "add-ons are installed", s.checkAddons)
	step(t, "no secret is readable", func(t *testing.T) {
		mustEqual(t, "guestinfo with a secret", s.leaksInGuestinfo(t), nil)
		s.mustNotLeakToOperator(t)
	})
	step(t, "a second preview is empty", s.mustBeSettled)
	soakStep(t, "a node comes back from a reboot", func(t *testing.T) {
		name, client := inPool(vmNames(t), spec.ControlPlanePool)[0], s.client(t)
		lab(t, "vm", "off", name)
		awaitReadiness(t, client, name, false)
		lab(t, "vm", "on", name)
		awaitReadiness(t, client, name, true)
	})
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

// mustShow runs a script in a guest, and wants each of the parts in its output.
func mustShow(t *testing.T, vm, script string, parts ...string) {
	t.Helper()
	out := lab(t, "vm", "exec", vm, "--", "sh", "-c", script)
	for _, part := range parts {
		if !strings.Contains(out, part) {
			t.Errorf("%s does not show %q:\n%s", vm, part, out)
		}
	}
}
