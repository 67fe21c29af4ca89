package provider

import (
	"context"
	"fmt"
	"os"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/logging"
)

const (
	// quietLevel is the highest at which no plugin logs what it is given. That of vSphere has its password at 5, and that
	// of Kubernetes all Secrets and Helm values at 9.
	quietLevel = 3
	// logVariable is for whoever is looking for a fault in one of those plugins.
	logVariable = "SLIPWAY_LOG_CREDENTIALS"
)

// withQuietLogs deals with --logflow, which gives each plugin Pulumi's own verbosity. This provider is the first that a
// run starts, so it can stop the run before another has written anything.
func withQuietLogs(inner p.Provider) p.Provider {
	outer := inner
	outer.Handshake = func(context.Context, p.HandshakeRequest) (p.HandshakeResponse, error) {
		// Pulumi's library would log every property that it decodes, the cluster's keys among them.
		level := logging.Verbose
		logging.Verbose = 0
		if level > quietLevel && os.Getenv(logVariable) != "true" {
			return p.HandshakeResponse{}, fmt.Errorf("with --logflow and -v=%d, "+
				"the vSphere and Kubernetes plugins would write passwords and Secrets to the log; "+
				"leave --logflow out, or set %s=true and keep the log as secret as they are", level, logVariable)
		}
		return p.HandshakeResponse{}, nil
	}
	return outer
}
