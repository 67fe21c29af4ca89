//go:build linux

package control

import (
	"net/netip"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/cloud"
)

// Name is an entry of the lab's DNS.
type Name struct {
	Name      string
	Addresses []netip.Addr
}

// SetName gives a name its addresses. With none, the name is unknown.
func (l *Lab) SetName(name Name, _ *None) error {
	l.segment.Names.Set(name.Name, name.Addresses...)
	return nil
}

// RegistrationLag slows the load balancers' registrations to come.
func (l *Lab) RegistrationLag(lag time.Duration, _ *None) error {
	return l.withAWS(func(c *cloud.Cloud) error { c.SetRegistrationLag(lag); return nil })
}
