package wire

import (
	"crypto/sha256"
	"fmt"
)

// RelayKey is the only setting of a relay's provider, and holds a Relay.
const RelayKey = "relay"

// Relay is a cluster that the Kubernetes plugin reaches through Slipway's provider.
type Relay struct {
	// Name is that of the file by which the plugin finds the relay.
	Name string `json:"name"`
	// Kubeconfig is that of somebody else's cluster. For its own, the relay issues a certificate from Identity, for Server.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Identity   string `json:"identity,omitempty"`
	Server     string `json:"server,omitempty"`
}

// Context names the relay in its file. Other settings are served by another process, and a new name makes Pulumi start
// the plugin anew, which reads the file only then.
func (r Relay) Context() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{r.Kubeconfig, r.Identity, r.Server}))
	return fmt.Sprintf("%x", sum[:8])
}

// PluginVerifiesKey is set in the lifecycle provider once the stored settings of the vSphere plugin have it verify a
// vCenter that the stack recognises by its CA or thumbprint.
const PluginVerifiesKey = "pluginVerifies"
