package vcenter_test

import (
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/vmware/govmomi/vim25/soap"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestVCenterMayBeNamedByAnIPv6Address(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "[::1]:0")
	if err != nil {
		envelopetest.Lacking(t, "IPv6 on the loopback")
	}
	s := vcentertest.New(t)
	proxy := httptest.NewUnstartedServer(s.Mux)
	must.Succeed(t, proxy.Listener.Close())
	proxy.Listener, proxy.Config.ErrorLog = listener, log.New(io.Discard, "", 0)
	proxy.StartTLS()
	t.Cleanup(proxy.Close)

	s.Settings.Server, err = spec.ParseServer(proxy.URL + "/ui")
	must.Succeed(t, err)
	for _, trust := range []spec.Trust{
		{Thumbprint: soap.ThumbprintSHA256(proxy.Certificate())},
		{CA: spec.Text(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}))},
	} {
		s.Settings.Trust = trust
		_, problems := resolve(t, s, func(c *spec.Cluster) { c.Placement.StoragePolicy = "vSAN Default Storage Policy" })
		must.Succeed(t, problems.Err())
	}
}
