package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/plugin"
	"github.com/slipway/slipway/internal/policy"
)

// ServePlugin must be the first call in main. Pulumi starts the same executable again as Slipway's plugins and as
// its policy pack. In such a process it serves, and never returns.
func ServePlugin() {
	serve, isPlugin := map[string]func(context.Context) error{
		automation.ProviderName: plugin.Serve, automation.PolicyName: policy.Serve,
		automation.FrozenKubernetesName: automation.ServeFrozenKubernetes,
	}[strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")]
	if !isPlugin {
		return
	}
	if err := serve(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
