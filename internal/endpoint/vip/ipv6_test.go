package vip

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAnIPv6AddressIsHeldAlone(t *testing.T) {
	endpoint := spec.Endpoint{Host: "fd00:20::10"}
	config, err := KeepalivedConfig(endpoint, "node", netip.MustParseAddr("fd00:20::100"))
	must.Succeed(t, err)
	manifest, err := KubeVIPManifest(endpoint, "node", AdminKubeconfig)
	must.Succeed(t, err)
	if !strings.Contains(string(config), " fd00:20::10/128\n") || !strings.Contains(string(manifest), "vip_subnet\n      value: \"128\"") {
		t.Errorf("got\n%s\n%s", config, manifest)
	}
}
