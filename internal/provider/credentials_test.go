package provider_test

import (
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

// A stack that was built with VSPHERE_PASSWORD has no password in its state.
func TestADestroyNeverSendsAnotherServersPassword(t *testing.T) {
	w := newWorld(t)
	t.Setenv(spec.ServerVariable, "127.0.0.1:1")
	t.Setenv(spec.PasswordVariable, "the other server's")
	if got := w.passwordSent("", false); got != "" {
		t.Errorf("sent %q", got)
	}
}
