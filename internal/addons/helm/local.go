package helm

import (
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
)

// LocalVersion is that of a chart in a directory, which Helm installs whatever version it is asked for. It is empty for any other
// chart, and for one that Helm will refuse.
func LocalVersion(chart spec.Chart) string {
	text, err := os.ReadFile(filepath.Join(chart.Name, "Chart.yaml"))
	var metadata struct{ Version string }
	if IsRemote(chart) || err != nil || yaml.Unmarshal(text, &metadata) != nil {
		return ""
	}
	return metadata.Version
}
