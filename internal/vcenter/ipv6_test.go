package vcenter_test

import (
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/vmware/govmomi/vim25/soap"

	"github.com/slipway/slipway/internal/envelope/envelopetest"
	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/vcenter/vcentertest"
)

func TestVCenterMayBeNamedByAnIPv6Address(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "[::1]:0")
	if err != nil {
		envelopetest.Lacking(t, "IPv6 on the loopback")
	}
	s := vcentertest.New(t)
	front := httptest.NewUnstartedServer(s.Mux)
	must.Succeed(t, front.Listener.Close())
	front.Listener, front.Config.ErrorLog = listener, log.New(io.Discard, "", 0)
	front.StartTLS()
	t.Cleanup(front.Close)

	s.Settings.Server, err = spec.ParseServer(front.URL + "/ui")
	must.Succeed(t, err)
	for _, trust := range []spec.Trust{
		{Thumbprint: soap.ThumbprintSHA256(front.Certificate())},
		{CA: spec.Text(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))},
	} {
		s.Settings.Trust = trust
		_, problems := resolve(t, s, func(c *spec.Cluster) { c.Placement.StoragePolicy = "vSAN Default Storage Policy" })
		must.Succeed(t, problems.Err())
	}
}
