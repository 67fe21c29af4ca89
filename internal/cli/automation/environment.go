package automation

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/internal/clients/vcenter"
)

const backendVariable = "PULUMI_BACKEND_URL"

// environment is the variables of Pulumi and its plugins.
type environment []string

// newEnvironment starts from this process's, without those that WithSettings lends it.
func newEnvironment() environment {
	processVariables.RLock()
	defer processVariables.RUnlock()
	// For a stack file that states no secrets provider, Pulumi would else make a new one in the place of the state's.
	e := append(os.Environ(), "PULUMI_AUTOMATION_API=true", "PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER=true")
	// These two would mean something else in the directory where Pulumi runs.
	if backend := os.Getenv(backendVariable); backend != "" {
		e = append(e, backendVariable+"="+anchored(backend))
	}
	if file := os.Getenv("PULUMI_CONFIG_PASSPHRASE_FILE"); file != "" {
		if absolute, err := filepath.Abs(file); err == nil {
			e = append(e, "PULUMI_CONFIG_PASSPHRASE_FILE="+absolute)
		}
	}
	return e
}

// in returns the variables of a run that has a temporary directory of its own. Pulumi and its plugins leave files
// there, such as those of an ESC environment.
func (e environment) in(private string) []string {
	return slices.Concat(e, []string{"TMPDIR=" + private, "TMP=" + private, "TEMP=" + private, vcenter.TrustBelow(private)})
}
