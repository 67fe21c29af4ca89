package vcenter_test

import (
	"encoding/pem"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi/vim25/soap"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestVCenterIsRecognisedByItsCAOrItsThumbprint(t *testing.T) {
	s := vcentertest.New(t)
	other, err := pki.NewIdentity(time.Now())
	must.Succeed(t, err)
	thumbprint := soap.ThumbprintSHA256(s.Certificate)
	for name, c := range map[string]struct {
		trust   spec.Trust
		refusal string
	}{
		"CA":                 {spec.Trust{CA: spec.Text(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate.Raw}))}, ""},
		"SHA-256":            {spec.Trust{Thumbprint: strings.ToLower(strings.ReplaceAll(thumbprint, ":", ""))}, ""},
		"SHA-1":              {spec.Trust{Thumbprint: soap.ThumbprintSHA1(s.Certificate)}, ""},
		"another CA":         {spec.Trust{CA: spec.Text(other.Kubernetes.Certificate)}, "the server shows the thumbprint " + thumbprint},
		"another thumbprint": {spec.Trust{Thumbprint: strings.Repeat("ab", 32)}, "vcenter.thumbprint: is not that of the certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			// The settings are also insecure, and the server is known: neither may give another server the password.
			settings, logins := s.Settings, len(s.Calls("Login"))
			settings.Trust = c.trust
			_, err := vcenter.New(settings, true).ClusterVMs("prod", ourID).Survey(deadline(t))
			if c.refusal == "" {
				must.Succeed(t, err)
			} else {
				must.Fail(t, err, c.refusal)
				if len(s.Calls("Login")) != logins {
					t.Error("the password was sent")
				}
			}
		})
	}
}
