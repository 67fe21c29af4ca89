package provider

import (
	"sync/atomic"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// session is what the planning and the lifecycle provider each have: their settings, and one login to vCenter.
type session struct {
	outside Outside
	vcenter VCenter
	config  wire.Config
	// unbound is the grant of a kubeconfig that this run has issued, and binds once it has repaired the cluster.
	unbound atomic.Pointer[pki.Grant]
}

func credentials(given wire.VCenter, fromProgram bool) spec.VCenter {
	if fromProgram {
		return connection.WithEnvironment(spec.VCenter(given))
	}
	return connection.ForState(spec.VCenter(given))
}
